"""From one file's bytes to its documents, by its suffix and, for labels, by its content."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from cisan.model.document import Document, describe
from cisan.model.errors import CisanError, located

from .columns import choose_text_column, find_column, prose_columns
from .conll import is_conll, read_conll
from .label_studio import annotation_of, is_task
from .limits import check_unpacked_size
from .options import Options
from .prose import docx_text, html_text, markdown_text, pdf_pages
from .records import fields_of, from_json, from_row, parse_json
from .tables import Located, delimited_rows, parquet_records, table_records, workbook_rows
from .text import decode

# A bad record is handed on in its place, so that a caller can list them all.
Outcome = Document | CisanError

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
CONLL_SUFFIXES = (".conll", ".bio", ".iob")
PROSE: dict[str, Callable[[str], str]] = {
    **dict.fromkeys((".txt", ".text", ".log", ""), str),
    **dict.fromkeys((".md", ".markdown"), markdown_text),
    **dict.fromkeys((".html", ".htm", ".xhtml"), html_text),
}
UNLABELLED_SUFFIXES = (".pdf", ".docx", ".xlsx", ".csv", ".md", ".html")
LOOKS_LIKE_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
SAMPLE = 500

logger = logging.getLogger("cisan")


def parse(data: bytes, suffix: str, name: str, options: Options) -> Iterator[Outcome]:
    """`name` is for warnings, and is the id of a file that is one document."""
    if options.labelled and suffix in UNLABELLED_SUFFIXES:
        raise CisanError(f"{suffix} files hold no labels; give JSON, Parquet, CoNLL, or an annotation tool's export")
    if suffix == ".pdf":
        yield from _pages(pdf_pages(data), name)
    elif suffix == ".docx":
        check_unpacked_size(data, suffix)
        yield from _whole(docx_text(data), name)
    elif suffix == ".xlsx":
        check_unpacked_size(data, suffix)
        yield from _workbook(data, name, options)
    elif suffix == ".parquet":
        yield from documents_of(parquet_records(data), from_json, name, options)
    else:
        yield from _parse_text(data, suffix, name, options)


def _parse_text(data: bytes, suffix: str, name: str, options: Options) -> Iterator[Outcome]:
    is_known = suffix in (*JSON_SUFFIXES, *CONLL_SUFFIXES, *PROSE, ".csv", ".tsv")
    unknown = CisanError(f"{suffix} files cannot be read; save it as .txt, .docx, .pdf, .xlsx, .csv or .jsonl")
    if not is_known and b"\0" in data[:4096]:
        raise unknown
    text = decode(data)
    if suffix in JSON_SUFFIXES or LOOKS_LIKE_JSON.match(text):
        yield from documents_of(parse_json(text), from_json, name, options)
    elif options.labelled or suffix in CONLL_SUFFIXES or is_conll(text):
        yield from (_placed(document, {"line": line}) for line, document in read_conll(text, options))
    elif suffix in (".csv", ".tsv"):
        yield from documents_of(table_records(delimited_rows(text), options.text_column), from_row, name, options)
    elif is_known:
        yield from _whole(PROSE[suffix](text), name)
    else:
        raise unknown


def _placed(document: Document, place: Mapping[str, Any], keeps_own: bool = False) -> Document:
    return document if keeps_own and document.source else replace(document, source=place)


def _whole(text: str, name: str) -> Iterator[Document]:
    if text.strip():
        yield Document(text, id=name)


def _pages(pages: list[str], name: str) -> Iterator[Document]:
    if not any(pages):
        raise CisanError("this PDF has no text, as with a scan; run OCR on it first")
    if blank := [str(number) for number, page in enumerate(pages, 1) if not page]:
        logger.warning(f"{name}: there is no text on page {', '.join(blank)}; if it is scanned, run OCR on it first")
    for number, page in enumerate(pages, 1):
        if page.strip():
            yield Document(page, id=f"{name}#{number}", source={"page": number})


def _workbook(data: bytes, name: str, options: Options) -> Iterator[Outcome]:
    """Every sheet that has text. A cover or a sheet of figures beside one is named and passed over."""
    sheets = dict(workbook_rows(data))
    tables, errors = {}, []
    for sheet, rows in sheets.items():
        try:
            with located(f"sheet {sheet}"):
                tables[sheet] = table_records(rows, options.text_column, may_widen=True)
        except CisanError as error:
            errors.append(error)

    def has_text(table: list[Located]) -> bool:
        records = [record for _, record in table[:SAMPLE]]
        if records and find_column(records[0], options.text_column or "text"):
            return True
        return not options.text_column and bool(prose_columns(records))

    with_text = [sheet for sheet, table in tables.items() if has_text(table)] or list(tables)
    for sheet, table in tables.items():
        if sheet in with_text:
            with located(f"sheet {sheet}"):
                placed = (({"sheet": sheet, **place}, record) for place, record in table)
                yield from documents_of(placed, from_row, f"{name}, sheet {sheet}", options)
        elif sheets[sheet]:
            logger.warning(f"{name}: the sheet {sheet} has no column of text, and is left out")
    for problem in errors:
        if not any(tables.values()):
            raise problem
        logger.warning(f"{name}: left out {problem}")


def documents_of(
    records: Iterable[Located], convert: Callable[[Any, str, Options], Document], name: str, options: Options
) -> Iterator[Outcome]:
    records = iter(records)
    sample = list(islice(records, SAMPLE))
    fields = [fields for _, record in sample if (fields := fields_of(record))]
    column = choose_text_column(fields, options.text_column) if fields else "text"
    if not options.text_column and not find_column([column], "text", "tokens"):
        logger.info(f"{name}: reading the column {column!r}")
    unlabelled = 0
    for place, record in chain(sample, records):
        try:
            with located(describe(place)):
                if options.labelled and isinstance(record, dict) and is_task(record) and not annotation_of(record):
                    unlabelled += 1
                elif record != {}:
                    # A result keeps the place of its own input; labelled data is named where it is to be corrected.
                    yield _placed(convert(record, column, options), place, keeps_own=not options.labelled)
        except CisanError as error:
            yield error
    if unlabelled:
        logger.warning(f"{name}: {unlabelled} tasks have no annotation, and are left out")
