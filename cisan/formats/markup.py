"""Pairs marked inside the text: `<c>Frost</c> <e><s>killed</s> the seedlings</e>.`"""

import re
from collections import defaultdict

from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, Pair, Span
from cisan.model.errors import CisanError

TAG = re.compile(r"</?([ces]\d*)>")


def strip_tags(marked: str, tag: re.Pattern[str]) -> tuple[str, dict[str, list[int]]]:
    """The plain text, and the offsets at which each tag name stood. The pattern's first group is the name."""
    offsets, removed = defaultdict(list), 0
    for match in tag.finditer(marked):
        offsets[match[1]].append(match.start() - removed)
        removed += len(match[0])
    return tag.sub("", marked), dict(offsets)


def from_markup(marked: str) -> Document:
    text, offsets = strip_tags(marked, TAG)

    def span(name: str, label: str) -> Span:
        if len(offsets.get(name, ())) != 2:
            raise CisanError(f"<{name}> must open and close once")
        return Span.of(text, offsets[name][0], offsets[name][1], label)

    return Document(text).with_pairs(
        Pair(span(f"c{n}", CAUSE), span(f"e{n}", EFFECT), span(f"s{n}", SIGNAL) if f"s{n}" in offsets else None)
        for n in sorted({name[1:] for name in offsets})
    )
