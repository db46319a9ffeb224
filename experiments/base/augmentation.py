"""Labelled sentences rewritten as users' text comes: in any letter case, in paragraphs, and without full stops."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random

from cisan.model.document import Document, Pair, Span

TOKENISER_SPACE = re.compile(
    r" (?=[,.:;?!%)\]”’]|n't\b|'(?:s|re|ve|ll|d|m)\b|'')|(?<=[(\[“‘$#]) |(?<=``) |(?<=’) (?=(?:s|t|re|ve|ll|d|m)\b)"
)
FINAL_STOP = re.compile(r" ?\.$")
FINISHED = re.compile(r"[.!?][\"”’]?$")
# Placed after a stranger, such a sentence would seem to speak of it.
REFERS_BACK = re.compile(
    r"(and )?(this|that|these|it|so|thus|hence|therefore|consequently|accordingly|as a|for th|because of th|the re)",
    re.IGNORECASE,
)
RUN_ON_SHARE = 0.006
LONGEST_SHOUT = 120


def _moved(document: Document, text: str, move: Callable[[int], int]) -> Document:
    def moved(span: Span) -> Span:
        return Span.of(text, move(span.start), move(span.end), span.label)

    pairs = (Pair(moved(pair.cause), moved(pair.effect), pair.signal and moved(pair.signal)) for pair in document.pairs)
    return replace(document, text=text, spans=()).with_pairs(pairs)


def without(document: Document, pattern: re.Pattern[str]) -> Document:
    gone = {index for match in pattern.finditer(document.text) for index in range(*match.span())}
    offsets = list(accumulate((index not in gone for index in range(len(document.text))), initial=0))
    return _moved(document, pattern.sub("", document.text), offsets.__getitem__)


def recased(document: Document, change: Callable[[str], str]) -> Document:
    text = change(document.text)
    return _moved(document, text, int) if len(text) == len(document.text) else document


def joined(documents: Sequence[Document]) -> Document:
    text = " ".join(document.text for document in documents)
    starts = accumulate((len(document.text) + 1 for document in documents), initial=0)
    parts = (_moved(document, text, start.__add__) for document, start in zip(documents, starts, strict=False))
    return Document(text).with_pairs(pair for part in parts for pair in part.pairs)


def restyled(document: Document, random: Random) -> Document:
    if random.random() < 0.08:
        document = without(document, FINAL_STOP)
    roll = random.random()
    if roll < 0.05 and len(document.text) < LONGEST_SHOUT:
        return recased(document, str.upper)
    return recased(document, str.lower) if roll > 0.88 else document


def one_pass(
    documents: Sequence[Document], random: Random, joined_share: float = 0.16, most_joined: int = 3
) -> Iterator[Document]:
    """Every document once, alone or among others of its source."""
    shuffled = [
        without(document, TOKENISER_SPACE) if " ." in document.text[-4:] and random.random() < 0.5 else document
        for document in random.sample(documents, len(documents))
    ]
    while shuffled:
        roll, group = random.random(), [shuffled.pop()]
        is_run_on = roll < RUN_ON_SHARE
        size = random.randint(3, 8) if is_run_on else random.randint(2, most_joined) if roll < joined_share else 1
        while (
            shuffled
            and len(group) < size
            and (is_run_on or FINISHED.search(group[-1].text))
            and not REFERS_BACK.match(shuffled[-1].text)
        ):
            group.append(shuffled.pop())
        if is_run_on:
            yield recased(joined([without(document, FINAL_STOP) for document in group]), str.lower)
        else:
            yield restyled(joined(group), random)
