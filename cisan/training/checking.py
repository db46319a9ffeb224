"""What is in labelled data, and what would go wrong in training on it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

from cisan.corpora.catalogue import CORPORA
from cisan.formats.options import Options
from cisan.formats.reading import read_with
from cisan.model.document import Document, role

from .arguments import ModelArguments
from .building import plan
from .data import open_dataset
from .features import featurise
from .ngrams import words
from .scores import spelt

Files = Mapping[str, Sequence[Document]]


@dataclass
class Findings:
    """Each problem is a line that starts with its file and place. Errors make a score wrong, or stop a run."""

    counts: dict[str, dict[str, Any]] = field(default_factory=dict)
    errors: dict[str, list[str]] = field(default_factory=dict)
    warnings: dict[str, list[str]] = field(default_factory=dict)


def check(sources: Sequence[str], options: Options, arguments: ModelArguments) -> Findings:
    """The first source is the training data, and any others are held out."""
    bad: list[str] = []
    files: dict[str, list[Document]] = {}
    for source in sources:
        if source in CORPORA and not Path(source).exists():
            files |= {f"{source} {split}": rows for split, rows in open_dataset(source, None, options).items()}
        else:
            files[source] = list(read_with(source, options, lambda error: bad.append(str(error))))
    findings = Findings({name: _counts(documents) for name, documents in files.items() if documents})
    duplicates, leaks = _repeats(files)
    findings.errors = {"records that cannot be read": bad, "leaks between splits": leaks}
    findings.warnings = {"duplicates": duplicates}
    train = next(iter(files.values()))
    if any(document.spans for document in train):
        start = plan(train, arguments)
        findings.warnings[f"gold beyond the preset {start.preset}"] = [
            f"{document.place}: {spelt(item)}"
            for documents in files.values()
            for document, item in featurise(documents, start.tokenizer.backend_tokenizer, start.sketch()).unreachable
        ]
    elif not bad:
        bad.append(f"{sources[0]}: no text has labels")
    return findings


def _lengths(texts: Iterator[str]) -> str:
    lengths = [len(words(text)) for text in texts] or [0]
    return f"{min(lengths)} to {max(lengths)}, median {median(lengths):g}"


def _counts(documents: Sequence[Document]) -> dict[str, Any]:
    labels = Counter(role(span.label) for document in documents for span in document.spans)
    return {
        "texts": len(documents),
        "texts without labels": sum(not document.spans for document in documents),
        "pairs": sum(len(document.pairs) for document in documents),
        **{f"{label} spans": count for label, count in sorted(labels.items())},
        "words in a text": _lengths(document.text for document in documents),
        "words in a span": _lengths(span.text for document in documents for span in document.spans),
    }


def _repeats(files: Files) -> tuple[list[str], list[str]]:
    """Texts that stand twice in one source, and in two, whatever their letter case and spacing."""
    first: dict[tuple[str, str | None], tuple[str, Document]] = {}
    duplicates, leaks = [], []
    for name, documents in files.items():
        for document in documents:
            key = "".join(document.text.casefold().split()), document.subject
            earlier_name, earlier = first.setdefault(key, (name, document))
            if earlier_name != name:
                leaks.append(f"{document.place}: also in {earlier.place}")
            elif earlier is not document:
                differs = {span.text for span in earlier.spans} != {span.text for span in document.spans}
                duplicates.append(f"{document.place}: repeats {earlier.place}{', with other labels' * differs}")
    return duplicates, leaks
