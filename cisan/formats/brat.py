"""brat's standoff format: a text, and an .ann file beside it."""

import re
from collections.abc import Iterable

from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, Pair, Span, role
from cisan.model.errors import CisanError, located

from .links import CAUSES, SIGNALS, as_side, denies_link, linked_document, to_arrows
from .options import Options
from .text import split_lines

TEXT_BOUND = re.compile(r"(\S+) (\d+ \d+(?:;\d+ \d+)*)\s(.*)")
# Spans that only serve an event's structure, or are remarks.
SCAFFOLDING = ("argument", "note")


def read_brat(text: str, annotations: str, options: Options) -> Document:
    """Links are R relations, or E events with a Cause and an Effect. A discontinuous span counts with its gaps."""
    lines = [
        (f"line {number}", *line.split(maxsplit=1))
        for number, line in enumerate(split_lines(annotations), 1)
        if len(line.split()) > 1
    ]
    spans = {}
    for place, key, body in lines:
        if key.startswith("T"):
            with located(place):
                spans[key] = _span(text, body, options)
    # A reference to an event means its trigger.
    triggers = {key: body.split()[0].partition(":")[2] for _, key, body in lines if key.startswith("E")}

    def find(place: str, reference: str) -> Span:
        if (span := spans.get(triggers.get(reference, reference))) is None:
            raise CisanError(f"{place}: there is no span {reference!r}; correct the link in brat")
        return span

    relations, pairs, spent = [], [], set()
    for place, key, body in lines:
        if not key.startswith(("R", "E")):
            continue
        kind, *arguments = body.split()
        named = (argument.partition(":") for argument in arguments)
        members = {role(options.label(name)): find(place, reference) for name, _, reference in named}
        if key.startswith("E"):
            signal = find(place, key)
            spent |= {signal, *members.values()}
            if CAUSE in members and EFFECT in members and not denies_link(kind):
                cause, effect = (as_side(members[side], side) for side in (CAUSE, EFFECT))
                pairs.append(Pair(cause, effect, as_side(signal, SIGNAL)))
        elif len(members) == 2:
            first, second = members.values()
            relations.append((members.get(CAUSE, first), members.get(EFFECT, second), kind))
    loose = [span for span in spans.values() if span not in spent and span.label.lower() not in SCAFFOLDING]
    document = linked_document(text, loose, relations)
    return document.with_pairs([*document.pairs, *pairs])


def _span(text: str, body: str, options: Options) -> Span:
    match = TEXT_BOUND.fullmatch(body)
    if not match:
        raise CisanError("expected a label, offsets and the span's text")
    pieces = [Span.of(text, int(piece.split()[0]), int(piece.split()[1])) for piece in match[2].split(";")]
    if (found := " ".join(piece.text for piece in pieces)).split() != match[3].split():
        raise CisanError(
            f"the offsets give {found[:40]!r}, not {match[3][:40]!r}; "
            "restore the text, line endings included, as it was when it was labelled"
        )
    return Span.of(text, min(pieces).start, max(piece.end for piece in pieces), options.label(match[1]))


def _type_name(label: str) -> str:
    return re.sub(r"[^\w-]", "_", label)


def to_annotations(document: Document) -> str:
    """A span over a line break is written in pieces, as brat wants it."""
    spans, arrows = to_arrows(document)
    lines = []
    for number, span in enumerate(spans, 1):
        pieces = list(re.finditer(r"[^\r\n]+", span.text))
        offsets = ";".join(f"{span.start + piece.start()} {span.start + piece.end()}" for piece in pieces)
        lines.append(f"T{number}\t{_type_name(span.label)} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n")
    for number, (source, target, kind) in enumerate(arrows, 1):
        lines.append(f"R{number}\t{kind} Arg1:T{source + 1} Arg2:T{target + 1}\n")
    return "".join(lines)


def configuration(labels: Iterable[str]) -> str:
    """annotation.conf, without which brat shows no label as valid."""
    entities = sorted({*map(_type_name, labels), CAUSE, EFFECT, SIGNAL})
    relations = [f"{kind}\tArg1:<ENTITY>, Arg2:<ENTITY>" for kind in (CAUSES, SIGNALS)]
    overlap = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
    return "\n".join(["[entities]", *entities, "[relations]", *relations, overlap, "[events]", "[attributes]", ""])
