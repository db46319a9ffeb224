"""Readers of the corpora whose spans belong to a subject."""

import json
import re
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from cisan.formats.links import trimmed
from cisan.model.document import Document, Span

LEADING_ID = re.compile(r"\d+,")
POLARITIES = {"POS": "positive", "NEG": "negative", "NEU": "neutral"}


def read_icdm(path: Path) -> Iterator[Document]:
    """Each post starts with an ID and a comma, which its offsets count."""
    for post in json.loads(path.read_text("utf-8")):
        shift = match.end() if (match := LEADING_ID.match(post["context"])) else 0
        text, spans = post["context"][shift:], set()
        for reason in post["reason"]:
            start = reason["start"] - shift
            spans.add(trimmed(Span.of(text, max(start, 0), start + len(reason["text"]), reason["type"])))
        yield Document(text, tuple(sorted(spans)), id=post["id"], subject=post["product/brand"])


def read_aste(path: Path) -> Iterator[Document]:
    """One record for each aspect of a sentence: its opinions are the spans, and their polarities the labels."""
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        text, triplets = line.split("####")
        words = [word.span() for word in re.finditer(r"\S+", text)]
        opinions = defaultdict(set)
        for aspect, opinion, polarity in literal_eval(triplets):
            subject = text[words[aspect[0]][0] : words[aspect[-1]][1]]
            opinions[subject].add(Span.of(text, words[opinion[0]][0], words[opinion[-1]][1], POLARITIES[polarity]))
        for index, (subject, spans) in enumerate(opinions.items(), 1):
            yield Document(text, tuple(sorted(spans)), id=f"{number}.{index}", subject=subject)
