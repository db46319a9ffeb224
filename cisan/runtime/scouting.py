"""Most sentences hold no causality. A small model reads them all, and the large one only those that it suspects."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cisan.model.document import Document, Pair, Span
from cisan.model.extractor import Extractor
from cisan.model.sentences import Sentences


class Scouted(Extractor):
    """For models with the pair head, and no other spans."""

    def __init__(self, reader: Extractor, scout: Extractor) -> None:
        vars(self).update(vars(reader))
        self.reader, self.scout = reader, scout
        reader.checks_language = False  # the scout does, and on whole paragraphs

    def extract(self, documents: Sequence[Document], threshold: float | None) -> Iterator[Document]:
        scouted = list(self.scout.extract(documents, threshold=0))  # its faintest candidate is enough
        passages = [_passages(document) for document in scouted]
        # On one line, a passage is one paragraph, as it was in its text.
        excerpts = [
            Document(re.sub(r"\s", " ", document.text[start:end]))
            for document, ranges in zip(scouted, passages, strict=True)
            for start, end in ranges
        ]
        results = iter(list(self.reader.extract(excerpts, self.threshold if threshold is None else threshold)))
        for document, ranges in zip(scouted, passages, strict=True):
            pairs = [_placed(pair, document.text, start) for start, _ in ranges for pair in next(results).pairs]
            yield replace(document, spans=()).with_pairs(pairs)


def _passages(document: Document) -> list[tuple[int, int]]:
    """The ranges of the sentences that hold a pair, joined where they overlap."""
    if not document.pairs:
        return []
    sentences = Sentences(document.text)
    passages: list[tuple[int, int]] = []
    for start, end in sorted(sentences.around(pair.start, pair.end) for pair in document.pairs):
        if passages and start < passages[-1][1]:
            start, end = passages[-1][0], max(passages.pop()[1], end)
        passages.append((start, end))
    return passages


def _placed(pair: Pair, text: str, shift: int) -> Pair:
    def placed(span: Span) -> Span:
        return Span.of(text, span.start + shift, span.end + shift, span.label, span.score)

    return Pair(placed(pair.cause), placed(pair.effect), pair.signal and placed(pair.signal), pair.score)
