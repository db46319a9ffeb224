"""From the words' tag scores to spans, on NumPy arrays, in each of the three ways that a model can ask for."""

from collections.abc import Iterable, Iterator

import numpy as np

from .lattice import Lattice
from .tags import IGNORED, TagScheme, tag_scheme

WordSpan = tuple[int, int, int, float]  # first word, last word, tag, score

# Words count as inside from this share of the window's highest chance, and spans from this share of its best score.
SHARE_OF_PEAK, SHARE_OF_BEST = 0.3, 0.8
FAINTEST = 0.02
UNTYPED, NO_WEIGHTS = tag_scheme(("O", "B-x", "I-x")), (np.zeros(3), np.zeros((3, 3)), np.zeros(3))


def marginal_spans(chances: np.ndarray, scheme: TagScheme) -> list[WordSpan]:
    """Finds spans by each word's (words, tags) chance of lying in any, and only then gives each its likeliest label.

    The best typed path finds nothing where labels or edges are uncertain, as each rival alone loses to "outside".
    """
    if not len(chances):
        return []
    is_label = np.array(list(map(bool, scheme.labels)))
    outside, opens, continues = (
        chances[:, columns].sum(1) for columns in (~is_label, is_label & scheme.may_start, ~scheme.may_start)
    )
    cut = max(SHARE_OF_PEAK * (1 - outside.min()), FAINTEST)
    emissions = np.log(np.stack([outside * cut / (1 - cut), opens, continues], axis=1) + 1e-12)
    spans = []
    for first, last, _, _ in next(Lattice(emissions[None], np.array([len(chances)]), NO_WEIGHTS, UNTYPED).best_spans()):
        tag = np.bincount(scheme.opening, chances[first : last + 1].sum(0) * is_label).argmax()
        spans.append((first, last, int(tag), float(1 - outside[first : last + 1].mean())))
    return [span for span in spans if span[3] >= SHARE_OF_BEST * max(score for *_, score in spans)]


def pointed_spans(logits: np.ndarray) -> Iterator[WordSpan]:
    """Answers from (words, 3) logits of nothing, start and end. Each start takes the best end before a likelier one."""
    starts, ends = (1 / (1 + np.exp(-logits[:, 1:].clip(-30, 30)))).T
    is_taken, answers = np.zeros(len(logits) + 1, dtype=bool), []
    is_taken[-1] = True
    for first in np.argsort(-starts, kind="stable")[: (starts >= FAINTEST).sum()].tolist():
        if not is_taken[first]:
            reachable = ends[first : first + is_taken[first:].argmax()]
            last = first + int((reachable >= min(0.5, reachable.max())).argmax())
            is_taken[first : last + 1] = True
            answers.append((first, last, 1, float(np.sqrt(starts[first] * ends[last]))))
    yield from sorted(answers)


def find_spans(lattice: Lattice, decoding: str) -> Iterable[list[WordSpan]]:
    rows = [emissions[:length] for emissions, length in zip(lattice.emissions, lattice.lengths, strict=True)]
    if decoding == "pointers":
        return (list(pointed_spans(row)) for row in rows)
    if decoding == "marginals":
        chances = (np.exp(row - np.logaddexp.reduce(row, axis=1, keepdims=True)) for row in rows)
        return (marginal_spans(row, lattice.scheme) for row in chances)
    return lattice.best_spans()


def span_table(spans: Iterable[list[WordSpan]], first_token: np.ndarray, last_token: np.ndarray) -> np.ndarray:
    """(batch, spans, 4): first token, last token, tag and score, with -100 for padding."""
    rows = list(spans)
    table = np.full((len(rows), max(1, *map(len, rows)), 4), IGNORED, dtype=np.float32)
    for row, found in enumerate(rows):
        for slot, (first, last, tag, score) in enumerate(found):
            table[row, slot] = first_token[row, first], last_token[row, last], tag, score
    return table
