"""Posts paired with a subject that they do not speak of, so that a model learns to find nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from cisan.model.document import Document
from cisan.model.extractor import Extractor
from cisan.model.subjects import mentioned

CANDIDATES = 20
TOLERATED = 0.05


def strangers(documents: Sequence[Document], share: float, seed: int = 0) -> list[Document]:
    """That share of the texts, each with another text's subject, which it neither mentions nor is labelled for."""
    random = Random(seed)
    own: dict[str, list[str]] = defaultdict(list)
    for document in documents:
        own[document.text] += [document.subject] if document.subject else []
    subjects = [subject for names in own.values() for subject in names]
    found = []
    for document in random.sample(documents, round(share * len(documents))) if subjects else ():
        spoken = " . ".join([document.text, *own[document.text]])
        drawn = (name for name in random.choices(subjects, k=CANDIDATES) if not mentioned(spoken, [name]))
        if subject := next(drawn, None):
            found.append(replace(document, subject=subject, spans=(), pairs=()))
    return found


def stranger_threshold(extractor: Extractor, references: Sequence[Document]) -> float:
    """The score that few strangers reach. Little data leaves a model far too ready to find reasons for them."""
    found = extractor.extract(strangers(references, 1), threshold=0)
    peaks = [max((span.score or 0 for span in document.spans), default=0) for document in found]
    return round(float(np.quantile(peaks or [0], 1 - TOLERATED, method="higher")) + 1e-4, 4)


def stranger_rate(
    extractor: Extractor, references: Sequence[Document], threshold: float | None = None
) -> dict[str, float]:
    """For a subject model, the share of such pairings that get a span."""
    pairings = strangers(references, 1) if extractor.config.reads_subject else []
    alarms = [bool(document.spans) for document in extractor.extract(pairings, threshold)]
    return {"stranger_rate": sum(alarms) / len(alarms)} if alarms else {}
