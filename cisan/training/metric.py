"""Span and pair F1 as an `evaluate` metric. `evaluate.load` takes this file's path."""

import json
from collections.abc import Sequence
from typing import Any

import datasets
import evaluate

from cisan.formats.tagged import tag_runs
from cisan.model.document import Document
from cisan.model.tags import split_tag
from cisan.training.scores import score

DESCRIPTION = "Exact and overlap precision, recall and F1 of spans, per label too, and of pairs; contest F1."
INPUTS = "Each prediction and each reference is a Document, a record, or a list of tags."


class CauseEffectF1(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features(predictions=datasets.Value("string"), references=datasets.Value("string"))
        return evaluate.MetricInfo(description=DESCRIPTION, citation="", inputs_description=INPUTS, features=features)

    def add_batch(self, *, predictions: Sequence[Any], references: Sequence[Any]) -> None:
        """Add several texts' findings and their gold."""
        super().add_batch(predictions=list(map(_to_json, predictions)), references=list(map(_to_json, references)))

    def add(self, *, prediction: Any, reference: Any) -> None:
        """Add one text's findings and its gold."""
        self.add_batch(predictions=[prediction], references=[reference])

    def _compute(self, predictions: Sequence[str], references: Sequence[str]) -> dict[str, float]:
        return score(*([Document.from_record(json.loads(item)) for item in side] for side in (predictions, references)))


def _to_json(item: Any) -> str:
    if isinstance(item, list):  # each tag counts as one character, and a span that never opened as none
        runs = [(run, *split_tag(item[run.start])) for run in tag_runs(item)]
        spans = [
            {"start": run.start, "end": run.stop, "label": label} for run, prefix, label in runs if prefix in "BSU"
        ]
        item = {"text": "." * len(item), "spans": spans}
    record = item.to_record() if isinstance(item, Document) else item
    return json.dumps({key: record.get(key) for key in ("text", "subject", "spans", "pairs")})
