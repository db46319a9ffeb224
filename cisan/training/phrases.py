"""Users' own lists of causes or effects."""

from pathlib import Path

from cisan.formats.text import decode, split_lines
from cisan.model.document import Document, Span
from cisan.model.errors import CisanError, located


def read_phrases(path: str, label: str) -> list[Document]:
    """Each line, as a text that is one span."""
    with located(path):
        try:
            lines = [line.strip() for line in split_lines(decode(Path(path).read_bytes()))]
        except OSError as error:
            raise CisanError(f"{error.strerror}; give a text file with one phrase on each line") from None
        if not any(lines):
            raise CisanError("there are no phrases; write one on each line")
    return [Document(line, spans=(Span.of(line, 0, len(line), label),)) for line in lines if line]
