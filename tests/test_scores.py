from itertools import permutations
from random import Random

import evaluate
import numpy as np
import pytest
from scipy.special import expit, logit
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from cisan import Document, Pair, Span
from cisan.formats.markup import from_markup
from cisan.model.tags import bio_tags
from cisan.training import metric
from cisan.training.calibration import calibrate, calibration_error
from cisan.training.evaluation import report
from cisan.training.scores import agree, match_at, score

TEXT = "." * 30


def test_overlap_matching_is_the_best_one_to_one():
    random = Random(0)
    for _ in range(200):
        starts = ([random.randrange(8) for _ in range(4)] for _ in range(2))
        predicted, gold = ([Span.of(TEXT, at, at + random.randint(3, 9), "cause") for at in side] for side in starts)
        best = max(sum(map(agree, predicted, order, [0.5] * 4)) for order in permutations(gold))
        assert len(match_at(predicted, gold, "overlap")) == best


def test_a_pair_needs_both_sides_and_every_surplus_counts():
    gold = [from_markup("<c>aaaa</c> <e>bbbb</e> cccc"), from_markup("<c>aaaa</c> <e>bbbb</e>"), Document("aa bb")]
    predicted = ["<c><c2>aa</c2>aa</c> <e>bb</e>bb <e2>cccc</e2>", "<c>aaaa</c> <e>bbbb</e>", "<c>aa</c> <e>bb</e>"]
    figures = score(list(map(from_markup, predicted)), gold)
    assert (figures["exact_pair_precision"], figures["exact_pair_recall"]) == (1 / 4, 1 / 2)
    assert (figures["overlap_pair_precision"], figures["overlap_pair_recall"]) == (2 / 4, 1)
    assert (figures["cause_exact_span_recall"], figures["effect_exact_span_recall"]) == (1, 1 / 2)


def test_evaluate_loads_the_metric_and_it_agrees_with_seqeval():
    loaded, random = evaluate.load(metric.__file__), Random(0)
    predictions, references = ([random.choices(bio_tags(["x", "y"]), k=9) for _ in range(200)] for _ in range(2))
    ours = loaded.compute(predictions=predictions, references=references)
    theirs = classification_report(references, predictions, mode="strict", scheme=IOB2, output_dict=True)
    for prefix, row in ("", "micro avg"), ("x_", "x"), ("y_", "y"):
        for name, their_name in ("precision", "precision"), ("recall", "recall"), ("f1", "f1-score"):
            assert 0 < ours[f"{prefix}exact_span_{name}"] == pytest.approx(theirs[row][their_name])

    document = from_markup("<c>Rain</c> made <e>mud</e>.")
    loaded.add(prediction=document.to_record(), reference=document)
    assert loaded.compute()["exact_pair_f1"] == 1


def test_errors_are_sorted():
    gold = [from_markup("<c>aa aa</c> <e>bb</e>")] * 4 + [Document("aa aa bb")] * 2
    right = "<c>aa aa</c> <e>bb</e>"
    predicted = [right, "aa <c>aa</c> <e>bb</e>", "<e>aa aa</e> <c>bb</c>", "aa aa bb", right, "aa aa bb"]
    figures = report(list(map(from_markup, predicted)), gold, examples=1)
    assert [errors["count"] for errors in figures["errors"].values()] == [1, 1, 1, 1]
    assert figures["errors"]["reversed"]["examples"][0]["predicted"] == "bb → aa aa"
    assert figures["errors"]["boundary"]["examples"][0]["predicted"] == "aa → bb"
    assert figures["false_alarm_rate"] == 0.5


def test_calibration_tames_an_overconfident_model():
    random = np.random.default_rng(0)
    raw = expit(random.normal(1, 3, 3000))
    is_right = random.random(3000) < expit(0.5 * logit(raw) - 1)
    sides = Span.of(TEXT, 0, 2, "cause"), Span.of(TEXT, 4, 6, "effect")
    predictions = [Document(TEXT, pairs=(Pair(*sides, score=chance),)) for chance in raw]
    references = [Document(TEXT, pairs=(Pair(*sides),) * int(right)) for right in is_right]
    (slope, intercept), threshold = calibrate(predictions, references)
    assert (slope, intercept) == pytest.approx((0.5, -1), abs=0.1)
    assert 0.3 < threshold < 0.45
    assert calibration_error(raw, is_right) > 0.15
    assert calibration_error(expit(slope * logit(raw) + intercept), is_right) < 0.04


def test_the_contest_score_averages_over_the_labels_of_either_side():
    def post(*spans):
        text = "So Good and so cheap"
        return Document(text, tuple(Span.of(text, *span) for span in spans), subject="cola")

    predictions = [post((0, 2, "use"), (3, 7, "use"), (15, 20, "needs")), post()]
    references = [post((3, 20, "use")), post()]
    figures = metric.CauseEffectF1(keep_in_memory=True).compute(predictions=predictions, references=references)
    assert figures["contest_f1"] == pytest.approx((2 * 2 / (2 + 4) + 0) / 2)
