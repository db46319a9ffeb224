"""doccano's JSON Lines, which count offsets in UTF-16 units."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

from cisan.model.document import Document, Span
from cisan.model.errors import CisanError

from .links import linked_document, to_arrows, without_labels
from .options import Options

SPAN_KEYS = ("entities", "label", "labels")
ENTITY_KEYS = ("start_offset", "end_offset", "label")


def _units(text: str) -> list[int]:
    """The UTF-16 offset of each code point offset: an emoji takes two."""
    return list(accumulate((1 + (ord(character) > 0xFFFF) for character in text), initial=0))


def _is_entity(item: Any) -> bool:
    if isinstance(item, dict):
        return "start_offset" in item
    return isinstance(item, list) and list(map(type, item)) == [int, int, str]


def _span_key(record: Mapping[str, Any]) -> str | None:
    may_be_empty = "relations" in record or "Comments" in record
    lists = ((key, items) for key in SPAN_KEYS if isinstance(items := record.get(key), list))
    return next((key for key, items in lists if (items or may_be_empty) and all(map(_is_entity, items))), None)


def is_doccano(record: Mapping[str, Any]) -> bool:
    return "spans" not in record and "pairs" not in record and _span_key(record) is not None


def from_doccano(record: Mapping[str, Any], options: Options) -> Document:
    span_key = _span_key(record) or ""
    own_keys = (span_key, "relations", *([] if record.get("Comments") else ["Comments"]))
    plain = Document.from_record({key: value for key, value in record.items() if key not in own_keys})
    code_point = {unit: index for index, unit in enumerate(_units(plain.text))}
    spans = {}
    for index, item in enumerate(record[span_key]):
        fields: Any = map(item.get, ENTITY_KEYS) if isinstance(item, dict) else item
        start, end, label = fields
        if not isinstance(label, str) or not all(type(unit) is int and unit in code_point for unit in (start, end)):
            raise CisanError(f"the span {start}-{end} has no label or lies outside its text; correct it in doccano")
        key = item.get("id", index) if isinstance(item, dict) else index
        spans[key] = Span.of(plain.text, code_point[start], code_point[end], options.label(label))

    relations = []
    for relation in record.get("relations") or []:
        if not isinstance(relation, dict) or not {relation.get("from_id"), relation.get("to_id")} <= spans.keys():
            raise CisanError(f"the relation {relation} names an entity that is not there; correct it in doccano")
        relations.append((spans[relation["from_id"]], spans[relation["to_id"]], str(relation.get("type", ""))))
    linked = linked_document(plain.text, spans.values(), relations)
    return replace(plain, spans=linked.spans, pairs=linked.pairs)


def to_doccano(document: Document) -> dict[str, Any]:
    units, (spans, arrows) = _units(document.text), to_arrows(document)
    return without_labels(document) | {
        "entities": [
            {"id": index, "label": span.label, "start_offset": units[span.start], "end_offset": units[span.end]}
            for index, span in enumerate(spans)
        ],
        "relations": [
            {"id": index, "from_id": source, "to_id": target, "type": kind}
            for index, (source, target, kind) in enumerate(arrows)
        ],
    }
