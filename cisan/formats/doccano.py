"""doccano's JSON Lines export."""

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

from cisan.model.document import Document, Span
from cisan.model.errors import CisanError

from .links import denies_causality, linked_document

KEYS = ("entities", "relations", "label", "labels", "Comments")
ENTITY_KEYS = ("start_offset", "end_offset", "label")
RELATION_TYPE_OF_NO_LINK = re.compile(r"(?<![a-z])(zero|none|no|not|non|null|unrelated)(?![a-z])", re.IGNORECASE)


def is_doccano(record: Mapping[str, Any]) -> bool:
    if "spans" in record or "pairs" in record:
        return False
    return any(
        isinstance(items := record.get(key), list) and all(map(_is_entity, items))
        for key in ("entities", "label", "labels")
    )


def _is_entity(item: Any) -> bool:
    return "start_offset" in item if isinstance(item, dict) else isinstance(item, list) and len(item) == 3


def from_doccano(record: Mapping[str, Any]) -> Document:
    plain = Document.from_record({key: value for key, value in record.items() if key not in KEYS})
    # doccano counts in UTF-16 units, where an emoji takes two.
    units = accumulate((1 + (ord(character) > 0xFFFF) for character in plain.text), initial=0)
    code_point = {unit: index for index, unit in enumerate(units)}

    spans = {}
    items = record.get("entities") or record.get("label") or record.get("labels") or []
    for index, item in enumerate(items):
        fields: Any = map(item.get, ENTITY_KEYS) if isinstance(item, dict) else item
        start, end, label = fields
        if not isinstance(label, str) or not all(type(unit) is int and unit in code_point for unit in (start, end)):
            raise CisanError(f"the span {start}-{end} has no label or lies outside its text; correct it in doccano")
        key = item.get("id", index) if isinstance(item, dict) else index
        spans[key] = Span.of(plain.text, code_point[start], code_point[end], label)

    links: list[tuple[Span, Span]] = []
    denied: list[tuple[Span, Span]] = []
    for relation in record.get("relations") or []:
        if not isinstance(relation, dict) or not {relation.get("from_id"), relation.get("to_id")} <= spans.keys():
            raise CisanError(f"the relation {relation} names an entity that is not there; correct it in doccano")
        kind, ends = str(relation.get("type")), (spans[relation["from_id"]], spans[relation["to_id"]])
        (denied if RELATION_TYPE_OF_NO_LINK.search(kind) or denies_causality(kind) else links).append(ends)
    only_denied = {span for ends in denied for span in ends} - {span for ends in links for span in ends}
    document = linked_document(plain.text, [span for span in spans.values() if span not in only_denied], links)
    return replace(document, id=plain.id, subject=plain.subject, metadata=plain.metadata)
