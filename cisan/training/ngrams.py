"""The statistics of a training split, and the n-grams that mark each label."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean, mode

from cisan.model.document import WORD, Document, role

LONGEST_NGRAM = 4

Ngram = tuple[str, ...]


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


def rank_ngrams(documents: Sequence[Document], size: int, smoothing: float) -> dict[str, list[tuple[Ngram, float]]]:
    """For each label, its n-grams by r = ((c + b) / C) / ((e + b) / E), the highest first.

    c counts the texts with the n-gram under this label and e those with it under another; C and E are their totals.
    """
    counts: dict[str, Counter[Ngram]] = defaultdict(Counter)
    for document in documents:
        seen = dict.fromkeys(
            (role(span.label), tuple(tokens[start : start + size]))
            for span in document.spans
            for tokens in [words(span.text)]
            for start in range(len(tokens) - size + 1)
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
