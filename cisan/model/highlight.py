"""A document as HTML, for notebooks."""

from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .document import Document

# Translucent, so that they suit light and dark themes.
COLOURS = {"cause": "rgba(40,130,230,.3)", "effect": "rgba(230,130,20,.3)"}
OTHER_COLOUR = "rgba(170,80,200,.3)"


def _marked(text: str, labels: list[str]) -> str:
    # Notebooks typeset what stands between two dollar signs in one piece of text.
    safe = escape(text).replace("$", "<span>$</span>")
    if not labels:
        return safe
    first, last = (COLOURS.get(label.lower(), OTHER_COLOUR) for label in (min(labels), max(labels)))
    style = f"background:linear-gradient({first} 50%,{last} 50%);color:inherit;padding:.1em 0"
    return f'<mark title="{escape(", ".join(labels))}" style="{style}">{safe}</mark>'


def to_html(document: "Document") -> str:
    opening: dict[int, list[str]] = {}
    closing: dict[int, list[str]] = {}
    for span in document.spans:
        opening.setdefault(span.start, []).append(span.label)
        closing.setdefault(span.end, []).append(span.label)
    pieces: list[str] = []
    labels: list[str] = []
    for start, end in pairwise(sorted({0, len(document.text), *opening, *closing})):
        labels += opening.get(start, [])
        for label in closing.get(start, []):
            labels.remove(label)
        pieces.append(_marked(document.text[start:end], sorted(set(labels))))
    pairs = "".join(
        f"<li>{_marked(pair.cause.text, ['cause'])} → {_marked(pair.effect.text, ['effect'])}"
        f"{'' if pair.score is None else f' <small>{pair.score:.2f}</small>'}</li>"
        for pair in document.pairs
    )
    return (
        f'<div style="line-height:1.7"><div style="white-space:pre-wrap">{"".join(pieces)}</div><ul>{pairs}</ul></div>'
    )
