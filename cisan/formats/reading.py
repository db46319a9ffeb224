"""From files and folders to documents."""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from cisan.model.document import Document
from cisan.model.errors import CisanError, located

from .brat import read_brat
from .records import Columns, parse_json, to_document
from .tagged import read_conll
from .text import decode, read_text

STANDARD_INPUT = "-"
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
CONLL_SUFFIXES = (".conll", ".bio", ".iob")
TEXT_SUFFIXES = (".txt", ".text", ".md", ".log", "")
LOOKS_LIKE_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
LARGEST_UNPACKED = 1 << 30


def read(
    source: str | PathLike[str],
    *,
    labelled: bool = False,
    text_column: str | None = None,
    id_column: str | None = None,
    label_column: str | None = None,
) -> Iterator[Document]:
    """The documents in a file, a folder, or standard input for "-".

    With `labelled`, annotation tools' labels are read too, and plain text is an error.
    """
    columns = Columns(text_column, id_column, label_column)
    for path in files_of(source):
        with located("standard input" if path is None else path):
            is_empty = True
            for document in _read_file(path, columns, labelled):
                is_empty = False
                yield document
            if is_empty and not Path(source).is_dir():
                raise CisanError("there is no text in it; give a file that holds some")


def files_of(source: str | PathLike[str]) -> list[Path | None]:
    """The files that a source stands for. `None` is standard input."""
    path = Path(source)
    if source == STANDARD_INPUT:
        return [None]
    if not path.exists():
        raise CisanError(f"{path}: there is no such file or folder; check the path")
    if not path.is_dir():
        return [path]
    files: list[Path | None] = [
        file
        for file in sorted(path.rglob("*"))
        if file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and file.suffix.lower() not in (".ann", ".conf")  # brat's, read with their texts
    ]
    if not files:
        raise CisanError(f"{path}: this folder holds no files; give one that does")
    return files


def _read_file(path: Path | None, columns: Columns, labelled: bool) -> Iterator[Document]:
    if path is None:
        yield from _read_content(decode(sys.stdin.buffer.read()), None, "", columns, labelled)
    elif path.suffix.lower() == ".ann" or (labelled and path.suffix == ".txt" and path.with_suffix(".ann").exists()):
        text = read_text(path.with_suffix(".txt"))
        with located(path.with_suffix(".ann").name):
            yield replace(read_brat(text, read_text(path.with_suffix(".ann"))), id=path.stem)
    elif path.suffix.lower() == ".zip":
        yield from _read_zip(path, columns, labelled)
    else:
        yield from _read_content(read_text(path), str(path), path.suffix.lower(), columns, labelled)


def _read_zip(path: Path, columns: Columns, labelled: bool) -> Iterator[Document]:
    try:
        with ZipFile(path) as archive:
            members = [m for m in archive.infolist() if not m.is_dir() and not Path(m.filename).name.startswith(".")]
            if sum(member.file_size for member in members) > LARGEST_UNPACKED:
                raise CisanError("it unpacks to more than 1 GiB; unpack it yourself")
            for member in members:
                name = member.filename
                with located(name):
                    text = decode(archive.read(member))
                    yield from _read_content(text, name, Path(name).suffix.lower(), columns, labelled)
    except (BadZipFile, RuntimeError) as error:
        raise CisanError(f"this archive cannot be opened ({error}); export it again") from None


def _read_content(text: str, name: str | None, suffix: str, columns: Columns, labelled: bool) -> Iterator[Document]:
    if not text.strip():
        return
    if suffix in JSON_SUFFIXES or LOOKS_LIKE_JSON.match(text):
        for place, record in parse_json(text):
            with located(place):
                yield to_document(record, columns, labelled)
    elif labelled or suffix in CONLL_SUFFIXES:
        yield from read_conll(text)
    elif suffix in TEXT_SUFFIXES:
        yield Document(text, id=name)
    else:
        raise CisanError(f"{suffix} files cannot be read; save it as .txt or .jsonl")
