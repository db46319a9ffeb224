"""Results as a table with one row for each pair, or for each span that has none. Users' text stays text."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from cisan.model.document import Document, Pair, Span
from cisan.model.errors import CisanError
from cisan.model.sentences import Sentences

from .tables import NUMBER
from .text import xml_safe

ALWAYS = ("cause", "effect", "signal", "score", "sentence")
OWN_COLUMNS = ("id", "subject", "label", "span", *ALWAYS, "file", "sheet", "row", "line", "record", "page")
WIDE_COLUMNS = {"cause": 40, "effect": 40, "span": 40, "sentence": 80, "file": 30}
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
EXCEL_ROWS, EXCEL_CHARACTERS, EXCEL_DIGITS = 1_048_575, 32_767, 15


def _findings(document: Document) -> Iterator[dict[str, Any]]:
    sentences = Sentences(document.text)
    context = {"id": document.id, "subject": document.subject, **document.source}
    context |= {f"input {key}" if key.lower() in OWN_COLUMNS else key: item for key, item in document.metadata.items()}
    findings: list[Pair | Span] = [*document.pairs, *document.unpaired_spans]
    for found in findings:
        sentence = " ".join(document.text[slice(*sentences.around(found.start, found.end))].split())
        row = context | {"score": found.score, "sentence": sentence}
        if isinstance(found, Pair):
            sides = {"cause": found.cause, "effect": found.effect, "signal": found.signal}
        else:
            sides, row["label"] = {"span": found}, found.label
        yield row | {side: span and " ".join(span.text.split()) for side, span in sides.items()}


def _table(documents: Iterable[Document]) -> Iterator[list[Any]]:
    """The header, then the rows. Columns of cisan's own that no row fills are left out."""
    rows = [row for document in documents if document.spans for row in _findings(document)]
    filled = {key for row in rows for key, value in row.items() if value is not None}
    columns = [key for key in OWN_COLUMNS if key in filled or key in (ALWAYS if "span" not in filled else ())]
    columns += dict.fromkeys(key for row in rows for key in row if key not in OWN_COLUMNS)
    yield list(columns)
    for row in rows:
        cells = map(row.get, columns)
        yield [json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else cell for cell in cells]


def write_csv(documents: Iterable[Document], path: Path) -> None:
    """Excel needs the byte order mark, and an apostrophe before what it would run as a formula."""
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_defused, row) for row in _table(documents))


def _defused(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell) else cell


def write_xlsx(documents: Iterable[Document], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    rows = list(_table(documents))
    if len(rows) > EXCEL_ROWS or any(len(str(cell)) > EXCEL_CHARACTERS for row in rows for cell in row):
        raise CisanError("the results have more rows, or a longer cell, than Excel holds; write .csv or .jsonl")
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("causes")
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", f"A1:{get_column_letter(len(rows[0]))}{len(rows)}"
    for number, column in enumerate(rows[0], 1):
        sheet.column_dimensions[get_column_letter(number)].width = WIDE_COLUMNS.get(column, 14)
    wrapped, bold = Alignment(wrap_text=True, vertical="top"), Font(bold=True)

    def cell_of(value: Any, is_header: bool) -> Any:
        is_text = isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**EXCEL_DIGITS)
        cell = WriteOnlyCell(sheet, xml_safe(str(value)) if is_text else value)
        cell.alignment = wrapped
        if is_text:
            cell.data_type = "s"
        if is_header:
            cell.font = bold
        return cell

    for number, row in enumerate(rows):
        sheet.append([cell_of(value, is_header=not number) for value in row])
    workbook.save(path)
