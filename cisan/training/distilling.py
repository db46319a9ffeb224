"""Distillation: a teacher labels unlabelled text, and the student learns from that as from gold."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from tqdm import tqdm

from cisan.corpora.splitting import hold_out
from cisan.formats.options import Options
from cisan.formats.reading import read_with
from cisan.model.document import Document
from cisan.model.errors import CisanError
from cisan.model.extractor import Extractor
from cisan.runtime.loading import load

from .data import DEVELOPMENT_SHARE, DataArguments, Splits
from .presets import has_subjects

logger = logging.getLogger("cisan")


def taught(teacher: Extractor, texts: Iterable[Document]) -> list[Document]:
    """A text with a paragraph that the teacher cannot read is logged and left out, as it would pass for a negative."""
    results = tqdm(teacher.stream(texts), "Teaching", unit=" texts", leave=False, disable=None)
    return [document for document in results if not document.unread]


def with_lessons(splits: Splits, data: DataArguments, device: str) -> Splits:
    """The splits with the teacher's labels added to training. Held-out texts stay out of it."""
    if not data.teacher or not data.unlabelled_file:
        return splits
    known = {document.text for document in (*splits.train, *splits.validation, *splits.test)}
    options = Options(data.text_column_name, subject_column=data.subject_column_name)
    texts = [replace(each, spans=(), pairs=()) for each in read_with(data.unlabelled_file, options)]
    teacher = load(data.teacher, device)
    if splits.train and teacher.config.reads_subject != has_subjects(splits.train):
        raise CisanError(f"only one of {data.teacher} and the training data has subjects; give a teacher of its kind")
    lessons = taught(teacher, (each for each in texts if each.text not in known))
    if not any(lesson.spans for lesson in lessons):
        raise CisanError(f"{data.unlabelled_file}: the teacher finds nothing in its new texts; give others")
    logger.info(f"{data.teacher} labelled {len(lessons)} texts")
    if not splits.validation:
        lessons, held = hold_out(lessons, DEVELOPMENT_SHARE, salt="development")
        splits = replace(splits, validation=held)
    return replace(splits, train=[*splits.train, *lessons])
