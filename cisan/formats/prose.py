"""The text of HTML, Markdown, DOCX and PDF, with a blank line between paragraphs."""

import re
from io import BytesIO
from itertools import groupby
from typing import Any

from bs4 import BeautifulSoup, NavigableString

from cisan.model.sentences import FINISHED, sentence_starts

INLINE = "a abbr b bdi bdo big br cite code data del dfn em font i ins kbd label mark nobr q s samp small span strike"
INLINE_TAGS = {*INLINE.split(), "strong", "sub", "sup", "time", "tt", "u", "var"}
PAGE_NUMBER = re.compile(
    r"(?:\A|\n)[- ]*(?:page )?\d{1,4}(?: (?:of|/) \d+)?[- ]*\Z|\A(?:page )?\d{1,4}\n", re.IGNORECASE
)


def html_text(html: str) -> str:
    """Scripts, styles and comments are strings of other types, and so are left out."""

    def block_of(piece: Any) -> int:
        return next(id(parent) for parent in piece.parents if parent.name not in INLINE_TAGS)

    def shown(piece: Any) -> str:
        if piece.name == "br":
            return "\n"
        return str(piece) if piece.parent.name in ("pre", "code") else re.sub(r"[ \t\r\n]+", " ", piece)

    pieces: list[Any] = list(BeautifulSoup(html, "html.parser").descendants)
    visible = (piece for piece in pieces if type(piece) is NavigableString or piece.name == "br")
    blocks = ("".join(map(shown, members)) for _, members in groupby(visible, key=block_of))
    return "\n\n".join(filter(None, (re.sub(r" {2,}", " ", block).strip() for block in blocks)))


def markdown_text(markdown: str) -> str:
    from markdown_it import MarkdownIt

    return html_text(MarkdownIt().enable("table").render(markdown))


def docx_text(data: bytes) -> str:
    """With tables, text boxes and footnotes, and with tracked changes accepted."""
    import mammoth

    return html_text(mammoth.convert_to_html(BytesIO(data), convert_image=lambda image: []).value)


def pdf_pages(data: bytes) -> list[str]:
    """A sentence that runs over a page break stays whole, on the page where it starts."""
    import pypdfium2

    pages: list[str] = []
    with pypdfium2.PdfDocument(data) as pdf:
        for page in pdf:
            # pdfium marks a hyphen that only broke a line.
            text = re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_range()).replace("\r\n", "\n")
            text = PAGE_NUMBER.sub("", text.strip()).strip()
            if pages and pages[-1] and text[:1].islower() and not FINISHED.search(pages[-1][-8:]):
                cut = [*sentence_starts(text.replace("\n", " ")), len(text)][1]
                pages[-1], text = f"{pages[-1]}\n{text[:cut].rstrip()}", text[cut:] or " "
            pages.append(text)
            page.close()
    return pages
