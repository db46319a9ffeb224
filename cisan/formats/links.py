"""What the spans and arrows of an annotation tool mean."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, Pair, Span, role

NON_CAUSAL = re.compile(r"no[nt]?[-_ ]?caus", re.IGNORECASE)


def denies_causality(label: str) -> bool:
    return NON_CAUSAL.match(label) is not None


def trimmed(span: Span) -> Span:
    """Without the space that a mouse selection takes along."""
    text = span.text.strip() or span.text
    start = span.start + span.text.index(text)
    return replace(span, start=start, end=start + len(text), text=text)


def as_side(span: Span, side: str) -> Span:
    return trimmed(span if role(span.label) == side else replace(span, label=side))


def linked_document(text: str, spans: Iterable[Span], arrows: Sequence[tuple[Span, Span]]) -> Document:
    """An arrow runs from cause to effect, unless its labels say the opposite. One at a signal ties that to a pair."""
    signals = {
        other: as_side(signal, SIGNAL)
        for ends in arrows
        for signal, other in (ends, ends[::-1])
        if role(signal.label) == SIGNAL
    }
    pairs = []
    for source, target in arrows:
        roles = role(source.label), role(target.label)
        if SIGNAL not in roles:
            cause, effect = (target, source) if roles == (EFFECT, CAUSE) else (source, target)
            pairs.append(Pair(as_side(cause, CAUSE), as_side(effect, EFFECT), signals.get(cause, signals.get(effect))))
    linked = {span for ends in arrows for span in ends}
    loose = tuple(trimmed(span) for span in spans if span not in linked and not denies_causality(span.label))
    return Document(text, loose).with_pairs(pairs)
