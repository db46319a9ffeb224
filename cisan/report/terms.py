"""What a phrase says, apart from its grammar."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

import snowballstemmer

from . import lexicon


def _meanings(table: str) -> dict[str, str]:
    """From each wording to its line's first word, in capitals so that it equals no stem."""
    lines = map(str.split, re.split(r"\n(?=\S)", table.strip()))
    return {wording.replace("_", " "): line[0].upper() for line in lines for wording in line}


FILLERS, PRONOUNS, DISTINCT = (set(words.split()) for words in (lexicon.FILLERS, lexicon.PRONOUNS, lexicon.DISTINCT))
MEANINGS = _meanings(lexicon.SYNONYMS + lexicon.EVENTS)
EVENTS = set(_meanings(lexicon.EVENTS).values())
IDIOMS = "|".join(wording for wording in MEANINGS if " " in wording)
# An idiom, a number with its sign, a contraction, a word, or a symbol such as % or an emoji.
TOKEN = re.compile(
    rf"""\b(?:{IDIOMS})\b|(?:(?<!\w)-)?\.?\d+(?:[.,:]\d+)*|\w+(?=n't\b)|n't\b|'(?:s|ve|re|m)\b|\w+"""
    r"""|[^\s.,;:!'"“”‘()\[\]\-–—]""",
    re.IGNORECASE,
)
PAST = re.compile(r"\b(\w+)(?:n['’]t| not| \w+ly)? (?=(\w+ed|paid|hit|told|sent|sold)\b)")
PASSIVE = {"is", "are", "was", "were", "be", "been", "being", "got"}
CONTRACTED = {"ca": "can", "wo": "will"}
stem = lru_cache(maxsize=2**16)(snowballstemmer.stemmer("english").stemWord)


@dataclass(frozen=True, order=True, slots=True)
class Term:
    stem: str
    word: str = field(default="", compare=False)  # only where a synonym may stand in for it


def is_pronoun(phrase: str) -> bool:
    return phrase[:1].lower() + phrase[1:] in PRONOUNS  # "It", but not "IT"


def differ_in_voice(phrase: str, other: str) -> bool:
    """Whether one says "the firm sued" and the other "the firm was sued", which have the same terms."""
    first, second = (
        {verb: before in PASSIVE for before, verb in PAST.findall(text.lower()) if before not in ("a", "an", "the")}
        for text in (phrase, other)
    )
    return any(first[verb] != second[verb] for verb in first.keys() & second.keys() if verb not in MEANINGS)


def terms_of(phrase: str) -> tuple[Term, ...]:
    """The words that carry meaning, in an order that "oil prices rose" and "a rise in the price of oil" share."""
    words = TOKEN.findall(phrase.replace("’", "'"))
    terms: list[Term] = []
    head = 0  # where the next term goes
    for index, word in enumerate(words):
        lower = CONTRACTED.get(word.lower(), word.lower())
        # "Pump A" and "the heater was on" need words that are fillers elsewhere.
        is_needed = index > 0 and (word == "A" or (lower in ("a", "in", "on") and index == len(words) - 1))
        if lower == "of" and len(terms) <= 2:
            head = 0
        elif is_needed or lower not in FILLERS:
            terms.insert(head, _term(word, lower))
            head += 1
    return ordered(terms)


def _term(word: str, lower: str) -> Term:
    if meaning := MEANINGS.get(lower) or MEANINGS.get(lower.removesuffix("s")):
        return Term(meaning)
    is_common_word = word.isalpha() and word.islower() and len(word) > 2  # not a name, a number or a code
    is_fixed = not is_common_word or lower in DISTINCT or lower.endswith("less")
    return Term(stem(lower), "" if is_fixed else word)


def ordered(terms: list[Term]) -> tuple[Term, ...]:
    """Order says who did what to whom, and which thing rose and which fell, so it is kept wherever it could."""
    if len(terms) == 2:
        return tuple(sorted(terms))
    events = [term for term in terms if term.stem in EVENTS]
    return (*(term for term in terms if term not in events), *events) if len(events) == 1 else tuple(terms)
