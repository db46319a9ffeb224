"""Label Studio's JSON."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cisan.model.document import Document, Span
from cisan.model.errors import CisanError

from .links import linked_document, to_arrows, without_labels
from .options import Options


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def is_minimal_task(record: Mapping[str, Any]) -> bool:
    return "annotation_id" in record and "annotator" in record


def annotation_of(task: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """The one marked as ground truth, or else the last that was not cancelled."""
    done = [annotation for annotation in task.get("annotations") or [] if not annotation.get("was_cancelled")]
    return max(reversed(done), key=lambda annotation: bool(annotation.get("ground_truth")), default=None)


def from_task(task: Mapping[str, Any], plain: Document, options: Options) -> Document:
    """`plain` is the task's data. Predictions stand in where there is no annotation."""
    predictions = [prediction for prediction in task.get("predictions") or [] if isinstance(prediction, dict)]
    results = (annotation_of(task) or next(reversed(predictions), {})).get("result") or []
    regions = {
        result.get("id", index): _spans(plain.text, result["value"], options)
        for index, result in enumerate(results)
        if result.get("type") == "labels"
    }
    relations = []
    for result in results:
        if result.get("type") == "relation":
            ends = [regions.get(result.get(end)) for end in ("from_id", "to_id")]
            source, target = ends[::-1] if result.get("direction") == "left" else ends
            if not source or not target:
                raise CisanError("a relation joins a region that has no label; correct it in Label Studio")
            # A region in a chain may be both cause and effect; the arrow then says which it is here.
            relations.append((min(source), max(target), " ".join(result.get("labels") or [])))
    linked = linked_document(plain.text, (span for spans in regions.values() for span in spans), relations)
    return replace(plain, spans=linked.spans, pairs=linked.pairs, id=task.get("id") if plain.id is None else plain.id)


def _spans(text: str, value: Mapping[str, Any], options: Options) -> list[Span]:
    span = Span.of(text, value["start"], value["end"])
    said = value.get("text")
    # The editor writes a line break as a backslash and an n.
    if said is not None and said.replace("\\n", " ").split() != span.text.replace("\\n", " ").split():
        raise CisanError(f"the offsets {span.start}-{span.end} give {span.text[:40]!r}, not {said[:40]!r}; relabel it")
    return [replace(span, label=options.label(label)) for label in value["labels"]]


def to_task(document: Document, is_prediction: bool) -> dict[str, Any]:
    spans, arrows = to_arrows(document)
    regions = [
        {"id": f"r{index}", "type": "labels", "from_name": "label", "to_name": "text"}
        | {"value": span.to_record() | {"labels": [span.label]}}
        | ({} if span.score is None else {"score": span.score})
        for index, span in enumerate(spans)
    ]
    relations = [
        {"type": "relation", "from_id": f"r{source}", "to_id": f"r{target}", "direction": "right", "labels": [kind]}
        for source, target, kind in arrows
    ]
    data = without_labels(document)
    work: dict[str, Any] = {"result": [*regions, *relations]}
    if is_prediction:
        lowest = min((span.score for span in spans if span.score is not None), default=1.0)
        return {"data": data, "predictions": [work | {"model_version": "cisan", "score": lowest}]}
    return {"data": data, "annotations": [work]}
