"""From files, folders and archives to documents."""

import sys
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any

from cisan.model.document import Document, describe
from cisan.model.errors import CisanError, located

from .brat import read_brat
from .limits import LARGEST_FILE, check_file_size, check_length, check_unpacked_size
from .options import Options
from .parsing import Outcome, parse
from .text import decode

STANDARD_INPUT = "-"
# What systems and tools leave in a folder, and brat's files, which are read with their texts.
CLUTTER_PREFIXES = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
BRAT_SUFFIXES = (".ann", ".conf")

File = Path | zipfile.Path


def read(
    source: str | PathLike[str],
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    subject_column: str | None = None,
    label_map: Mapping[str, str] | None = None,
    labelled: bool = False,
    on_error: Callable[[CisanError], object] | None = None,
) -> Iterator[Document]:
    """The documents in a file, a folder, or standard input for "-", with any labels that they have.

    With `labelled`, plain text is an error. A bad file or record raises or, if there is one, goes to `on_error`.
    """
    options = Options(text_column, id_column, None, label_map or {}, labelled, subject_column)
    return read_with(source, options, on_error)


def read_with(
    source: str | PathLike[str], options: Options, on_error: Callable[[CisanError], object] | None = None
) -> Iterator[Document]:
    if source == STANDARD_INPUT:
        outcomes = named("standard input", _standard_input(options))
    else:
        outcomes = (found for file in files_of(source) for found in named(str(file), _file(file, str(file), options)))
    yield from documents_or_raise(outcomes, on_error)


def documents_or_raise(
    outcomes: Iterable[Outcome], on_error: Callable[[CisanError], object] | None = None
) -> Iterator[Document]:
    for outcome in outcomes:
        if isinstance(outcome, Document):
            yield outcome
        elif on_error:
            on_error(outcome)
        else:
            raise outcome


def files_of(source: str | PathLike[str]) -> list[Path]:
    path = Path(source)
    if not path.exists():
        raise CisanError(f"{path}: there is no such file or folder; check the path")
    if not path.is_dir():
        return [path]
    files = [file for file in sorted(path.rglob("*")) if not file.is_dir() and _is_wanted(file.relative_to(path))]
    if not files:
        raise CisanError(f"{path}: this folder holds no files; give one that does")
    return files


def _is_wanted(path: Path) -> bool:
    return not any(part.startswith(CLUTTER_PREFIXES) for part in path.parts) and path.suffix not in BRAT_SUFFIXES


def named(name: str, outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    """One file's outcomes under its name. What stops the file stops no other."""
    is_empty = True
    try:
        for outcome in outcomes:
            is_empty = False
            if isinstance(outcome, CisanError):
                yield CisanError(f"{name}: {outcome}")
                continue
            with located(describe(outcome.source)) if outcome.source else nullcontext():
                check_length(outcome.text)
            yield outcome if "file" in outcome.source else replace(outcome, source={"file": name, **outcome.source})
        if is_empty:
            raise CisanError("there is no text in it; give a file that holds some")
    except CisanError as error:
        yield CisanError(f"{name}: {error}")
    except OSError as error:
        yield CisanError(f"{name}: it cannot be opened ({error.strerror or error}); check the file and its permissions")
    except Exception as error:  # each format's library has errors of its own for a damaged file
        yield CisanError(f"{name}: it is damaged or protected ({str(error)[:100] or repr(error)}); save it again")


def _standard_input(options: Options) -> Iterator[Outcome]:
    data = sys.stdin.buffer.read(LARGEST_FILE + 1)
    check_file_size(len(data))
    yield from parse(data, "", "standard input", options)


def _bytes(file: File) -> bytes:
    if isinstance(file, Path):
        check_file_size(file.stat().st_size)
    return file.read_bytes()


def _file(file: File, name: str, options: Options) -> Iterator[Outcome]:
    folder: Any = file.parent
    suffix, text, annotations = file.suffix.lower(), folder / f"{file.stem}.txt", folder / f"{file.stem}.ann"
    if suffix in (".txt", ".ann") and annotations.exists():
        with located(annotations.name):
            yield replace(read_brat(decode(_bytes(text)), decode(_bytes(annotations)), options), id=file.stem)
    elif suffix == ".zip" and isinstance(file, Path):
        check_unpacked_size(data := _bytes(file), suffix)
        archive = zipfile.ZipFile(BytesIO(data))
        members = [member for member in sorted(archive.namelist()) if member[-1] != "/" and _is_wanted(Path(member))]
        for member in members:
            for found in named(member, _file(zipfile.Path(archive, member), f"{name}/{member}", options)):
                if isinstance(found, Document) and found.source["file"] == member:
                    found = replace(found, source={**found.source, "file": f"{name}/{member}"})
                yield found
    else:
        yield from parse(_bytes(file), suffix, name, options)
