"""Whether a model can read a text."""

import re
from collections.abc import Collection, Sequence

import numpy as np
from tokenizers import Tokenizer

from .document import CJK
from .errors import require

MOSTLY = 0.5
CJK_CHARACTER = re.compile(f"[{CJK}]")
# Greek to Sinhala: alphabets in which a tokenizer that knows the language has pieces of several letters.
ALPHABETS = range(0x370, 0xE00)
# No language has such runs of accented letters, but another alphabet that was read as Windows-1252 does.
MISDECODED = re.compile("[À-ÿ]{4,}")
# The detector takes English headings, scientific names and slang for these.
ENGLISH_LOOKALIKES = re.compile(r"LATIN|SCOTS.*|INTERLING.*|X_.*|VOLAPUK|SANSKRIT|KHASI|MANX|SESELWA")
# It also errs on a few words, so there the tokenizer must agree, by breaking them up.
FEWEST_WORDS, ENOUGH_WORDS, FOREIGN_TOKENS_PER_WORD = 6, 20, 1.3
FEWEST_WORDS_OF = dict.fromkeys(("Dutch", "English", "French", "German", "Italian", "Portuguese", "Spanish"), 3)


def languages(text: str) -> list[str]:
    """The languages that are plainly in the text, the main one first. Empty where the text is too short to tell."""
    printable = text[:5000]
    if not printable.isprintable():
        printable = "".join(character if character.isprintable() else " " for character in printable)
    is_reliable, _, found = require("pycld2", "pycld2").detect(printable, isPlainText=True)
    names = [name for name, code, percent, _ in found if code != "un" and percent >= 10]
    if not is_reliable or any(map(ENGLISH_LOOKALIKES.fullmatch, names)):
        return []
    return [name.removesuffix("T").title() if name == "ChineseT" else name.title() for name in names]


def foreign_language(text: str, known: Collection[str], tokenizer: Tokenizer) -> str | None:
    found = languages(text)
    # An English vocabulary may hold the commonest of these characters, and so seem to read them.
    if not {"Chinese", "Japanese"} & set(known) and len(CJK_CHARACTER.findall(text)) > MOSTLY * len(text):
        return next(iter(found), "another script")
    if not found or set(found).intersection(known):
        return None
    words = re.findall(r"[^\W\d_]+", text[:5000].lower())
    tokens = tokenizer.encode(" ".join(words), add_special_tokens=False)
    if len(words) < FEWEST_WORDS_OF.get(found[0], FEWEST_WORDS):
        return None
    is_broken_up = len(tokens) > FOREIGN_TOKENS_PER_WORD * len(words) + 1
    return found[0] if is_broken_up or len(words) >= ENOUGH_WORDS else None


def is_illegible(text: str, tokenizer: Tokenizer) -> bool:
    """Whether most letters are in a script that the tokenizer turns into unknowns, bytes or single letters."""
    text = text[:5000].encode(errors="replace").decode()
    if text.isascii():
        return False
    if sum(map(len, MISDECODED.findall(text))) > MOSTLY * sum(map(str.isalpha, text)):
        return True
    encoding = tokenizer.encode(text, add_special_tokens=False)
    unknown = getattr(tokenizer.model, "unk_token", None) or "<unk>"
    cover, lost = np.zeros(len(text), dtype=int), np.zeros(len(text), dtype=bool)
    for token, (start, end) in zip(encoding.tokens, encoding.offsets, strict=True):
        cover[start:end] += token != "▁"
        lost[start:end] |= token == unknown or (end - start == 1 and ord(text[start]) in ALPHABETS)
    letters: Sequence[int] = [index for index, character in enumerate(text) if character.isalpha()]
    misread = sum(not text[index].isascii() and (lost[index] or cover[index] > 1) for index in letters)
    return bool(misread > MOSTLY * len(letters))
