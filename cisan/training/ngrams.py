"""The statistics of a training split, and the n-grams that mark each label."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean, mode
from typing import NamedTuple

from cisan.model.document import WORD, Document, Span, role

LONGEST_NGRAM = 4
CONTEXT_WORDS, CONTEXT_CHARACTERS = 16, 400

Ngram = tuple[str, ...]


class Occurrence(NamedTuple):
    """An n-gram among its neighbours. One that is shorter than n starts before them."""

    words: Sequence[str]
    start: int

    @classmethod
    def alone(cls, ngram: Ngram, size: int) -> "Occurrence":
        return cls(ngram, -((size - len(ngram)) // 2))


def words(text: str) -> list[str]:
    return WORD.findall(text)


def statistics(documents: Sequence[Document]) -> dict[str, float]:
    """Lengths and distances are in words, or characters for Chinese."""
    lengths = [len(words(span.text)) for document in documents for span in document.spans]
    gaps = [
        len(words(document.text[min(pair.cause.end, pair.effect.end) : max(pair.cause.start, pair.effect.start)]))
        for document in documents
        for pair in document.pairs
    ]
    return {
        "texts": len(documents),
        "mean text length": fmean(len(words(document.text)) for document in documents),
        **({"mean distance between cause and effect": fmean(gaps)} if gaps else {}),
        "commonest event length": mode(lengths),
        "mean event length": fmean(lengths),
    }


def choose_ngram_size(documents: Sequence[Document]) -> int:
    return max(1, min(int(statistics(documents)["commonest event length"]), LONGEST_NGRAM))


def ngrams_of(text: str, span: Span, size: int) -> Iterator[tuple[Ngram, Occurrence]]:
    """Those inside the span or, if it is shorter than they are, those that hold it."""
    before = words(text[max(span.start - CONTEXT_CHARACTERS, 0) : span.start])
    inside = words(span.text)
    tokens = before + inside + words(text[span.end : span.end + CONTEXT_CHARACTERS])
    if len(tokens) < size:
        yield tuple(tokens), Occurrence.alone(tuple(tokens), size)
    first, last = sorted((len(before), len(before) + len(inside) - size))
    for start in range(max(first, 0), min(last, len(tokens) - size) + 1):
        left = max(start - CONTEXT_WORDS, 0)
        yield tuple(tokens[start : start + size]), Occurrence(tokens[left : start + size + CONTEXT_WORDS], start - left)


def rank_ngrams(documents: Sequence[Document], size: int, smoothing: float) -> dict[str, list[tuple[Ngram, float]]]:
    """For each label, its n-grams by r = ((c + b) / C) / ((e + b) / E), the highest first.

    c counts the texts with the n-gram under this label and e those with it under another; C and E are their totals.
    """
    counts: dict[str, Counter[Ngram]] = defaultdict(Counter)
    for document in documents:
        seen = dict.fromkeys(
            (role(span.label), ngram) for span in document.spans for ngram, _ in ngrams_of(document.text, span, size)
        )
        for label, ngram in seen:
            counts[label][ngram] += 1
    everywhere: Counter[Ngram] = sum(counts.values(), Counter())
    rankings = {}
    for label, own in counts.items():
        rest = everywhere - own
        scale = max(rest.total(), 1) / own.total()
        ratios = ((ngram, scale * (count + smoothing) / (rest[ngram] + smoothing)) for ngram, count in own.items())
        rankings[label] = sorted(ratios, key=lambda item: -item[1])
    return rankings
