"""Documents in, documents with spans and pairs out, over any engine that scores windows."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from tokenizers import Tokenizer

from .decoding import Scores, decode_pairs, decode_spans, pair_by_position, same_link
from .document import CAUSE, EFFECT, Document, Pair, Span, role
from .errors import CisanError
from .language import foreign_language, is_illegible, languages
from .subjects import for_subjects, mentioned, windows_of
from .tags import tag_scheme
from .windows import Window, Windower

if TYPE_CHECKING:
    from .configuration_cisan import CisanConfig

Engine = Callable[[Sequence[tuple[int, ...]]], list[Scores]]
Subjects = str | Sequence[str] | None

# Documents are read ahead until they hold this many characters, so that batches fill with windows of like length.
READ_AHEAD = 50_000

logger = logging.getLogger("cisan")


class Extractor:
    """Finds causes and effects. `cisan.load` makes one."""

    def __init__(self, config: "CisanConfig", tokenizer: Tokenizer, engine: Engine) -> None:
        self.config, self.engine, self.checks_language = config, engine, True
        self.windower = Windower(tokenizer, config.window_length, config.reach, config.fills_windows)
        self.labels = tag_scheme(config.tags).labels
        spelling = {role(label): label for label in self.labels}
        self.sides = [spelling[side] for side in (CAUSE, EFFECT) if side in spelling]
        # A pair head that was fine-tuned past its labels has nothing to say.
        self.finds_links = bool(config.pair_size) and len(self.sides) == 2
        self.threshold = (0.5 if self.finds_links else 0.0) if config.threshold is None else config.threshold

    def __call__(self, text: str | Document, threshold: float | None = None, subject: str | None = None) -> Document:
        """Read one text. It is an error if none of it is in a language that the model reads."""
        if not isinstance(subject, str | None):
            raise CisanError("a call takes one subject, as a string; use stream for several")
        [document] = self.extract(list(self._readings([text], subject)), threshold)
        if is_wholly_unread(document):
            raise CisanError(self._explain(document))
        return self._warned(document)

    def stream(
        self, texts: Iterable[str | Document], threshold: float | None = None, subject: Subjects = None
    ) -> Iterator[Document]:
        """Yield one document for each input, in order. What the model cannot read is logged, and kept in `unread`.

        Given several subjects, yield one for each that an input mentions or, if it mentions none, one without any.
        """
        if isinstance(texts, str):
            raise CisanError("stream takes several texts; call the extractor itself for one")
        for documents in read_ahead(self._readings(texts, subject)):
            yield from map(self._warned, self.extract(documents, threshold))

    def _readings(self, texts: Iterable[str | Document], subject: Subjects) -> Iterator[Document]:
        subjects = list(dict.fromkeys([subject] if isinstance(subject, str) else subject or ()))
        if subjects and not self.config.reads_subject:
            raise CisanError("this model takes no subject; leave it out, or use a model trained on data with subjects")
        if not all(isinstance(name, str) and name.strip() for name in subjects):
            raise CisanError("a subject is blank, or no string; give a name")
        for document in map(_as_document, texts):
            yield from for_subjects(document, subjects) if self.config.reads_subject else [document]

    def extract(self, documents: Sequence[Document], threshold: float | None) -> Iterator[Document]:
        """One batch, with no checks on subjects and no messages."""
        threshold = self.threshold if threshold is None else threshold
        if not 0 <= threshold <= 1:
            raise CisanError(f"the threshold is {threshold}; give a score between 0 and 1")
        cuts = [self.cut(document) for document in documents]
        distinct = list(dict.fromkeys(window.ids for windows, _ in cuts for window in windows))
        scores = dict(zip(distinct, self.engine(distinct), strict=True))
        for document, (windows, unread) in zip(documents, cuts, strict=True):
            spans, pairs, lowest = [], [], threshold
            if self.config.reads_subject and windows and not mentioned(document.text, [str(document.subject)]):
                lowest = max(threshold, self.config.stranger_threshold)
            for _, group in groupby(windows, key=lambda window: window.asks):
                found = _join(self._decode(document.text, window, scores[window.ids], lowest) for window in group)
                spans += found[0]
                pairs += found[1]
            yield replace(document, spans=tuple(spans), unread=tuple(unread)).with_pairs(pairs)

    def cut(self, document: Document) -> tuple[list[Window], list[Span]]:
        """The windows of the paragraphs that the model can read, and the other paragraphs."""
        text, readable, unread = document.text, [], []
        for paragraph in self.windower.paragraphs(text):
            if self.checks_language and (language := self._unreadable_language(text[paragraph.start : paragraph.end])):
                unread.append(Span.of(text, paragraph.start, paragraph.end, language))
            else:
                readable.append(paragraph)
        return windows_of(document, readable, self.windower, self.config), unread

    def _unreadable_language(self, paragraph: str) -> str | None:
        tokenizer, known = self.windower.tokenizer, self.config.languages
        if is_illegible(paragraph, tokenizer):
            return next(iter(languages(paragraph)), "another script")
        return foreign_language(paragraph, known, tokenizer) if known else None

    def _decode(self, text: str, window: Window, scores: Scores, threshold: float) -> tuple[list[Span], list[Pair]]:
        spans = [span for span in decode_spans(text, window, scores.spans, self.labels) if _passes(span, threshold)]
        if self.finds_links:
            spans = [span for span in spans if span.label not in self.sides]
            pairs = decode_pairs(text, window, scores.pairs, self.sides, self.config.calibration)
        elif self.config.reads_subject:
            spans, pairs = [replace(span, label=window.asks or span.label) for span in spans], []
        else:
            pairs = pair_by_position(spans, window.sentences)
        return (
            [span for span in spans if span.end - 1 in window.owned],
            [pair for pair in pairs if pair.end - 1 in window.owned and _passes(pair, threshold)],
        )

    def _explain(self, document: Document) -> str:
        found = " and ".join(dict.fromkeys(span.label for span in document.unread))
        known = f"reads only {' and '.join(self.config.languages)}" if self.config.languages else "cannot read it"
        what = "the text is" if is_wholly_unread(document) else f"{len(document.unread)} paragraph(s) left unread are"
        place = document.place and f"{document.place}: "
        return f"{place}{what} in {found}, and this model {known}; translate it, or train a model for that language"

    def _warned(self, document: Document) -> Document:
        if document.unread:
            logger.warning(self._explain(document))
        return document


def read_ahead(documents: Iterable[Document]) -> Iterator[list[Document]]:
    pending: list[Document] = []
    size = 0
    for document in documents:
        pending.append(document)
        size += len(document.text) + 1
        if size >= READ_AHEAD:
            yield pending
            pending, size = [], 0
    if pending:
        yield pending


def is_wholly_unread(document: Document) -> bool:
    def letters(text: str) -> int:
        return sum(map(str.isalpha, text))

    return bool(document.unread) and sum(letters(span.text) for span in document.unread) == letters(document.text)


def _as_document(text: str | Document) -> Document:
    if not isinstance(text, str | Document):
        raise CisanError(f"expected a string or a Document, not {type(text).__name__}")
    return Document(text) if isinstance(text, str) else text


def _passes(found: Span | Pair, threshold: float) -> bool:
    return (found.score or 0) >= threshold


def _join(windows: Iterable[tuple[list[Span], list[Pair]]]) -> tuple[list[Span], list[Pair]]:
    """The findings of all windows, in reading order. Where two windows both claim one, the earlier stands."""
    spans: list[Span] = []
    pairs: list[Pair] = []
    previous: list[Pair] = []
    for new_spans, new_pairs in windows:
        spans += [span for span in new_spans if not spans or span.start >= spans[-1].end]
        previous = [pair for pair in new_pairs if not any(same_link(pair, seen) for seen in previous)]
        pairs += previous
    return spans, sorted(pairs, key=lambda pair: (pair.start, pair.end, pair.cause.start, pair.effect.start))
