"""From documents to nodes, and the quotes that support them."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, Pair, Span, describe, role
from cisan.model.errors import CisanError
from cisan.model.sentences import Sentences

from .encoder import Encoder
from .merging import merge
from .terms import is_pronoun

Phrase = tuple[str, int | None]  # a wording in lower case, and for a pronoun the document that gives it meaning


@dataclass(frozen=True)
class Quote:
    """A pair, or a span that belongs to no pair, in its sentence."""

    spans: tuple[Span, ...]  # cause and effect, or the lone span
    signal: Span | None
    score: float | None
    sentence: Span
    subject: str
    source: str  # what the filter offers: a file, or one of its sheets
    place: str
    document: int

    @property
    def is_pair(self) -> bool:
        return len(self.spans) == 2


@dataclass(frozen=True)
class Graph:
    labels: list[str]  # of the nodes, the most quoted first
    quotes: list[tuple[Quote, tuple[int, ...]]]  # each with the nodes of its spans


def build_graph(documents: Iterable[Document]) -> Graph:
    quotes = [quote for number, document in enumerate(documents) for quote in _quotes(document, number)]
    if not quotes:
        raise CisanError("these results hold no pairs and no spans to map; give a file that `cisan extract` wrote")
    spellings: dict[Phrase, Counter[str]] = {}
    for quote in quotes:
        for span in quote.spans:
            spellings.setdefault(_phrase(span, quote), Counter())[_wording(span)] += 1
    # The commonest wording names its node, and among equals the shortest.
    phrases = sorted(spellings, key=lambda phrase: (-spellings[phrase].total(), len(phrase[0]), phrase))
    wordings = {phrase: min(seen, key=lambda text: (-seen[text], text)) for phrase, seen in spellings.items()}
    shared = [phrase for phrase in phrases if phrase[1] is None]
    merged = merge([wordings[phrase] for phrase in shared], Encoder())
    leader = {phrase: phrase for phrase in phrases} | dict(zip(shared, (shared[at] for at in merged), strict=True))

    sides = [[leader[_phrase(span, quote)] for span in quote.spans] for quote in quotes]
    mentions = Counter(phrase for own in sides for phrase in own)
    node = {phrase: at for at, (phrase, _) in enumerate(mentions.most_common())}
    return Graph(
        [wordings[phrase] for phrase in node],
        [(quote, tuple(node[phrase] for phrase in own)) for quote, own in zip(quotes, sides, strict=True)],
    )


def _wording(span: Span) -> str:
    return " ".join(span.text.split())


def _phrase(span: Span, quote: Quote) -> Phrase:
    """Two texts that say "this" do not mean one thing, and joining them would invent a chain."""
    wording = _wording(span)
    return wording.lower(), quote.document if is_pronoun(wording) else None


def _quotes(document: Document, number: int) -> Iterator[Quote]:
    if not document.pairs and not document.spans:
        return
    sentences = Sentences(document.text)
    source = describe({key: value for key, value in document.source.items() if key in ("file", "sheet")})
    subject = "" if document.subject is None else " ".join(str(document.subject).split())

    def quote(spans: tuple[Span, ...], signal: Span | None, score: float | None) -> Quote:
        marked = [*spans, signal] if signal else spans
        start, end = sentences.around(min(span.start for span in marked), max(span.end for span in marked))
        score = score if score is not None and math.isfinite(score) else None
        return Quote(spans, signal, score, Span.of(document.text, start, end), subject, source, document.place, number)

    yield from (quote((pair.cause, pair.effect), pair.signal, pair.score) for pair in document.pairs)
    yield from (quote((span,), None, span.score) for span in _unpaired(document.spans, document.pairs))


def _unpaired(spans: Sequence[Span], pairs: Sequence[Pair]) -> list[Span]:
    parts = (zip((CAUSE, EFFECT, SIGNAL), (pair.cause, pair.effect, pair.signal), strict=True) for pair in pairs)
    paired = {(span.start, span.end, label) for own in parts for label, span in own if span}
    return [span for span in spans if (span.start, span.end, role(span.label)) not in paired]
