"""The results so far, as scores in percent, with their uncertainty."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from scipy import stats

Result = dict[str, Any]
Results = Mapping[str, Result]  # by the run's name


def by_seed(results: Results, prefix: str) -> dict[str, Result]:
    return {name.removeprefix(f"{prefix}/"): each for name, each in results.items() if name.startswith(f"{prefix}/")}


def f1(result: Result, split: str, score: str = "exact_span_f1") -> float:
    return 100 * result[split][score]


class Interval(NamedTuple):
    """A mean, and its 95% Student interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Interval":
        mean, margin = fmean(values), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
        return cls(mean, mean - margin, mean + margin)

    def __str__(self) -> str:
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(*self).replace("-", "−")


def gain(results: Results, arm: str, over: str, epoch: int | None = None) -> Interval | None:
    """In the development score that chooses models, paired by seed. By default, after the last epoch."""
    mine, theirs = (by_seed(results, f"infusion/{name}") for name in (arm, over))
    at = -1 if epoch is None else epoch - 1
    differences = [100 * (mine[seed]["curve"][at] - theirs[seed]["curve"][at]) for seed in mine if seed in theirs]
    return Interval.of(differences) if len(differences) > 1 else None
