"""From documents to files."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike, getpid
from pathlib import Path

from cisan.model.document import Document
from cisan.model.errors import CisanError


def to_line(document: Document) -> bytes:
    # Half an emoji has no UTF-8 form; its backslash escape is JSON's own.
    return json.dumps(document.to_record(), ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write that takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write(documents: Iterable[Document], path: str | PathLike[str]) -> None:
    """Write JSON Lines. If anything fails on the way, a file already at `path` stays as it was."""
    path = Path(path)
    if path.suffix.lower() not in (".jsonl", ".ndjson"):
        raise CisanError(f"{path}: results are written as JSON Lines; give a name that ends in .jsonl")
    with replacing(path) as partial, partial.open("wb") as file:
        file.writelines(map(to_line, documents))
