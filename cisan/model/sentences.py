"""Where the paragraphs and sentences of a text lie."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby

from .errors import require

LINE = re.compile(r"([^\r\n\f\u2028\u2029]*)(?:\r\n|[\r\n\f\u2028\u2029]|$)")
MARKER = re.compile(r"(?:[-*+•◦▪‣–]|#{1,6}|\(?(?:\d{1,2}|[a-z])\)|\d{1,2}\.)\s+(?=\S)")
FINISHED = re.compile(r"[.!?。！？][\"'”’)\]]*$")
WIDEST_WRAP, WIDEST_CONTEXT = 120, 1000
# The splitter takes quadratic time on text without spaces, so it sees this many characters at once.
SPLITTER_CHUNK = 4000


def paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """The ranges of paragraphs, headings and list items, without their markers. A hard wrap ends none."""
    lines = ((match.end(1) - len(match[1].lstrip()), match[1].strip()) for match in LINE.finditer(text))
    for has_words, block in groupby(lines, key=lambda line: any(map(str.isalnum, line[1]))):
        if has_words:
            yield from _split_block(list(block))


def _split_block(lines: list[tuple[int, str]]) -> Iterator[tuple[int, int]]:
    width = max(len(line) for _, line in lines)
    is_prose = width >= 40 and FINISHED.search(lines[-1][1][-8:]) is not None
    is_wrapped = is_prose or any(line[0].isalpha() and not line[0].isupper() for _, line in lines[1:])

    def runs_on(line: str, following: str) -> bool:
        if not following or MARKER.match(following) or (line[0] == "#" and MARKER.match(line)):
            return False
        if FINISHED.search(line[-8:]):
            return len(line) <= WIDEST_WRAP
        is_full = len(line) + len(following.split(maxsplit=1)[0]) >= 0.8 * width
        return following[0].islower() or line[-1] in ",，" or (is_wrapped and is_full)

    start = None
    for (offset, line), (_, following) in zip(lines, [*lines[1:], (0, "")], strict=True):
        if start is None:
            marker = MARKER.match(line)
            start = offset + (marker.end() if marker else 0)
        if not runs_on(line, following):
            yield start, offset + len(line)
            start = None


def sentence_starts(paragraph: str) -> list[int]:
    """Where each sentence of a one-line paragraph starts."""
    split = require("sentencex", "sentencex").get_sentence_boundaries
    starts, position = [0], 0
    while position < len(paragraph):
        chunk = paragraph[position : position + SPLITTER_CHUNK]
        found = [position + sentence["start_index"] for sentence in split("en", chunk)[1:]]
        # The splitter leaves an opening quote with the sentence before it.
        starts += [start - (paragraph[start - 2 : start] in (' "', " '")) for start in found]
        position = found[-1] if found and len(chunk) == SPLITTER_CHUNK else position + SPLITTER_CHUNK
    return starts


class Sentences:
    """Finds the sentences around a stretch of one text."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.ranges = [
            (start + first, start + following)
            for start, end in paragraphs(text)
            for starts in [sentence_starts(re.sub(r"[\s\ud800-\udfff]", " ", text[start:end]))]
            for first, following in zip(starts, [*starts[1:], end - start], strict=True)
        ] or [(0, len(text))]

    def around(self, start: int, end: int) -> tuple[int, int]:
        """The range of the sentences that hold it. Of a run without full stops, only the nearest words."""
        first, last = (max(bisect_right(self.ranges, (at, len(self.text))) - 1, 0) for at in (start, end - 1))
        left, right = (
            max(self.ranges[first][0], start - WIDEST_CONTEXT),
            min(self.ranges[last][1], end + WIDEST_CONTEXT),
        )
        return min(left, start), max(left + len(self.text[left:right].rstrip()), end)
