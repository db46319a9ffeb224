"""Spans, pairs and documents: the one representation of input, gold and output."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .errors import CisanError
from .highlight import to_html

CAUSE, EFFECT, SIGNAL = "cause", "effect", "signal"
LIST_KEYS = ("spans", "pairs", "unread")
CJK = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
WORD_CHARACTER = re.compile(rf"[^\W_{CJK}]")  # each Chinese character is a word of its own
WORD = re.compile(rf"{WORD_CHARACTER.pattern}+|\S")


def role(label: str) -> str:
    """Labels keep their spelling, but `Cause` and `CAUSE` play the same role."""
    return label.lower() if label.lower() in (CAUSE, EFFECT, SIGNAL) else label


def whole_characters(text: str) -> str:
    """JSON can hold half an emoji, which neither UTF-8 nor a tokenizer takes. The length stays the same."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


@dataclass(frozen=True, order=True)
class Span:
    """A stretch of a text, in code points, its end exclusive."""

    start: int
    end: int
    text: str
    label: str = ""
    score: float | None = None

    @classmethod
    def of(cls, text: str, start: int, end: int, label: str = "", score: float | None = None) -> "Span":
        if not 0 <= start < end <= len(text):
            raise CisanError(
                f"the span {start}-{end} is empty or outside its text of {len(text)} characters; correct its offsets"
            )
        return cls(start, end, text[start:end], label, score)

    def iou(self, other: "Span") -> float:
        shared = min(self.end, other.end) - max(self.start, other.start)
        return max(shared, 0) / (max(self.end, other.end) - min(self.start, other.start))

    def to_record(self) -> dict[str, Any]:
        return {"start": self.start, "end": self.end, "text": self.text}


@dataclass(frozen=True)
class Pair:
    cause: Span
    effect: Span
    signal: Span | None = None
    score: float | None = None
    inferred: bool = field(default=False, compare=False, repr=False)  # from where tags lie, not from a link

    @property
    def start(self) -> int:
        return min(self.cause.start, self.effect.start)

    @property
    def end(self) -> int:
        return max(self.cause.end, self.effect.end)

    def to_record(self) -> dict[str, Any]:
        signal = self.signal and self.signal.to_record()
        return {CAUSE: self.cause.to_record(), EFFECT: self.effect.to_record(), SIGNAL: signal, "score": self.score}


@dataclass(frozen=True)
class Document:
    text: str
    spans: tuple[Span, ...] = ()
    pairs: tuple[Pair, ...] = ()
    id: str | int | None = None
    subject: str | None = None
    unread: tuple[Span, ...] = ()  # paragraphs that the model cannot read, labelled with their language
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)  # the input's other keys or columns
    source: Mapping[str, Any] = field(default_factory=dict, compare=False)  # file, then sheet, row, line or page

    @property
    def place(self) -> str:
        """Where it came from, for people: "survey.xlsx, sheet May, row 7"."""
        return describe(self.source) or ("" if self.id is None else str(self.id))

    @property
    def unpaired_spans(self) -> list[Span]:
        sides = {(span.start, span.end, role(span.label)) for pair in self.pairs for span in (pair.cause, pair.effect)}
        return [span for span in self.spans if (span.start, span.end, role(span.label)) not in sides]

    def _repr_html_(self) -> str:
        return to_html(self)

    def with_pairs(self, pairs: Iterable[Pair]) -> "Document":
        """This document with these pairs, and with their causes and effects among its spans."""
        pairs = tuple(dict.fromkeys(pairs))
        spans = {(span.start, span.end, role(span.label)): span for span in self.spans}
        for pair in sorted(pairs, key=lambda pair: -(pair.score or 0)):
            for span in pair.cause, pair.effect:
                spans.setdefault((span.start, span.end, role(span.label)), span)
        return replace(self, spans=tuple(spans[key] for key in sorted(spans)), pairs=pairs)

    def to_record(self) -> dict[str, Any]:
        record = {
            "id": self.id,
            "text": self.text,
            "subject": self.subject,
            "spans": [{**span.to_record(), "label": span.label, "score": span.score} for span in self.spans],
            "pairs": [pair.to_record() for pair in self.pairs],
        }
        if self.unread:
            record["unread"] = [{**span.to_record(), "label": span.label} for span in self.unread]
        return record | {key: dict(value) for key in ("source", "metadata") if (value := getattr(self, key))}

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Document":
        text = record.get("text")
        if not isinstance(text, str):
            raise CisanError(f'a record needs a string under "text", and this one has the keys {list(record)}')
        others = {key: value for key, value in record.items() if key not in ("id", "text", "subject", *LIST_KEYS)}
        source = others.pop("source") if _is_source(others.get("source")) else {}
        if isinstance(others.get("metadata"), Mapping):
            others = {**others.pop("metadata"), **others}
        document = cls(
            text,
            spans=tuple(_span(text, item) for item in _objects(record, "spans")),
            id=record.get("id"),
            subject=None if record.get("subject") is None else str(record["subject"]),
            unread=tuple(_span(text, item) for item in _objects(record, "unread")),
            metadata=others,
            source=source,
        )
        return document.with_pairs(_pair(text, item) for item in _objects(record, "pairs"))


def without_overlaps(spans: Sequence[Span]) -> list[Span]:
    """A token has one tag, so of overlapping spans the first to end stays."""
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.end, span.start)):
        if not kept or span.start >= kept[-1].end:
            kept.append(span)
    return kept


def describe(source: Mapping[str, Any]) -> str:
    return ", ".join(str(value) if key == "file" else f"{key} {value}" for key, value in source.items())


def _is_source(value: Any) -> bool:
    return isinstance(value, Mapping) and (not value or "file" in value)


def _objects(record: Mapping[str, Any], key: str) -> Sequence[Mapping[str, Any]]:
    items = record.get(key) or []
    if not isinstance(items, list) or not all(isinstance(item, Mapping) for item in items):
        raise CisanError(f'"{key}" must be a list of objects')
    return items


def _score(item: Mapping[str, Any]) -> float | None:
    score = item.get("score")
    if not isinstance(score, int | float | None):
        raise CisanError(f"the score {score!r} must be a number")
    return score


def _span(text: str, item: Any, label: str | None = None, score: float | None = None) -> Span:
    if not isinstance(item, Mapping) or not all(type(item.get(key)) is int for key in ("start", "end")):
        raise CisanError(f'every {label or "span"} needs whole numbers under "start" and "end"')
    if label is None:
        label, score = item.get("label"), _score(item)
    if not isinstance(label, str) or not label:
        raise CisanError('every span needs a string under "label"')
    span = Span.of(text, item["start"], item["end"], label, score)
    if item.get("text") not in (None, span.text):
        raise CisanError(
            f"the offsets {span.start}-{span.end} give {span.text[:40]!r}, not {str(item['text'])[:40]!r}; "
            "count code points, with the end exclusive"
        )
    return span


def _pair(text: str, item: Mapping[str, Any]) -> Pair:
    score = _score(item)
    cause, effect = (_span(text, item.get(side), side, score) for side in (CAUSE, EFFECT))
    return Pair(cause, effect, _span(text, item[SIGNAL], SIGNAL) if item.get(SIGNAL) else None, score)
