"""The lattice and the loss, against every tag path."""

from itertools import pairwise, product

import numpy as np
import pytest
import torch

from cisan.formats.tagged import tag_runs
from cisan.model.crf import TagHead
from cisan.model.tags import IGNORED, bio_tags, continues, tag_scheme

TAGS = tuple(bio_tags(["cause", "effect"]))
SCHEME = tag_scheme(TAGS)


def random_head(seed):
    torch.manual_seed(seed)
    head = TagHead(1, len(TAGS), use_crf=True).requires_grad_(False)
    for weight in head.crf.parameters():
        weight.normal_(std=2)
    return head, 3 * torch.randn(3, 4, len(TAGS))


def path_probabilities(head, emissions):
    scores = {}
    for path in product(range(len(TAGS)), repeat=len(emissions)):
        names = ["O", *(TAGS[tag] for tag in path)]
        if all(not tag.startswith("I") or continues(previous, tag) for previous, tag in pairwise(names)):
            steps = sum(head.crf.transitions[step] for step in pairwise(path))
            ends = head.crf.start_transitions[path[0]] + head.crf.end_transitions[path[-1]]
            scores[path] = float(emissions[range(len(path)), path].sum() + steps + ends)
    total = np.logaddexp.reduce(list(scores.values()))
    return {path: np.exp(score - total) for path, score in scores.items()}


def spans_of(path):
    return [(run[0], run[-1], path[run[0]]) for run in tag_runs([TAGS[tag] for tag in path])]


@pytest.mark.parametrize("seed", range(8))
def test_best_path_and_span_posteriors(seed):
    head, emissions = random_head(seed)
    lengths = [4, 1, 3]
    lattice = head.lattice(emissions, torch.tensor(lengths), SCHEME)
    for row, (length, spans) in enumerate(zip(lengths, lattice.best_spans(), strict=True)):
        chances = path_probabilities(head, emissions[row, :length])
        best = max(chances, key=chances.get)
        assert tuple(lattice.best_path[row, :length]) == best
        assert tuple(lattice.max_marginals()[row, :length].argmax(-1)) == best
        assert [span[:3] for span in spans] == spans_of(best)
        for *span, posterior in spans:
            expected = sum(chance for path, chance in chances.items() if tuple(span) in spans_of(path))
            assert posterior == pytest.approx(expected, abs=1e-5)


def test_illegal_tags_never_win():
    head, emissions = random_head(0)
    emissions[..., TAGS.index("I-effect")] += 1e5
    paths = head.lattice(emissions, torch.tensor([4, 4, 4]), SCHEME).best_path
    assert [[TAGS[tag] for tag in path] for path in paths] == [["B-effect", "I-effect", "I-effect", "I-effect"]] * 3


def test_loss_skips_holes_and_empty_rows():
    head, emissions = random_head(1)
    tags = torch.tensor([[IGNORED, 1, IGNORED, 2], [IGNORED] * 4, [0, 3, 4, IGNORED]])
    first = path_probabilities(head, emissions[0, [1, 3]])[1, 2]
    last = path_probabilities(head, emissions[2, :3])[0, 3, 4]
    assert float(head.loss(emissions, tags, SCHEME)) == pytest.approx(-np.log(first * last) / 3, rel=1e-4)


def test_gold_may_open_a_span_with_an_inside_tag():
    head, emissions = random_head(2)
    loose, strict = (torch.tensor([[0, opening, 2, 0]] * 3) for opening in (2, 1))
    assert head.loss(emissions, loose, SCHEME) == head.loss(emissions, strict, SCHEME)
