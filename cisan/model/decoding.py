"""From a window's scores to spans and pairs in the user's text."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .document import CAUSE, EFFECT, SIGNAL, Pair, Span, role
from .windows import Window


class Scores(NamedTuple):
    """One window's rows of the model's `spans` and `pairs`."""

    spans: np.ndarray
    pairs: np.ndarray


def locate(text: str, window: Window, first: float, last: float, label: str, score: float | None = None) -> Span | None:
    """The text under a range of tokens, without the space around it and with the accents on its last letter."""
    if first < 0:
        return None
    start, end = int(window.offsets[int(first), 0]), int(window.offsets[int(last), 1])
    covered = text[start:end]
    start, end = end - len(covered.lstrip()), start + len(covered.rstrip())
    while end < len(text) and unicodedata.category(text[end]).startswith("M"):
        end += 1
    return Span.of(text, start, end, label, score) if covered.strip() else None


def decode_spans(text: str, window: Window, rows: np.ndarray, labels: Sequence[str]) -> list[Span]:
    spans = (
        locate(text, window, first, last, labels[int(tag)], round(score, 4))
        for first, last, tag, score in rows[rows[:, 0] >= 0].tolist()
    )
    return [span for span in spans if span]


def same_link(one: Pair, other: Pair) -> bool:
    return one.cause.iou(other.cause) > 0 and one.effect.iou(other.effect) > 0


def decode_pairs(
    text: str, window: Window, rows: np.ndarray, sides: Sequence[str], calibration: Sequence[float]
) -> list[Pair]:
    """The best reading of each link. Its rivals differ only in their edges, so their odds count for it."""
    logits: dict[tuple[float, ...], float] = {}
    for *tokens, logit in rows[rows[:, 0] >= 0].tolist():
        best = next((better for better in logits if _share_both_sides(better, tokens)), tuple(tokens))
        logits[best] = np.logaddexp(logits[best], logit) if best in logits else logit
    (slope, intercept), pairs = calibration, []
    for best, logit in logits.items():
        cause, effect, signal = map(partial(locate, text, window), best[::2], best[1::2], [*sides, SIGNAL])
        if cause and effect:
            pairs.append(scored(Pair(cause, effect, signal), float(1 / (1 + np.exp(-slope * logit - intercept)))))
    return pairs


def _share_both_sides(one: Sequence[float], other: Sequence[float]) -> bool:
    return one[0] <= other[1] and other[0] <= one[1] and one[2] <= other[3] and other[2] <= one[3]


def scored(pair: Pair, score: float) -> Pair:
    score = round(score, 4)
    return Pair(replace(pair.cause, score=score), replace(pair.effect, score=score), pair.signal, score)


def pair_by_position(spans: Iterable[Span], sentences: Sequence[int]) -> list[Pair]:
    """Pairs from tags alone. In each sentence, a lone cause takes every effect; otherwise each takes its nearest."""
    pairs = []
    for _, members in groupby(spans, key=lambda span: bisect_right(sentences, span.start)):
        sentence = list(members)
        causes, effects = ([span for span in sentence if role(span.label) == side] for side in (CAUSE, EFFECT))
        for cause in causes:
            nearest = sorted(effects, key=lambda effect: max(effect.start - cause.end, cause.start - effect.end))
            for effect in nearest if len(causes) == 1 else nearest[:1]:
                score = round((cause.score or 0) * (effect.score or 0), 4)
                pairs.append(Pair(cause, effect, score=score, inferred=True))
    return pairs
