"""Which subjects a text speaks of, and the windows in which a model reads it for one of them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from .document import WORD_CHARACTER, Document
from .errors import CisanError, located
from .windows import Paragraph, Window, Windower

if TYPE_CHECKING:
    from .configuration_cisan import CisanConfig

HASHTAG = re.compile(r"#[^\s#]+")
HASHTAG_RUN = re.compile(rf"(?:{HASHTAG.pattern}\s*){{4,}}")
HASHTAGS_READ = 2
# A shorter name lies inside too many hashtags by chance, as "mac" does in #stomach.
SHORTEST_INSIDE_TAG = 4


def _fold(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold()


@lru_cache(maxsize=10_000)
def _mention(subject: str) -> re.Pattern[str]:
    letters = re.findall(r"[^\W_]", _fold(subject)) or list(subject.strip())
    name, letter = r"[\W_]{0,3}".join(map(re.escape, letters)), WORD_CHARACTER.pattern
    inside_tag = rf"|[#@]\w{{0,40}}?{name}" if len(letters) >= SHORTEST_INSIDE_TAG else ""
    opens, closes = (WORD_CHARACTER.match(letters[at]) for at in (0, -1))
    return re.compile(f"{f'(?<!{letter})' if opens else ''}{name}{f's?(?!{letter})' if closes else ''}{inside_tag}")


def mentioned(text: str, subjects: Sequence[str]) -> list[str]:
    """Those that stand in the text as words or inside a hashtag or handle, whatever their case, spaces and accents."""
    folded = _fold(text)
    return [subject for subject in subjects if _mention(subject).search(folded)]


def distinct(subjects: Sequence[str]) -> list[str]:
    """The first spelling of each."""
    spellings: dict[str, str] = {}
    for subject in subjects:
        spellings.setdefault("".join(_fold(subject).split()), subject)
    return list(spellings.values())


def has_subject(document: Document) -> bool:
    return bool(document.subject and document.subject.strip())


def need_subject(document: Document) -> None:
    if document.text.strip() and not has_subject(document):
        place = document.place and f"{document.place}: "
        raise CisanError(
            f"{place}this model reads a text for a subject, and this one has none; "
            'give each text one, by --subject, --subject-column, subject= or a "subject" in its record'
        )


def for_subjects(document: Document, subjects: Sequence[str]) -> list[Document]:
    """The readings of a document. Of several subjects, it is read for those that it mentions, if any."""
    if not subjects:
        need_subject(document)
        return [document]
    chosen: Sequence[str | None] = subjects if len(subjects) == 1 else mentioned(document.text, distinct(subjects))
    return [replace(document, subject=subject) for subject in chosen or [None]]


def crowded_hashtags(text: str, subject: str) -> Iterator[tuple[int, int]]:
    """The tail of each long run of hashtags, less the first one that names the subject."""
    for run in HASHTAG_RUN.finditer(text):
        tags = list(HASHTAG.finditer(text, *run.span()))
        naming = next((tag for tag in tags if mentioned(tag[0], [subject])), None)
        yield from (tag.span() for tag in tags[HASHTAGS_READ:] if tag is not naming)


def windows_of(
    document: Document, paragraphs: Sequence[Paragraph], windower: Windower, config: "CisanConfig"
) -> list[Window]:
    """A subject model reads a post whole, since it may name the subject in one paragraph and the reason in another."""
    if not config.reads_subject:
        return [window for paragraph in paragraphs for window in windower.windows(paragraph)]
    if not paragraphs or not has_subject(document):
        return []
    subject = " ".join(str(document.subject).split())
    post = _joined(paragraphs, list(crowded_hashtags(document.text, subject)) if config.thins_hashtags else [])
    if config.absence_mark and not mentioned(document.text, [subject]):
        subject = f"{config.absence_mark} {subject}"
    prompts = {label: question.replace("{subject}", subject) for label, question in config.questions.items()}
    with located(document.place or "the text"):
        return [
            replace(window, asks=label)
            for label, prompt in (prompts or {"": subject}).items()
            for window in windower.windows(post, prompt)
        ]


def _joined(paragraphs: Sequence[Paragraph], skipped: Sequence[tuple[int, int]]) -> Paragraph:
    offsets = np.concatenate([paragraph.offsets for paragraph in paragraphs])
    ids = np.concatenate([paragraph.ids for paragraph in paragraphs])
    sentence_of = np.concatenate([np.isin(range(len(each.ids)), each.sentences) for each in paragraphs]).cumsum()
    is_kept = np.searchsorted(np.ravel(skipped), offsets[:, 1] - 1, side="right") % 2 == 0
    is_kept[0] = True
    sentences = np.flatnonzero(np.diff(sentence_of[is_kept], prepend=0)).tolist()
    return Paragraph(paragraphs[0].start, paragraphs[-1].end, ids[is_kept].tolist(), offsets[is_kept], sentences)
