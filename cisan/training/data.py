"""Labelled documents, from a corpus's name, a dataset or files."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import datasets
from pyarrow import parquet

from cisan.corpora.builder import load_corpus
from cisan.corpora.catalogue import CORPORA
from cisan.corpora.splitting import hold_out_labels
from cisan.formats.options import Options, parse_label_map
from cisan.formats.parsing import parse
from cisan.formats.reading import documents_or_raise, named, read_with
from cisan.model.document import Document
from cisan.model.errors import CisanError

DEVELOPMENT_SHARE = 0.1


def flag(default: Any, help: str, **options: Any) -> Any:
    return field(default=default, metadata={"help": help, **options})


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
    subject_column_name: str | None = flag(None, "Default: subject.")
    ignore_subjects: bool = flag(False, "Train a model that takes no subject, though the data has some.")
    label_map: str | None = flag(None, "Other names for labels, as in Reason=cause,Outcome=effect.")
    teacher: str | None = flag(None, "A model to distil: it labels --unlabelled_file, which joins the training data.")
    unlabelled_file: str | None = flag(None, "Texts for the teacher: any file or folder that cisan extract reads.")
    max_train_samples: int | None = flag(None, "Train on only this many texts.")
    max_eval_samples: int | None = flag(None, "Evaluate on only this many texts.")
    max_predict_samples: int | None = flag(None, "Predict only this many texts.")

    def __post_init__(self) -> None:
        if bool(self.teacher) != bool(self.unlabelled_file):
            raise CisanError("--teacher and --unlabelled_file go together; give both or neither")


@dataclass(frozen=True)
class Splits:
    train: Sequence[Document]
    validation: Sequence[Document]
    test: Sequence[Document] = ()


def load_splits(arguments: DataArguments) -> Splits:
    """A file takes the place of the dataset's split of the same name."""
    label_map = parse_label_map(arguments.label_map)
    options = Options(
        arguments.text_column_name, None, arguments.label_column_name, label_map, True, arguments.subject_column_name
    )
    found = (
        open_dataset(arguments.dataset_name, arguments.dataset_config_name, options) if arguments.dataset_name else {}
    )
    for name in "train", "validation", "test":
        if path := getattr(arguments, f"{name}_file"):
            found[name] = list(read_with(path, options))
    if not found and not arguments.teacher:
        raise CisanError("there is no data; give --dataset_name or --train_file")
    if arguments.ignore_subjects:
        found = {name: [replace(each, subject=None) for each in documents] for name, documents in found.items()}
    train, validation = found.get("train", []), found.get("validation")
    if train and not any(document.spans for document in train):
        raise CisanError(
            f'{arguments.train_file or arguments.dataset_name}: no text has labels; add "spans" or "pairs"'
        )
    if validation is None:
        train, validation = hold_out_labels(train, DEVELOPMENT_SHARE, salt="development")
    return Splits(
        train[: arguments.max_train_samples],
        validation[: arguments.max_eval_samples],
        found.get("test", [])[: arguments.max_predict_samples],
    )


def load_references(source: str, split: str, options: Options) -> Sequence[Document]:
    """What to score on: a file, a folder, or a split of a corpus."""
    if source in CORPORA and not Path(source).exists():
        return getattr(load_splits(DataArguments(dataset_name=source)), split)
    references = list(read_with(source, options))
    if not any(reference.spans for reference in references):
        raise CisanError(f'{source}: no text has labels to score against; add "spans" or "pairs"')
    return references


def open_dataset(name: str, configuration: str | None, options: Options) -> dict[str, list[Document]]:
    try:
        dataset = load_corpus(name) if name in CORPORA else datasets.load_dataset(name, configuration)
    except CisanError:
        raise
    except Exception as error:  # the Hub's client, the file system and each format have errors of their own
        raise CisanError(
            f"the dataset {name!r} cannot be opened ({type(error).__name__}); "
            f"choose one of {', '.join(CORPORA)}, or give --train_file"
        ) from None
    splits = {}
    for split, rows in dataset.items():
        parquet.write_table(rows.with_format("arrow")[:], data := BytesIO())  # so that it is read as any table is
        outcomes = named(f"{name} {split}", parse(data.getvalue(), ".parquet", name, options)) if len(rows) else ()
        splits["validation" if split in ("dev", "valid") else split] = list(documents_or_raise(outcomes))
    return splits
