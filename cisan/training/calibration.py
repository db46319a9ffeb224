"""Makes a pair's score the chance that it matches a gold pair by overlap, and measures how well it does."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from cisan.model.document import Document
from cisan.model.extractor import Extractor
from cisan.model.pair_head import PairHead

from .scores import match_at

# Imagined pairs on which the raw score is right. They steady the fit on a small development split.
PRIOR_LOGITS = np.linspace(-5, 5, 10)
BINS = 10
LIFT, MOST_LIFTS = 2.0, 3  # lifting further gains nothing on hard texts, and loses on easy ones


def enough_candidates(extractor: Extractor, head: PairHead, references: Sequence[Document]) -> list[Document]:
    """Raw predictions, once the extractor's head is lifted until it offers as many pairs as the references have.

    A head that has learnt a few texts by heart scores the pairs of new ones below the lowest candidate.
    """
    raw = list(extractor.stream(references, threshold=0))
    for _ in range(MOST_LIFTS):
        if _count_pairs(raw) < _count_pairs(references):
            head.lift(LIFT)
            raw = list(extractor.stream(references, threshold=0))
    return raw


def _count_pairs(documents: Sequence[Document]) -> int:
    return sum(len(document.pairs) for document in documents)


def outcomes(predictions: Sequence[Document], references: Sequence[Document]) -> tuple[np.ndarray, np.ndarray]:
    """Every predicted pair's score, and whether it is right."""
    scores: list[float] = []
    is_right: list[bool] = []
    for prediction, reference in zip(predictions, references, strict=True):
        matched = match_at(prediction.pairs, reference.pairs, "overlap")
        scores += [pair.score or 0 for pair in prediction.pairs]
        is_right += [index in matched for index in range(len(prediction.pairs))]
    return np.array(scores), np.array(is_right, dtype=bool)


def calibrate(predictions: Sequence[Document], references: Sequence[Document]) -> tuple[list[float], float]:
    """Platt's slope and intercept, and a threshold, from raw predictions with no threshold."""
    scores, is_right = outcomes(predictions, references)
    logits = logit(scores.clip(1e-5, 1 - 1e-5))
    fit = LogisticRegression(C=1e3).fit(
        np.concatenate([logits, PRIOR_LOGITS, PRIOR_LOGITS])[:, None],
        np.concatenate([is_right, np.ones_like(PRIOR_LOGITS), np.zeros_like(PRIOR_LOGITS)]),
        sample_weight=np.concatenate([np.ones_like(logits), expit(PRIOR_LOGITS), expit(-PRIOR_LOGITS)]),
    )
    ranked = is_right[np.argsort(-scores)]
    gold = _count_pairs(references)
    best_f1 = (2 * ranked.cumsum() / (np.arange(1, len(ranked) + 1) + gold)).max(initial=0)
    # A pair raises the expected F1 when its chance exceeds half of that F1. This is steadier than a grid search.
    threshold = round(max(float(best_f1) / 2, 0.2), 2)
    return [round(max(float(fit.coef_[0, 0]), 0.05), 4), round(float(fit.intercept_[0]), 4)], threshold


def calibration_error(scores: np.ndarray, is_right: np.ndarray) -> float:
    """The expected calibration error: how far scores lie from the share that is right, over ten equal bins."""
    bins = np.minimum((scores * BINS).astype(int), BINS - 1)
    return float(np.abs(np.bincount(bins, scores - is_right)).sum() / len(scores))
