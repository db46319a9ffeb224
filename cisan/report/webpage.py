"""The map as one HTML file that asks nothing of the network."""

import json
from base64 import b64encode
from collections import defaultdict
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from cisan.model.document import Span, role

from .graph import Graph

STYLES = ("page.css", "diagram.css")
SCRIPTS = ("dom.js", "data.js", "choosing.js", "layout.js", "diagram.js", "panel.js", "reasons.js", "main.js")


def write_webpage(graph: Graph, path: Path, title: str) -> None:
    style, script = ("\n".join(map(_asset, names)) for names in (STYLES, SCRIPTS))
    page = Template(_asset("page.html")).substitute(
        title=escape(title),
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
        style=style,
        script=script,
        # ASCII without "<" can neither end its element nor open a comment, and keeps half an emoji.
        data=json.dumps(_data(graph), separators=(",", ":")).replace("<", "\\u003c"),
    )
    path.write_bytes(page.encode(errors="replace"))


def _asset(name: str) -> str:
    return (files(__package__) / "page" / name).read_text("utf-8")


def _digest(content: str) -> str:
    return f"'sha256-{b64encode(sha256(content.encode()).digest()).decode()}'"


def _data(graph: Graph) -> dict[str, Any]:
    """What data.js reads. Texts repeat from quote to quote, so each is stored once and given by its number."""
    texts: dict[str, int] = defaultdict(lambda: len(texts))
    quotes = [
        [
            nodes,
            quote.score and round(quote.score, 4),
            [_offsets(span, quote.sentence) for span in (*quote.spans, quote.signal) if span],
            *(texts[text] for text in (quote.sentence.text, quote.source, quote.place, quote.subject)),
            texts[role(quote.spans[0].label)],
        ]
        for quote, nodes in graph.quotes
    ]
    return {"labels": graph.labels, "texts": list(texts), "quotes": quotes}


def _offsets(span: Span, sentence: Span) -> list[int]:
    """Within the sentence, in the UTF-16 units that JavaScript counts."""
    prefixes = (sentence.text[: offset - sentence.start] for offset in (span.start, span.end))
    return [len(prefix.encode("utf-16-le", "surrogatepass")) // 2 for prefix in prefixes]
