"""Which column holds the text."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from cisan.model.document import WORD
from cisan.model.errors import CisanError

TEXT_NAMES = {"text", "body", "comment", "comments", "content", "description", "feedback", "message", "narrative"}
TEXT_NAMES |= {"answer", "notes", "post", "response", "review", "sentence"}
PROSE_WORDS = 4


def find_column(columns: Iterable[str], *names: str) -> str | None:
    """The first of the names that is there, in the file's own spelling."""
    columns = list(columns)
    spelling = {column.strip().casefold(): column for column in reversed(columns)}
    found = (name if name in columns else spelling.get(name.strip().casefold()) for name in names)
    return next(filter(None, found), None)


def need_column(columns: Iterable[str], name: str) -> str:
    if (column := find_column(columns, name)) is None:
        remedy = f"choose one of {list(columns)}" if list(columns) else "add it"
        raise CisanError(f"there is no column {name!r}; {remedy}")
    return column


def count_words(value: Any) -> int:
    """Dates, numbers and addresses of web pages are no words."""
    if not isinstance(value, str) or (value.isascii() and len(value.split(maxsplit=1)) < 2):
        return 0
    return sum(map(str.isalpha, WORD.findall(value[:500])))


def prose_columns(records: Sequence[Mapping[str, Any]]) -> list[str]:
    """The columns that hold sentences, the wordiest first."""
    counts: dict[str, list[int]] = {}
    for record in records:
        for column, value in record.items():
            if value:
                counts.setdefault(column, []).append(count_words(value))
    prose = [column for column, words in counts.items() if fmean(words) >= PROSE_WORDS]
    return sorted(prose, key=lambda column: -fmean(counts[column]))


def choose_text_column(records: Sequence[Mapping[str, Any]], given: str | None) -> str:
    """The named column, or the one that is plainly the text."""
    columns = list(dict.fromkeys(column for record in records for column in record))
    if given is not None:
        return need_column(columns, given)
    if usual := find_column(columns, "text", "tokens"):
        return usual
    prose = prose_columns(records)
    named = [column for column in prose or columns if column.strip().casefold() in TEXT_NAMES]
    choices = named if named and (not prose or prose[0] in named) else prose or columns
    if len(choices) != 1:
        raise CisanError(f"it is not plain which column holds the text; name one of {choices} with --text-column")
    return choices[0]
