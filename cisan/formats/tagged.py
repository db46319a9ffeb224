"""Tokens with one tag each, as CoNLL files and `tokens` + `ner_tags` tables hold them."""

import re
from collections.abc import Sequence
from typing import Any

from cisan.model.document import CAUSE, CJK, EFFECT, Document, Pair, Span, role
from cisan.model.errors import CisanError
from cisan.model.tags import OUTSIDE, continues, split_tag

from .options import Options

UNSPACED = re.compile(f"[{CJK}\u3000-\u303f\uff00-\uffef]")
TAG = re.compile(r"O|[BIESLU]-.+", re.IGNORECASE)


def tag_runs(tags: Sequence[str]) -> list[range]:
    """The positions of each span."""
    runs: list[range] = []
    for index, tag in enumerate(tags):
        if index and continues(tags[index - 1], tag):
            runs[-1] = range(runs[-1].start, index + 1)
        elif tag != OUTSIDE:
            runs.append(range(index, index + 1))
    return runs


def from_tags(tokens: Sequence[Any], tags: Any, options: Options) -> Document:
    """One cause and one effect make a pair. With more, tags do not say which go together."""
    if not isinstance(tags, list) or len(tokens) != len(tags):
        raise CisanError(f"these {len(tokens)} tokens need a list of as many tags")
    if not all(isinstance(tag, str) and tag for tag in tags):
        raise CisanError('tags must be names, such as "B-cause" and "O", not numbers or blanks')
    tags = [tag[0].upper() + tag[1:] if TAG.fullmatch(tag) else tag for tag in tags]
    pieces: list[str] = []
    starts, length = [], 0
    for token in map(str, tokens):
        gap = " " if pieces and not UNSPACED.search(pieces[-1][-1:] + token[:1]) else ""
        pieces.append(gap + token)
        starts.append(length + len(gap))
        length += len(pieces[-1])
    text = "".join(pieces)
    labels = [options.label(split_tag(tag)[1]) for tag in tags]
    spans = tuple(
        Span.of(text, starts[run[0]], starts[run[-1]] + len(str(tokens[run[-1]])), labels[run[0]])
        for run in tag_runs(tags)
    )
    causes, effects = ([span for span in spans if role(span.label) == side] for side in (CAUSE, EFFECT))
    is_plain = len(causes) == len(effects) == 1
    return Document(text, spans, (Pair(causes[0], effects[0], inferred=True),) if is_plain else ())
