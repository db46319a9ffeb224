"""Which phrases say the same thing.

Sentence embeddings alone cannot tell: "the valve was open" is nearer to "the valve was closed" than most
paraphrases are to each other. So the terms of two phrases must match first, and the embeddings then decide.
Matching terms are looked up, not searched for, which keeps the work linear.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from .encoder import Encoder
from .terms import Term, differ_in_voice, ordered, stem, terms_of

# Least cosines: of phrases with the same terms, of phrases that differ in one word, and of those two words.
SAME_TERMS, ONE_WORD_APART, SYNONYM, WORD_FORM = 0.6, 0.75, 0.85, 0.78
WORDS_AT_ONCE = 1024

Terms = tuple[Term, ...]


def merge(phrases: Sequence[str], encoder: Encoder) -> list[int]:
    """For each phrase, the index of the phrase that represents it. Earlier phrases represent later ones.

    A phrase is compared with representatives only, so a node cannot drift from its label step by step.
    """
    terms = [terms_of(phrase) if encoder.reads(phrase) else () for phrase in phrases]
    synonyms = _synonyms(sorted({term.word for own in terms for term in own if encoder.knows(term.word)}), encoder)
    uses = Counter(filter(None, terms))
    swaps = [[(other, word) for other, word in _swaps(own, synonyms) if other in uses] for own in terms]
    # A phrase whose terms match no other's cannot merge, so it need not be embedded.
    wanted = {other for own in swaps for other, _ in own} | {own for own, count in uses.items() if count > 1}
    vectors = encoder.embed([phrase for at, phrase in enumerate(phrases) if swaps[at] or terms[at] in wanted])

    representatives: list[int] = []
    nodes: dict[Terms, list[int]] = defaultdict(list)
    for index, phrase in enumerate(phrases):
        rivals = [(rival, SAME_TERMS) for rival in nodes[terms[index]]] + [
            (rival, ONE_WORD_APART)
            for other, word in swaps[index]
            for rival in nodes[other]
            if any(term.word == word for term in terms[rival])
        ]
        cosines = {
            rival: cosine
            for rival, least in rivals
            if (cosine := float(vectors[phrase] @ vectors[phrases[rival]])) >= least
            and not differ_in_voice(phrase, phrases[rival])
        }
        representatives.append(max(cosines, key=cosines.__getitem__, default=index))
        if terms[index] and not cosines:
            nodes[terms[index]].append(index)
    return representatives


def _synonyms(words: Sequence[str], encoder: Encoder) -> dict[str, list[str]]:
    """Every word is compared with every other, but the encoder's vocabulary bounds their number."""
    vectors = encoder.embed(words)
    matrix = np.array([vectors[word] for word in words])  # (words, width)
    synonyms = defaultdict(list)
    for start in range(0, len(words), WORDS_AT_ONCE):
        cosines = matrix[start : start + WORDS_AT_ONCE] @ matrix.T  # (at once, words)
        for row, column in np.argwhere(cosines >= WORD_FORM):
            word, other = words[start + row], words[column]
            if stem(word) != stem(other) and (word[:4] == other[:4] or cosines[row, column] >= SYNONYM):
                synonyms[word].append(other)
    return synonyms


def _swaps(terms: Terms, synonyms: Mapping[str, list[str]]) -> Iterator[tuple[Terms, str]]:
    """These terms with one word replaced, and the word that replaces it."""
    for index, term in enumerate(terms):
        for word in synonyms.get(term.word, ()):
            yield ordered([*terms[:index], Term(stem(word)), *terms[index + 1 :]]), word
