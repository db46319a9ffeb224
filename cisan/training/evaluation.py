"""Scores a model on labelled documents, and sorts its mistakes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cisan.model.document import Document, role

from .calibration import calibration_error, outcomes
from .scores import Found, agree, match, score, sides, spelt

KINDS = ("missed", "invented", "reversed", "boundary")
TOUCHING = 1e-9
CONTEXT = 60


@dataclass(frozen=True)
class Mistake:
    kind: str
    document: Document
    predicted: Found | None
    gold: Found | None

    def to_record(self) -> dict[str, Any]:
        involved = [found for found in (self.predicted, self.gold) if found]
        start, end = min(found.start for found in involved), max(found.end for found in involved)
        return {
            "id": self.document.id,
            "context": self.document.text[max(start - CONTEXT, 0) : end + CONTEXT],
            "predicted": self.predicted and spelt(self.predicted),
            "gold": self.gold and spelt(self.gold),
        }


def _is_reversed(one: Found, other: Found) -> bool:
    """Each side lies on the other's opposite side or, for a span, under another label."""
    return all(
        mine.iou(theirs) > 0 and role(mine.label) != role(theirs.label)
        for mine, theirs in zip(sides(one), reversed(sides(other)), strict=True)
    )


def mistakes(reference: Document, predicted: Sequence[Found], gold: Sequence[Found]) -> Iterator[Mistake]:
    steps: list[tuple[str | None, Callable[[Found, Found], bool]]] = [
        (None, lambda one, other: agree(one, other, 1)),
        ("boundary", lambda one, other: agree(one, other, TOUCHING)),
        ("reversed", _is_reversed),
    ]
    for kind, fits in steps:
        matched = match(predicted, gold, fits)
        if kind:
            yield from (Mistake(kind, reference, predicted[row], gold[column]) for row, column in matched.items())
        taken = set(matched.values())
        predicted = [item for row, item in enumerate(predicted) if row not in matched]
        gold = [item for column, item in enumerate(gold) if column not in taken]
    yield from (Mistake("missed", reference, None, item) for item in gold)
    yield from (Mistake("invented", reference, item, None) for item in predicted)


def measure(predictions: Sequence[Document], references: Sequence[Document]) -> dict[str, float]:
    """The scores and, where the data can show them, the calibration error and the false alarm rate."""
    figures = score(predictions, references)
    scores, is_right = outcomes(predictions, references)
    if "exact_pair_f1" in figures and len(scores):
        figures["calibration_error"] = calibration_error(scores, is_right)
    alarms = [bool(found.pairs) for found, gold in zip(predictions, references, strict=True) if not gold.spans]
    if "exact_pair_f1" in figures and alarms:
        figures["false_alarm_rate"] = sum(alarms) / len(alarms)
    return figures


def report(predictions: Sequence[Document], references: Sequence[Document], examples: int) -> dict[str, Any]:
    """`measure`, with the mistakes in pairs or, for data without any, in spans."""
    unit = "pairs" if any(reference.pairs for reference in references) else "spans"
    found = [
        mistake
        for prediction, reference in zip(predictions, references, strict=True)
        for mistake in mistakes(reference, getattr(prediction, unit), getattr(reference, unit))
    ]
    by_kind = {kind: [mistake for mistake in found if mistake.kind == kind] for kind in KINDS}
    errors = {
        kind: {"count": len(members), "examples": [mistake.to_record() for mistake in members[:examples]]}
        for kind, members in by_kind.items()
    }
    return {"texts": len(references), **measure(predictions, references), "errors": errors}
