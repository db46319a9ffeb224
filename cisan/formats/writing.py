"""From documents to files."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import PathLike, getpid
from pathlib import Path
from typing import Any

from cisan.model.document import Document, whole_characters
from cisan.model.errors import CisanError

from . import brat
from .conll import to_conll
from .dataset import write_dataset, write_parquet
from .doccano import to_doccano
from .label_studio import to_task
from .spreadsheets import write_csv, write_xlsx

Writer = Callable[[Iterable[Document], Path], None]


def _json_line(value: Any) -> bytes:
    # Half an emoji has no UTF-8 form; its backslash escape is JSON's own.
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def to_line(document: Document) -> bytes:
    return _json_line(document.to_record())


def _lines_of(spell: Callable[[Document], bytes]) -> Writer:
    def write_lines(documents: Iterable[Document], path: Path) -> None:
        with path.open("wb") as file:
            file.writelines(map(spell, documents))

    return write_lines


def _write_label_studio(documents: Iterable[Document], path: Path) -> None:
    """Results go in as predictions, to be corrected; gold goes in as annotations."""
    documents = list(documents)
    spans = [span for document in documents for span in document.spans]
    is_prediction = not spans or any(span.score is not None for span in spans)
    path.write_bytes(b"[\n" + b",".join(_json_line(to_task(each, is_prediction)) for each in documents) + b"]\n")


def _write_brat(documents: Iterable[Document], folder: Path) -> None:
    """A file is named by its document's id where that is safe and free, and else by its number."""
    folder.mkdir()
    labels: set[str] = set()
    subjects = 0
    for number, document in enumerate(documents, 1):
        name = str(document.id)
        if document.id is None or not re.fullmatch(r"[\w-]{1,100}", name) or (folder / f"{name}.txt").exists():
            name = f"document.{number:06}"
        (folder / f"{name}.txt").write_bytes(whole_characters(document.text).encode())
        (folder / f"{name}.ann").write_bytes(whole_characters(brat.to_annotations(document)).encode())
        labels |= {span.label for span in document.spans}
        subjects += bool(document.subject)
    if subjects:
        logging.getLogger("cisan").warning(f"brat has no place for subjects, so those of {subjects} texts are left out")
    (folder / "annotation.conf").write_text(brat.configuration(labels), "utf-8")


RESULT_FORMATS: dict[str, Writer] = {
    "jsonl": _lines_of(to_line),
    "parquet": write_parquet,
    "csv": write_csv,
    "xlsx": write_xlsx,
}
FORMATS: dict[str, Writer] = {
    **RESULT_FORMATS,
    "label-studio": _write_label_studio,
    "doccano": _lines_of(lambda document: _json_line(to_doccano(document))),
    "brat": _write_brat,
    "conll": _lines_of(lambda document: to_conll(document).encode()),
    "dataset": write_dataset,
}


def choose_format(path: Path, format: str | None = None) -> str:
    """The format, once it is sure that `path` can take it."""
    if format is None and (format := path.suffix.lower()[1:]) not in RESULT_FORMATS:
        raise CisanError(f"{path}: its format is not plain; end its name in .{', .'.join(RESULT_FORMATS)}")
    if format not in FORMATS:
        raise CisanError(f"there is no format {format!r}; choose one of {', '.join(FORMATS)}")
    if format in ("brat", "dataset"):
        need_free_folder(path)
    elif path.is_dir():
        raise CisanError(f"{path} is a folder; name a file")
    return format


def need_free_folder(path: Path) -> None:
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise CisanError(f"{path} is taken; name a new or empty folder")


def refuse_to_overwrite(inputs: Iterable[Path], path: Path) -> None:
    if path.exists() and any(file.exists() and file.samefile(path) for file in inputs):
        raise CisanError(f"{path} is an input; choose another --out")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file or folder to write that takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        shutil.rmtree(partial) if partial.is_dir() else partial.unlink(missing_ok=True)


def write(documents: Iterable[Document], path: str | PathLike[str], format: str | None = None) -> None:
    """Write in `format`, or in that of the suffix. If anything fails on the way, what was at `path` stays."""
    path = Path(path)
    writer = FORMATS[choose_format(path, format)]

    def guarded() -> Iterator[Document]:
        for document in documents:
            if "file" in document.source:
                refuse_to_overwrite([Path(str(document.source["file"]))], path)
            yield document

    with replacing(path) as partial:
        writer(guarded(), partial)
