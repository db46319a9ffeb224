"""Labelled documents, from a corpus's name, a dataset or files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets

from cisan.corpora.builder import load_corpus
from cisan.corpora.catalogue import CORPORA
from cisan.corpora.splitting import hold_out
from cisan.formats.reading import read
from cisan.formats.records import Columns, to_document
from cisan.model.document import Document
from cisan.model.errors import CisanError, located

DEVELOPMENT_SHARE = 0.1


def flag(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class DataArguments:
    dataset_name: str | None = flag(None, f"One of {', '.join(CORPORA)}, or a dataset that `load_dataset` opens.")
    dataset_config_name: str | None = flag(None, "The configuration of such a dataset.")
    train_file: str | None = flag(None, "Records, tokens with tags, CoNLL, doccano or brat; a file or a folder.")
    validation_file: str | None = flag(
        None, "Chooses the epoch and the threshold. Default: a tenth of the training data."
    )
    test_file: str | None = flag(None, "Scored once, at the end.")
    text_column_name: str | None = flag(None, "Default: text, or tokens.")
    label_column_name: str | None = flag(None, "The column of tags. Default: ner_tags.")
    max_train_samples: int | None = flag(None, "Train on only this many texts.")
    max_eval_samples: int | None = flag(None, "Evaluate on only this many texts.")
    max_predict_samples: int | None = flag(None, "Predict only this many texts.")


@dataclass(frozen=True)
class Splits:
    train: Sequence[Document]
    validation: Sequence[Document]
    test: Sequence[Document] = ()


def load_splits(arguments: DataArguments) -> Splits:
    """A file takes the place of the dataset's split of the same name."""
    columns = Columns(text=arguments.text_column_name, labels=arguments.label_column_name)
    found = {}
    if arguments.dataset_name:
        for name, split in _open_dataset(arguments.dataset_name, arguments.dataset_config_name).items():
            with located(f"{arguments.dataset_name}, split {name}"):
                found["validation" if name in ("dev", "valid") else name] = list(_documents(split, columns))
    for name in "train", "validation", "test":
        if path := getattr(arguments, f"{name}_file"):
            found[name] = read_labelled(path, columns)
    if not found:
        raise CisanError("there is no data; give --dataset_name or --train_file")
    train, validation = found.get("train", []), found.get("validation")
    if train and not any(document.spans for document in train):
        raise CisanError(
            f'{arguments.train_file or arguments.dataset_name}: no text has labels; add "spans" or "pairs"'
        )
    if validation is None:
        train, validation = hold_out(train, DEVELOPMENT_SHARE, salt="development")
    return Splits(
        train[: arguments.max_train_samples],
        validation[: arguments.max_eval_samples],
        found.get("test", [])[: arguments.max_predict_samples],
    )


def load_references(source: str, split: str, columns: Columns) -> Sequence[Document]:
    """What to score on: a file, a folder, or a split of a corpus."""
    if source in CORPORA and not Path(source).exists():
        return getattr(load_splits(DataArguments(dataset_name=source)), split)
    references = read_labelled(source, columns)
    if not any(reference.spans for reference in references):
        raise CisanError(f'{source}: no text has labels to score against; add "spans" or "pairs"')
    return references


def read_labelled(path: str, columns: Columns) -> list[Document]:
    if Path(path).suffix.lower() == ".parquet":
        with located(path):
            return list(_documents(_open_dataset("parquet", data_files=path)["train"], columns))
    return list(read(path, labelled=True, text_column=columns.text, id_column=columns.id, label_column=columns.labels))


def _open_dataset(name: str, configuration: str | None = None, **options: Any) -> datasets.DatasetDict:
    if name in CORPORA:
        return load_corpus(name)
    try:
        return datasets.load_dataset(name, configuration, **options)
    except Exception as error:  # the Hub's client, the file system and each format have errors of their own
        remedy = "check the file" if options else f"choose one of {', '.join(CORPORA)}, or give --train_file"
        raise CisanError(f"the dataset {name!r} cannot be opened ({type(error).__name__}); {remedy}") from None


def _documents(split: datasets.Dataset, columns: Columns) -> Iterator[Document]:
    tag_names = {
        column: feature.feature.names
        for column, feature in split.features.items()
        if isinstance(getattr(feature, "feature", None), datasets.ClassLabel)
    }
    for number, row in enumerate(split, 1):
        named = {column: [names[tag] for tag in row[column]] for column, names in tag_names.items()}
        with located(f"row {number}"):
            yield to_document(row | named, columns, labelled=True)
