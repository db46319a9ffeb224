"""Which phrases say the same thing.

Sentence embeddings alone cannot tell: "the valve was open" is nearer to "the valve was closed" than most
paraphrases are to each other. So the terms of two phrases must match first, and the embeddings then decide.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .encoder import Encoder
from .terms import Term, terms_of

# Least cosines: of phrases with the same terms, of phrases that differ in one word, and of those two words.
SAME_TERMS, ONE_WORD_APART, SYNONYM, WORD_FORM = 0.6, 0.75, 0.85, 0.78
MOST_TERMS_FOR_SYNONYM = 8
MOST_RIVALS = 200  # nodes under one key, the most quoted first; this keeps the work linear

Key = tuple[str, ...]  # stems, with "" in place of a word that may differ


def merge(phrases: Sequence[str], encoder: Encoder) -> list[int]:
    """For each phrase, the index of the phrase that represents it. Earlier phrases represent later ones.

    A phrase is compared with representatives only, so a node cannot drift from its label step by step.
    """
    keys = [dict(_keys(terms_of(phrase), encoder)) if encoder.reads(phrase) else {} for phrase in phrases]
    # A phrase that shares no key cannot merge, so it need not be embedded.
    uses = Counter(key for own in keys for key in own)
    keys = [{key: word for key, word in own.items() if uses[key] > 1} for own in keys]
    texts = [text for phrase, own in zip(phrases, keys, strict=True) if own for text in (phrase, *own.values())]
    vectors = encoder.embed(list(dict.fromkeys(texts)))

    representatives: list[int] = []
    rivals: dict[Key, list[int]] = defaultdict(list)
    for index, (phrase, own) in enumerate(zip(phrases, keys, strict=True)):
        matches = [
            (cosine, -rival)
            for key, word in own.items()
            for rival in rivals[key]
            if not word or _are_synonyms(word, keys[rival][key], vectors)
            if (cosine := vectors[phrase] @ vectors[phrases[rival]]) >= (ONE_WORD_APART if word else SAME_TERMS)
        ]
        representatives.append(-max(matches)[1] if matches else index)
        for key in () if matches else own:
            if len(rivals[key]) < MOST_RIVALS:
                rivals[key].append(index)
    return representatives


def _keys(terms: tuple[Term, ...], encoder: Encoder) -> Iterator[tuple[Key, str]]:
    """What a matching phrase would share with this one, and the word that is then left over."""
    stems = tuple(term.stem for term in terms)
    if stems:
        yield stems, ""
    for index, term in enumerate(terms if len(terms) <= MOST_TERMS_FOR_SYNONYM else ()):
        if term.word and encoder.knows(term.word):
            key = (*stems[:index], "", *stems[index + 1 :])
            yield (tuple(sorted(key)) if len(key) == 2 else key), term.word  # two terms have no order


def _are_synonyms(word: str, other: str, vectors: Mapping[str, np.ndarray]) -> bool:
    return bool(vectors[word] @ vectors[other] >= (WORD_FORM if word[:4] == other[:4] else SYNONYM))
