"""CSV, TSV, XLSX and Parquet, as records with their places."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from io import BytesIO, StringIO
from itertools import islice
from typing import Any

from cisan.model.errors import CisanError

from .columns import PROSE_WORDS, TEXT_NAMES, count_words
from .limits import LONGEST_TEXT
from .text import split_lines

Row = tuple[int, Sequence[Any]]
Located = tuple[dict[str, Any], Any]  # a record, after its sheet, row or line

ONE_COLUMN = "\uffff"  # in no file; it comes first, so that it wins where no separator fits
SEPARATORS = (ONE_COLUMN, ",", ";", "\t", "|")
HEADER_WITHIN = 30
NUMBER = re.compile(r"[-+]?\d[\d.,]*")
JSON_COLUMNS = b"cisan.json_columns"


def _is_blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def _width(cells: Sequence[Any]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if not _is_blank(cell)), default=0)


def _is_sentence(cell: Any) -> bool:
    return count_words(cell) >= PROSE_WORDS and cell.rstrip().endswith(tuple(".!。！"))


def _find_header(rows: Sequence[Row], text_column: str | None) -> int:
    """The first row that names the text or, failing that, that is as wide as the table. Titles may stand above it."""
    top = [cells for _, cells in rows[:HEADER_WITHIN]]
    usual = Counter(map(_width, top[::-1])).most_common(1)[0][0]
    wide = [at for at, cells in enumerate(top) if sum(not _is_blank(cell) for cell in cells) > usual / 2]
    names = {text_column.strip().casefold()} if text_column else TEXT_NAMES
    for at, cells in enumerate(top):
        if at in wide and any(map(_is_sentence, cells)) and usual > 1:
            break
        if names & {str(cell).strip().casefold() for cell in cells} and not any(map(NUMBER.fullmatch, map(str, cells))):
            return at
    return next((at for at in wide if _width(top[at]) >= usual), 0)


def table_records(rows: Iterable[Row], text_column: str | None, may_widen: bool = False) -> list[Located]:
    """A cell beyond the header is a column without a name if `may_widen`, and else the sign of a stray separator."""
    rows = [row for row in rows if _width(row[1])]
    if not rows:
        return []
    at = _find_header(rows, text_column)
    number, header = rows[at]
    if may_widen:
        header = [*header, *[""] * (max(_width(cells) for _, cells in rows) - len(header))]
    names = ["" if cell is None else str(cell).strip() for cell in header]
    if text_column not in names and (any(map(_is_sentence, header)) or NUMBER.fullmatch(names[0])):
        raise CisanError(f"row {number} looks like data, not like a header; add a row of column names above it")
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        names[index] = f"column {index + 1}" if not name else name if seen[name] == 1 else f"{name} ({seen[name]})"
    body = [(number, cells) for number, cells in rows[at + 1 :] if cells != rows[at][1]]
    for number, cells in body:
        if _width(cells) > len(names):
            raise CisanError(f"row {number} has more cells than the header; quote any text that holds the separator")
    used = [
        (index, name)
        for index, name in enumerate(names)
        if not _is_blank(header[index]) or any(index < len(cells) and not _is_blank(cells[index]) for _, cells in body)
    ]
    return [
        ({"row": number}, {name: cells[index] if index < len(cells) else "" for index, name in used})
        for number, cells in body
    ]


def delimited_rows(text: str) -> list[Row]:
    """Under the separator that gives the most regular table. Commas in prose defeat `csv.Sniffer`."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_TEXT))

    def parse(separator: str, strict: bool) -> Iterator[list[str]]:
        return csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)

    def regularity(separator: str) -> float:
        rows = list(islice(filter(_width, parse(separator, strict=False)), 200))
        if not rows:
            return 0
        header = rows[at := _find_header(list(enumerate(rows)), None)]
        # Below the first row, "a, b" is more likely a line of a one-column table than a header under a title.
        is_prose = at and f"{separator} ".join(header) in text and not TEXT_NAMES & set(map(str.casefold, header))
        if len(header) < 2 or is_prose or any(map(_is_sentence, header)):
            return 0
        return sum(len(cells) == len(header) for cells in rows[at:]) / len(rows)

    separator = max(SEPARATORS, key=regularity)
    rows: list[Row] = []
    try:
        rows.extend(enumerate(parse(separator, strict=True), 1))
    except csv.Error as error:
        if separator in ("\t", ONE_COLUMN):  # here a writer has no need of quotes, and may mean them as text
            return list(enumerate((line.split(separator) for line in split_lines(text)), 1))
        raise CisanError(f'row {len(rows) + 1}: {error}; put such a cell in quotes, and double each " in it') from None
    return rows


def workbook_rows(data: bytes) -> Iterator[tuple[str, list[Row]]]:
    """Each sheet's name and rows. A formula gives its saved result or, if it has none, its own text."""
    from openpyxl import load_workbook

    results, formulas = (load_workbook(BytesIO(data), read_only=True, data_only=only) for only in (True, False))
    for sheet, twin in zip(results.worksheets, formulas.worksheets, strict=True):
        sheet.reset_dimensions()  # some programs write wrong ones
        twin.reset_dimensions()
        rows = enumerate(zip(sheet.iter_rows(), twin.iter_rows(), strict=True), 1)
        yield sheet.title, [(number, list(map(_cell_value, *cells))) for number, cells in rows if cells[0]]


def _cell_value(result: Any, formula: Any) -> Any:
    value = formula.value if result.value is None and result.data_type == "n" else result.value
    if type(value) is int and re.fullmatch("00+", result.number_format):
        return f"{value:0{len(result.number_format)}}"
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, str):
        return re.sub(r"_x(000D|005F)_", lambda escape: chr(int(escape[1], 16)), value)
    return "" if value is None else _plain(value)


def _plain(value: Any) -> Any:
    """As JSON can hold it."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float) and value - value != 0:
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    return value if isinstance(value, str | int | float | None) else str(value)


def parquet_records(data: bytes) -> Iterator[Located]:
    """Tags that `datasets` stored as a `ClassLabel` come back by name."""
    from pyarrow import parquet

    file = parquet.ParquetFile(BytesIO(data))
    notes = file.schema_arrow.metadata or {}
    features = json.loads(notes.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    tag_names = {
        column: names
        for column, feature in features.items()
        if isinstance(feature, dict) and (names := feature.get("feature", {}).get("names"))
    }
    rows = (row for batch in file.iter_batches(1024) for row in batch.to_pylist())
    for number, row in enumerate(rows, 1):
        row |= {column: [names[tag] if tag >= 0 else "O" for tag in row[column]] for column, names in tag_names.items()}
        row |= {column: json.loads(row[column]) for column in notes.get(JSON_COLUMNS, b"").decode().split()}
        if not all(map(_is_blank, row.values())):
            yield {"row": number}, _plain(row)
