import json
from random import Random

import numpy as np
import pytest

import cisan
from cisan import Document, Span
from cisan.cli import main
from cisan.corpora.splitting import cut_folds
from cisan.formats.markup import from_markup
from cisan.model.decoding import scored
from cisan.model.tagging import marginal_spans, pointed_spans
from cisan.model.tags import bio_tags, tag_scheme
from cisan.runtime.voting import vote_on_pairs, vote_on_spans
from cisan.training import folds
from tests import tiny
from tests.tiny import said


@pytest.mark.parametrize("seed", range(30))
def test_span_votes_against_counting_each_character(seed):
    random, text = Random(seed), "x" * 30

    def ballot():
        edges = sorted(random.sample(range(31), 4))
        return [Span.of(text, *edges[at : at + 2], random.choice("ab"), random.random()) for at in (0, 2)]

    ballots, votes = [ballot() for _ in range(5)], random.randint(1, 5)
    spans = vote_on_spans(text, ballots, votes)
    for at in range(30):
        cast = [span.label for each in ballots for span in each if span.start <= at < span.end]
        most = max(map(cast.count, "ab"))
        assert [cast.count(span.label) for span in spans if span.start <= at < span.end] == [most] * (most >= votes)


def test_unanimous_neighbours_stay_apart():
    spans = [Span.of("暴雨洪水", 0, 2, "cause", 0.5), Span.of("暴雨洪水", 2, 4, "cause", 0.75)]
    assert vote_on_spans("暴雨洪水", [spans] * 3, 3) == spans


def test_pairs_that_overlap_are_one_vote_each():
    def ballot(marked, score):
        return [scored(pair, score) for pair in from_markup(marked).pairs]

    usual, wider = (
        "The <c>heavy rain</c> caused <e>floods</e> and fear",
        "<c>The heavy rain</c> caused <e>floods</e> and fear",
    )
    other = "The <c>heavy rain</c> caused floods and <e>fear</e>"
    ballots = [ballot(usual, 0.6), ballot(wider, 0.9), ballot(usual, 0.6), ballot(other, 0.99), []]
    [winner] = vote_on_pairs(ballots, 3)
    assert (winner.cause.text, winner.effect.text, winner.score) == ("heavy rain", "floods", 0.7)
    assert [len(vote_on_pairs(ballots, votes)) for votes in (1, 2, 4)] == [2, 1, 0]


def test_a_span_is_found_though_its_label_is_in_doubt():
    chances = np.array([[1, 0, 0, 0, 0], [0.4, 0.35, 0, 0.25, 0], [0.4, 0, 0.2, 0, 0.4], [1, 0, 0, 0, 0]])
    assert marginal_spans(chances, tag_scheme(tuple(bio_tags("ab")))) == [(1, 2, 3, pytest.approx(0.6))]


def test_a_question_can_have_several_answers():
    logits = np.full((7, 3), -9.0)
    logits[[0, 4], 1], logits[[2, 4], 2] = [3, 5], [2, 6]
    assert [answer[:2] for answer in pointed_spans(logits)] == [(0, 2), (4, 4)]


def test_folds_keep_groups_together():
    documents = [Document(f"text {at % 17}", metadata={"group": at % 17 // 2}) for at in range(60)]
    cuts = cut_folds(documents, 4)
    assert sorted(each.text for _, held in cuts for each in held) == sorted(each.text for each in documents)
    for rest, held in cuts:
        assert len(rest) + len(held) == 60
        assert held
        assert not {each.metadata["group"] for each in rest} & {each.metadata["group"] for each in held}


def test_an_interrupted_run_resumes_into_one_model(encoders, plain_file, tmp_path, monkeypatch, refusal):
    flags, fit, trained = tiny.training_flags(encoders["bert"], plain_file, tmp_path, "--folds", 3), folds.fit, []

    def interrupted(splits, options, arguments):
        trained.append(arguments.output_dir[-6:])
        if len(trained) == 2:
            raise KeyboardInterrupt
        return fit(splits, options, arguments)

    monkeypatch.setattr(folds, "fit", interrupted)
    assert main(flags) == 130
    assert "no model here" in refusal("extract", "--text", "Hello", "--model", tmp_path)
    assert "other data or settings" in refusal(*flags, "--seed", 1)
    assert main(flags) == 0
    assert trained == ["fold-1", "fold-2", "fold-2", "fold-3"]
    assert len(json.loads((tmp_path / "folds_results.json").read_text())["spread"]["exact_pair_f1"]["folds"]) == 3
    assert said(cisan.load(tmp_path)("The storm caused the leak.")) == [("The storm", "the leak")]
    assert "finished model" in refusal(*flags)
    assert main([*flags, "--folds", "1", "--max_steps", "1", "--overwrite_output_dir"]) == 0
    assert not [*tmp_path.glob("fold-*"), *tmp_path.glob("vote.json")]


def test_voting_taggers_pair_their_spans(tag_model, tmp_path):
    for name in "ab":
        (tmp_path / name).symlink_to(tag_model)
    (tmp_path / "vote.json").write_text(json.dumps({"format_version": 2, "members": ["a", "b"], "votes": 2}))
    text = "The storm caused the leak. The fire came from a sudden crash."
    assert cisan.load(tmp_path)(text) == cisan.load(tag_model)(text)
    assert len(cisan.load(tmp_path)(text).pairs) == 2


@pytest.mark.parametrize(("texts", "lone_finds", "votes"), [(10, 1, 2), (100, 10, 1)])
def test_a_majority_is_left_only_for_more_than_chance(tag_model, texts, lone_finds, votes):
    gold = [from_markup(f"<c>Rain</c> caused <e>flood {number}</e>") for number in range(texts)]

    def member(finds):
        extractor = cisan.load(tag_model)
        extractor.stream = lambda _: gold[:finds] + [Document(each.text) for each in gold[finds:]]
        return extractor

    assert folds.choose_votes([member(texts // 2 + lone_finds), member(texts // 2), member(0)], gold) == votes
