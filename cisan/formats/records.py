"""Records, as JSON and tables hold them, and the documents that they stand for."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from cisan.model.document import Document
from cisan.model.errors import CisanError, located

from .columns import find_column, need_column
from .doccano import from_doccano, is_doccano
from .label_studio import from_task, is_minimal_task, is_task
from .limits import DEEPEST_JSON, check_nesting
from .options import Options
from .tables import Located
from .tagged import from_tags

NEXT_VALUE = re.compile(r"[^\s\ufeff]")
TAG_COLUMNS = ("ner_tags", "tags", "labels")


def parse_json(text: str) -> Iterator[Located]:
    """From JSON Lines, indented objects or one array."""
    decoder, position, line = json.JSONDecoder(parse_constant=lambda _: None), 0, 1

    def values(in_array: bool) -> Iterator[Located]:
        nonlocal position, line
        while match := NEXT_VALUE.search(text, position):
            line += text.count("\n", position, match.start())
            position = match.end()
            if in_array and match[0] == "]":
                return
            if match[0] == "[" and not in_array:
                yield from values(in_array=True)
            elif match[0] != "," or not in_array:
                with located(f"line {line}"):
                    value, position = _decode(decoder, text, match.start())
                yield {"line": line}, value
                line += text.count("\n", match.start(), position)
        if in_array:
            raise CisanError(f"line {line}: the JSON array never closes; the file may be cut short")

    previous = None
    for number, (place, value) in enumerate(values(in_array=False), 1):
        yield (place | {"record": number} if place == previous else place), value
        previous = place


def _decode(decoder: json.JSONDecoder, text: str, start: int) -> tuple[Any, int]:
    try:
        value, end = decoder.raw_decode(text, start)
    except RecursionError:
        raise CisanError(f"this JSON is nested more than {DEEPEST_JSON} levels deep; flatten it") from None
    except ValueError as error:
        raise CisanError(f"this is not JSON ({getattr(error, 'msg', error)}); write one object on each line") from None
    check_nesting(value)
    return value, end


def fields_of(record: Any) -> Mapping[str, Any]:
    """Where a record keeps its text."""
    if isinstance(record, Mapping):
        return record["data"] if is_task(record) else record
    return {}


def _take_id(fields: dict[str, Any], options: Options) -> Any:
    if options.id_column:
        return fields.pop(need_column(fields, options.id_column))
    return fields.pop(find_column(fields, "id") or "id", None)


def _take_subject(fields: dict[str, Any], options: Options) -> str | None:
    if not options.subject_column:
        return None
    subject = fields.pop(need_column(fields, options.subject_column))
    if isinstance(subject, list | dict):
        raise CisanError(f"{options.subject_column!r} must hold one name; write one record for each subject")
    return None if subject is None else str(subject).strip() or None


def from_row(row: Mapping[str, Any], text_column: str, options: Options) -> Document:
    """In a spreadsheet, no column but the text, the id and a named subject means anything to cisan."""
    fields = dict(row)
    text = str(fields.pop(text_column))
    key, subject = _take_id(fields, options), _take_subject(fields, options)
    return Document(text, id=None if key == "" else key, subject=subject, metadata=fields)


def from_json(record: Any, text_column: str, options: Options) -> Document:
    if not isinstance(record, Mapping):
        raise CisanError(f'expected an object such as {{"text": "..."}}, not {str(record)[:40]!r}')
    if options.labelled and is_minimal_task(record):
        raise CisanError("this is Label Studio's JSON-MIN, which has lost the relations; export as JSON")
    fields = dict(fields_of(record))
    tags_column = (
        need_column(fields, options.label_column) if options.label_column else find_column(fields, *TAG_COLUMNS)
    )
    if tags_column and isinstance(fields.get("tokens"), list) and not options.text_column:
        text_column = "tokens"
    text = fields.pop(need_column(fields, text_column))
    key, subject = _take_id(fields, options), _take_subject(fields, options)
    taken = ("id", "text", "subject") if options.subject_column else ("id", "text")
    displaced: dict[str, Any] = {name: fields.pop(name) for name in taken if fields.get(name) is not None}
    fields["subject"] = fields.get("subject") or subject
    if isinstance(text, list):
        if options.labelled and tags_column is None:
            raise CisanError(f'there is no "ner_tags" among {list(fields)}; name the column that holds the tags')
        tagged = from_tags(text, fields.pop(tags_column) if tags_column else ["O"] * len(text), options)
        plain = Document.from_record(fields | {"id": key, "text": tagged.text})
        document = replace(plain, spans=tagged.spans, pairs=tagged.pairs)
    else:
        fields |= {"id": key, "text": "" if text is None else text}
        document = from_doccano(fields, options) if is_doccano(fields) else _relabelled(fields, options)
    if is_task(record):
        document = from_task(record, document, options)
    return replace(document, metadata={**document.metadata, **displaced})


def _relabelled(record: Mapping[str, Any], options: Options) -> Document:
    document = Document.from_record(record)
    spans = tuple(replace(span, label=options.label(span.label)) for span in document.spans)
    return replace(document, spans=spans).with_pairs(document.pairs)
