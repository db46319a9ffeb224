"""Spans and arrows, as annotation tools hold them, to pairs and back."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, Pair, Span, role

CAUSES, SIGNALS = "causes", "signals"
DENIAL = re.compile(r"no[nt]?[-_ ]?caus|(?<![a-z])(zero|none|no|not|null|unrelated)(?![a-z])|coref", re.IGNORECASE)
NON_CAUSAL = re.compile(r"no[nt]?[-_ ]?caus", re.IGNORECASE)


def denies_link(relation: str) -> bool:
    return DENIAL.search(relation) is not None


def trimmed(span: Span) -> Span:
    """Without the space that a mouse selection takes along."""
    text = span.text.strip() or span.text
    start = span.start + span.text.index(text)
    return replace(span, start=start, end=start + len(text), text=text)


def as_side(span: Span, side: str) -> Span:
    return trimmed(span if role(span.label) == side else replace(span, label=side))


def linked_document(text: str, spans: Iterable[Span], relations: Sequence[tuple[Span, Span, str]]) -> Document:
    """An arrow runs from cause to effect, unless its labels say the opposite. A signal points at its pair's sides."""
    arrows = [(source, target) for source, target, kind in relations if not denies_link(kind)]
    sides_of: dict[Span, set[Span]] = defaultdict(set)
    signals_of: dict[Span, list[Span]] = defaultdict(list)
    for signal, side in (ends for arrow in arrows for ends in (arrow, arrow[::-1])):
        if role(signal.label) == SIGNAL:
            sides_of[signal].add(side)
            signals_of[side].append(signal)
    pairs = []
    for source, target in arrows:
        roles = role(source.label), role(target.label)
        if SIGNAL not in roles:
            cause, effect = (target, source) if roles[0] == EFFECT and roles[1] == CAUSE else (source, target)
            near = signals_of[cause] + signals_of[effect]
            fitting = (signal for signal in near if sides_of[signal] >= {cause, effect} or len(sides_of[signal]) == 1)
            own = next((as_side(signal, SIGNAL) for signal in fitting), None)
            pairs.append(Pair(as_side(cause, CAUSE), as_side(effect, EFFECT), own))
    related = {span for source, target, _ in relations for span in (source, target)}
    loose = tuple(trimmed(span) for span in spans if span not in related and not NON_CAUSAL.match(span.label))
    return Document(text, loose).with_pairs(pairs)


def to_arrows(document: Document) -> tuple[list[Span], list[tuple[int, int, str]]]:
    """The spans, signals among them, and each arrow as two of their indexes and its kind."""
    indexes: dict[tuple[int, int, str], int] = {}
    spans: list[Span] = []

    def index(span: Span) -> int:
        if indexes.setdefault(key := (span.start, span.end, role(span.label)), len(spans)) == len(spans):
            spans.append(span)
        return indexes[key]

    for span in document.spans:
        index(span)
    arrows = []
    for pair in document.pairs:
        arrows.append((index(pair.cause), index(pair.effect), CAUSES))
        arrows += [(index(pair.signal), index(side), SIGNALS) for side in (pair.cause, pair.effect) if pair.signal]
    return spans, list(dict.fromkeys(arrows))


def without_labels(document: Document) -> dict[str, Any]:
    """What a tool carries beside its own labels."""
    record = replace(document, unread=()).to_record()
    return {key: value for key, value in record.items() if key not in ("spans", "pairs") and value is not None}
