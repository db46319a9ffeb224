"""CoNLL: a token in the first column, its tag in the last, and a blank line after each text."""

import json
import re
from collections.abc import Iterator
from itertools import groupby, islice, pairwise

from cisan.model.document import WORD, Document, whole_characters, without_overlaps
from cisan.model.errors import CisanError
from cisan.model.tags import OUTSIDE

from .options import Options
from .tagged import TAG, from_tags
from .text import split_lines

# Tags hold neither spacing, links nor overlaps, so a comment carries the whole record.
RECORD_COMMENT = "# cisan = "


def _is_comment(cells: list[str]) -> bool:
    return cells[0] == "-DOCSTART-" or (cells[0].startswith("#") and not (len(cells) < 5 and TAG.fullmatch(cells[-1])))


def _is_token(cells: list[str]) -> bool:
    return len(cells) > 1 and TAG.fullmatch(cells[-1]) is not None


def is_conll(text: str) -> bool:
    lines = (match[0].split() for match in re.finditer(r"\S[^\r\n]*", text))
    rows = list(islice((cells for cells in lines if not _is_comment(cells)), 50))
    is_tagged = sum(map(_is_token, rows)) > 0.8 * len(rows) and any(cells[-1].upper() == OUTSIDE for cells in rows)
    return is_tagged or text.startswith(RECORD_COMMENT)


def read_conll(text: str, options: Options) -> Iterator[tuple[int, Document]]:
    """Each text after its first line's number. A record in a comment stands only while the tags still match it."""
    lines = enumerate(split_lines(text), 1)
    for has_content, members in groupby(lines, key=lambda line: bool(line[1].strip())):
        block = list(members) if has_content else []
        comments = [line.removeprefix(RECORD_COMMENT) for _, line in block if line.startswith(RECORD_COMMENT)]
        rows = [(number, cells) for number, line in block if not _is_comment(cells := line.split())]
        for number, cells in rows:
            if not _is_token(cells):
                raise CisanError(
                    f"line {number}: expected CoNLL, a token and then a tag such as B-cause or O, "
                    f"not {' '.join(cells)[:40]!r}; labelled data may also be JSON or brat"
                )
        tagged = [(cells[0], cells[-1]) for _, cells in rows]
        recorded = Document.from_record(json.loads(comments[0])) if comments else None
        if recorded and _tagged(recorded) == tagged:
            yield block[0][0], recorded
        elif tagged:
            yield block[0][0], from_tags([token for token, _ in tagged], [tag for _, tag in tagged], options)


def _tagged(document: Document) -> list[tuple[str, str]]:
    spans = without_overlaps(document.spans)
    edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(document.text)]
    tagged = []
    for index, (start, end) in enumerate(pairwise(edges)):
        label = re.sub(r"\s", "_", spans[index // 2].label) if index % 2 else None
        for position, word in enumerate(WORD.findall(whole_characters(document.text[start:end]))):
            tagged.append((word, f"{'I' if position else 'B'}-{label}" if label else OUTSIDE))
    return tagged


def to_conll(document: Document) -> str:
    rows = (f"{token}\t{tag}\n" for token, tag in _tagged(document))
    return f"{RECORD_COMMENT}{json.dumps(document.to_record())}\n{''.join(rows)}\n"
