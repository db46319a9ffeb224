"""From labelled documents to the Trainer's examples, one for each window."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from cisan.model.configuration_cisan import CisanConfig
from cisan.model.decoding import locate
from cisan.model.document import WORD_CHARACTER, Document, Pair, Span, role, without_overlaps
from cisan.model.subjects import crowded_hashtags, has_subject, windows_of
from cisan.model.tags import IGNORED, OUTSIDE, split_tag
from cisan.model.torch_engine import pad_windows
from cisan.model.windows import Window, Windower

from .presets import has_subjects

SHORTEST_WINDOW = 128
COVERED = 0.99
FEWEST_RUNS = 20
START, END = attrgetter("start"), attrgetter("end")


def fit_windows(documents: Sequence[Document], tokenizer: Tokenizer, limit: int) -> dict[str, int]:
    """The least `reach` and `window_length` that hold nearly all of the gold or, for subjects, of the posts."""
    windower = Windower(tokenizer, limit, reach=1)
    sentences, tokens, posts = [1], [1], []
    for document in documents:
        paragraphs = list(windower.paragraphs(document.text))
        token_starts = [start for paragraph in paragraphs for start in paragraph.offsets[:, 0].tolist()]
        starts = [int(paragraph.offsets[first, 0]) for paragraph in paragraphs for first in paragraph.sentences]
        starts.append(len(document.text))
        for item in document.pairs or document.spans:
            first, last = max(bisect_right(starts, item.start) - 1, 0), bisect_left(starts, item.end)
            sentences.append(last - first)
            tokens.append(bisect_left(token_starts, starts[last]) - bisect_left(token_starts, starts[first]))
        if has_subject(document):
            posts.append(len(token_starts))
    tokens = posts if has_subjects(documents) else tokens
    reach, needed = (int(np.quantile(counts, COVERED, method="higher")) for counts in (sentences, tokens))
    return {"reach": reach, "window_length": min(max(needed * 5 // 4, SHORTEST_WINDOW), limit)}


def may_thin_hashtags(documents: Sequence[Document]) -> bool:
    """Whether the data has long runs of hashtags, and shows that next to no gold lies in them."""
    tails = [list(crowded_hashtags(each.text, each.subject)) if each.subject else [] for each in documents]
    is_lost = [
        any(start < span.end and span.start < end for start, end in tail)
        for document, tail in zip(documents, tails, strict=True)
        for span in document.spans
    ]
    return sum(map(bool, tails)) >= FEWEST_RUNS and sum(is_lost) <= (1 - COVERED) * len(is_lost)


@dataclass
class Features:
    examples: list[dict[str, Any]] = field(default_factory=list)
    gold: int = 0  # pairs for a model with the pair head, spans for a tagger
    unreachable: list[tuple[Document, Span | Pair]] = field(default_factory=list)


def featurise(documents: Sequence[Document], tokenizer: Tokenizer, config: CisanConfig) -> Features:
    windower = Windower(tokenizer, config.window_length, config.reach, config.fills_windows)
    tag_ids = {(prefix, role(label)): index for index, (prefix, label) in enumerate(map(split_tag, config.tags))}
    tag_ids |= {(prefix, role(label)): tag_ids[prefix, "answer"] for label in config.questions for prefix in "BI"}
    features = Features()
    for document in documents:
        known = [span for span in document.spans if ("B", role(span.label)) in tag_ids]
        spans_for = {
            asks: without_overlaps([span for span in known if not asks or role(span.label) == role(asks)])
            for asks in config.questions or [""]
        }
        pairs = sorted(document.pairs if config.pair_size else (), key=START)
        reached: set[Span | Pair] = set()
        for window in windows_of(document, list(windower.paragraphs(document.text)), windower, config):
            view, spans = _View(document.text, window), spans_for[window.asks]
            labels = np.where(view.is_text, tag_ids[OUTSIDE, ""], IGNORED)
            for span in spans[bisect_right(spans, view.start, key=END) : bisect_left(spans, view.end, key=START)]:
                if tokens := view.tokens(span):
                    labels[tokens] = tag_ids["I", role(span.label)]
                    labels[tokens[0]] = tag_ids["B", role(span.label)]
                    reached |= {span} if view.can_say(span) else set()
            cells: dict[tuple[int, int], list[int]] = {}
            for pair in pairs[bisect_left(pairs, view.start, key=START) : bisect_left(pairs, view.end, key=START)]:
                if (row := view.positions(pair)) and cells.setdefault((row[0], row[2]), row) is row:
                    reached |= {pair} if view.can_say(pair.cause) and view.can_say(pair.effect) else set()
            example = {"input_ids": list(window.ids), "labels": labels.tolist(), "pair_positions": [*cells.values()]}
            features.examples.append(example)
        gold = document.pairs if config.pair_size else document.spans
        features.gold += len(gold)
        features.unreachable += [(document, item) for item in gold if item not in reached]
    return features


class _View:
    """A window's tokens, looked up by character."""

    def __init__(self, text: str, window: Window) -> None:
        self.text, self.window = text, window
        self.is_text = window.offsets[:, 1] > 0
        self.start, self.end = int(window.offsets[self.is_text, 0].min()), int(window.offsets[:, 1].max())

    def tokens(self, span: Span) -> list[int]:
        starts, ends = self.window.offsets.T
        return np.flatnonzero((starts < span.end) & (ends > span.start)).tolist()

    def can_say(self, span: Span) -> bool:
        """Whether decoding could give exactly this span."""
        tokens = self.tokens(span)
        said = locate(self.text, self.window, tokens[0], tokens[-1], span.label, span.score)
        return said == span and not self._splits_word(span.start) and not self._splits_word(span.end)

    def positions(self, pair: Pair) -> list[int] | None:
        """The pair head's row, if the window holds the pair and its sides share no token."""
        cause, effect = self.tokens(pair.cause), self.tokens(pair.effect)
        if pair.end > self.end or not cause or not effect or set(cause) & set(effect):
            return None
        signal = (pair.signal and self.tokens(pair.signal)) or [IGNORED]
        return [cause[0], cause[-1], effect[0], effect[-1], signal[0], signal[-1]]

    def _splits_word(self, offset: int) -> bool:
        return len(WORD_CHARACTER.findall(self.text, max(offset - 1, 0), offset + 1)) == 2


@dataclass(frozen=True)
class Collator:
    pad_id: int

    def __call__(self, examples: Sequence[dict[str, Any]]) -> dict[str, torch.Tensor]:
        def padded(rows: list[Any]) -> torch.Tensor:
            return pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=IGNORED)

        return {
            **pad_windows([example["input_ids"] for example in examples], self.pad_id),
            "labels": padded([example["labels"] for example in examples]),
            "pair_positions": padded([example["pair_positions"] or [[IGNORED] * 6] for example in examples]),
        }
