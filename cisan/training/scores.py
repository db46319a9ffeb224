"""Micro precision, recall and F1 of spans and pairs, matched one to one."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from cisan.model.document import Document, Pair, Span, role

Found = Span | Pair
# The least intersection over union, in characters, at which two spans agree.
STRICTNESS = {"exact": 1.0, "overlap": 0.5}


def sides(found: Found) -> tuple[Span, ...]:
    return (found.cause, found.effect) if isinstance(found, Pair) else (found,)


def spelt(found: Found) -> str:
    spans = sides(found)
    return " → ".join(span.text for span in spans) if len(spans) == 2 else f"{spans[0].text} ({spans[0].label})"


def agree(one: Found, other: Found, least_iou: float) -> bool:
    return all(
        role(mine.label) == role(theirs.label) and mine.iou(theirs) >= least_iou
        for mine, theirs in zip(sides(one), sides(other), strict=True)
    )


def match(predicted: Sequence[Found], gold: Sequence[Found], fits: Callable[[Found, Found], bool]) -> dict[int, int]:
    """As many one-to-one matches as there can be, from predicted index to gold index. Only what overlaps can fit."""
    order = sorted(range(len(gold)), key=lambda index: gold[index].start)
    starts = [gold[index].start for index in order]
    longest = max((item.end - item.start for item in gold), default=0)
    edges = [
        (row, column)
        for row, item in enumerate(predicted)
        for column in order[bisect_left(starts, item.start - longest) : bisect_left(starts, item.end)]
        if fits(item, gold[column])
    ]
    if not edges:
        return {}
    graph = csr_array((np.ones(len(edges)), np.array(edges, dtype=np.int32).T), shape=(len(predicted), len(gold)))
    columns = maximum_bipartite_matching(graph, perm_type="column")
    return {row: int(column) for row, column in enumerate(columns) if column >= 0}


def match_at(predicted: Sequence[Found], gold: Sequence[Found], strictness: str) -> dict[int, int]:
    return match(predicted, gold, lambda one, other: agree(one, other, STRICTNESS[strictness]))


def contest_f1(predictions: Sequence[Document], references: Sequence[Document]) -> float:
    """The ICDM contest's score: bag-of-words F1, averaged over each text and label that either side has."""
    scores = []
    for both in zip(predictions, references, strict=True):
        for label in {role(span.label) for document in both for span in document.spans}:
            found, gold = (
                Counter(word for span in each.spans if role(span.label) == label for word in span.text.lower().split())
                for each in both
            )
            scores.append(2 * (found & gold).total() / max(found.total() + gold.total(), 1))
    return fmean(scores or [0])


def score(predictions: Sequence[Document], references: Sequence[Document]) -> dict[str, float]:
    """Keys run `exact_span_f1`, `overlap_pair_recall` and, for each label, `cause_exact_span_precision`."""
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    kinds = ["span", "pair"] if any(reference.pairs for reference in references) else ["span"]
    spelling = {role(span.label): span.label for each in (*predictions, *references) for span in each.spans}
    for strictness in STRICTNESS:
        for kind in kinds:
            total = tallies[f"{strictness}_{kind}"]
            for prediction, reference in zip(predictions, references, strict=True):
                predicted, gold = getattr(prediction, f"{kind}s"), getattr(reference, f"{kind}s")
                right = [predicted[index] for index in match_at(predicted, gold, strictness)]
                for outcome, items in ("predicted", predicted), ("gold", gold), ("right", right):
                    total[outcome] += len(items)
                    for span in items if kind == "span" else ():
                        tallies[f"{spelling[role(span.label)]}_{strictness}_span"][outcome] += 1
    contest = {"contest_f1": contest_f1(predictions, references)} if any(each.subject for each in references) else {}
    return contest | {
        f"{name}_{measure}": numerator / denominator if denominator else 0.0
        for name, tally in tallies.items()
        for measure, numerator, denominator in [
            ("precision", tally["right"], tally["predicted"]),
            ("recall", tally["right"], tally["gold"]),
            ("f1", 2 * tally["right"], tally["predicted"] + tally["gold"]),
        ]
    }


def deciding_scores(figures: Mapping[str, float], config: Any) -> dict[str, float]:
    """Those whose mean chooses between epochs, and between numbers of votes."""
    names = ["exact_span_f1"]
    if config.pair_size and "exact_pair_f1" in figures:
        names = ["exact_pair_f1", "overlap_pair_f1"]
    elif config.reads_subject:  # reasons are long, and exact matches too rare to steer by alone
        names = ["exact_span_f1", "overlap_span_f1", "contest_f1"]
    return {name: figures[name] for name in names}
