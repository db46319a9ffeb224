"""Records, as JSON holds them, and the documents that they stand for."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cisan.model.document import Document
from cisan.model.errors import CisanError

from .doccano import from_doccano, is_doccano
from .tagged import from_tags

SPACE = re.compile(r"\s*")
TAG_COLUMNS = ("ner_tags", "tags", "labels")


@dataclass(frozen=True)
class Columns:
    """The names that the user gave; `None` for the usual ones."""

    text: str | None = None
    id: str | None = None
    labels: str | None = None


def parse_json(text: str) -> Iterator[tuple[str, Any]]:
    """Each record with its place, from JSON Lines, indented objects or one array."""
    decoder, position, line = json.JSONDecoder(), 0, 1
    while (start := SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too deeply nested or too long a number")
            raise CisanError(f"line {line}: this is not JSON ({reason}); write one object on each line") from None
        if isinstance(value, list):
            yield from ((f"record {number}", record) for number, record in enumerate(value, 1))
        else:
            yield f"line {line}", value
        line += text.count("\n", start, position)


def to_document(record: Any, columns: Columns, labelled: bool) -> Document:
    if not isinstance(record, Mapping):
        raise CisanError(f'expected an object such as {{"text": "..."}}, not {str(record)[:40]!r}')
    record = dict(record)
    if (id_key := _key(record, columns.id, "id")) is not None:
        record["id"] = record.pop(id_key) if id_key.lower() == "id" else record[id_key]
    tags_key = _key(record, columns.labels, *TAG_COLUMNS)
    has_tags = tags_key is not None and isinstance(record.get(_key(record, None, "tokens")), list)
    text_key = _key(record, columns.text, *(("tokens",) if has_tags and labelled else ("text", "tokens")))
    if text_key is None:
        raise CisanError(f'there is no "text" among {list(record)}; name the column that holds it')
    text = record.pop(text_key)
    if isinstance(text, list):
        if labelled and tags_key is None:
            raise CisanError(f'there is no "ner_tags" among {list(record)}; name the column that holds the tags')
        document = from_tags(text, record.pop(tags_key) if tags_key and labelled else ["O"] * len(text))
        return replace(
            Document.from_record(record | {"text": document.text}), spans=document.spans, pairs=document.pairs
        )
    if "text" in record:
        record["original_text"] = record["text"]
    record["text"] = "" if text is None else text
    return from_doccano(record) if labelled and is_doccano(record) else Document.from_record(record)


def _key(record: Mapping[str, Any], given: str | None, *usual: str) -> str | None:
    """The record's own spelling of a column, in any letter case."""
    spelling = {key.strip().lower(): key for key in record}
    if given is None:
        return next((name if name in record else spelling[name] for name in usual if name in spelling), None)
    if given not in record and given.lower() not in spelling:
        raise CisanError(f"there is no column {given!r}; choose one of {list(record)}")
    return given if given in record else spelling[given.lower()]
