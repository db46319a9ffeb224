"""From a text to the windows that an encoder reads. Nothing is truncated, and no window leaves its paragraph."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Regex, Tokenizer, pre_tokenizers

from .document import whole_characters
from .errors import CisanError
from .sentences import paragraphs, sentence_starts


@dataclass(frozen=True)
class Paragraph:
    start: int
    end: int
    ids: list[int]
    offsets: np.ndarray  # (tokens, 2), into the whole text
    sentences: list[int]  # the first token of each sentence


@dataclass(frozen=True)
class Window:
    ids: tuple[int, ...]
    offsets: np.ndarray  # (tokens, 2), into the whole text; (0, 0) for special tokens
    sentences: list[int]  # the first character of each sentence
    owned: range  # windows overlap: each answers for what ends in these characters, having seen what came before
    asks: str = ""  # the label of its answers, where it starts with a question


def plain_tokenizer(tokenizer: Tokenizer) -> Tokenizer:
    """A copy that neither truncates nor pads, and for which a "[SEP]" in the user's text is text."""
    copy = Tokenizer.from_str(tokenizer.to_str())
    copy.no_truncation()
    copy.no_padding()
    copy.encode_special_tokens = True
    # Byte-pair vocabularies have tokens such as "%," and ")." in whose middle a span must be able to end.
    stops = pre_tokenizers.Split(Regex(r"""(?<=[%)\]"'])[,.;:]|[,.](?=[)"'])"""), "isolated")
    copy.pre_tokenizer = pre_tokenizers.Sequence([copy.pre_tokenizer, stops]) if copy.pre_tokenizer else stops
    return copy


class Windower:
    """Cuts windows such that any `reach` neighbouring sentences share one, if they fit in `max_length` tokens."""

    def __init__(self, tokenizer: Tokenizer, max_length: int, reach: int, fills: bool = False) -> None:
        self.tokenizer = plain_tokenizer(tokenizer)
        self.max_length, self.reach = max_length, reach
        self.most_sentences = max_length if fills else 2 * reach - 1
        probe = self.tokenizer.encode("a")
        inner = [index for index, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.prefix, self.suffix = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]

    def __call__(self, text: str) -> list[Window]:
        return [window for paragraph in self.paragraphs(text) for window in self.windows(paragraph)]

    def paragraphs(self, text: str) -> Iterator[Paragraph]:
        for start, end in paragraphs(text):
            flat, origin = _flatten(text[start:end])
            encoding = self.tokenizer.encode(flat, add_special_tokens=False)
            if not encoding.ids:
                continue
            offsets = np.array(encoding.offsets)
            firsts = np.searchsorted(offsets[:, 1], sentence_starts(flat), side="right")
            sentences = sorted({0, *firsts[firsts < len(offsets)].tolist()})
            yield Paragraph(start, end, encoding.ids, start + origin[offsets], sentences)

    def windows(self, paragraph: Paragraph, prompt: str = "") -> Iterator[Window]:
        """Each starts with the prompt, if there is one, and a separator."""
        prefix = self.prefix
        if prompt:
            asked = self.tokenizer.encode(whole_characters(prompt), add_special_tokens=False).ids
            if len(asked) > self.max_length // 2:
                raise CisanError(f"the subject {prompt[:30]!r}... would fill the window; give a name of a few words")
            prefix = [*prefix, *asked, *self.suffix]
        budget = self.max_length - len(prefix) - len(self.suffix)
        offsets, total = paragraph.offsets, len(paragraph.ids)
        bounds = [*paragraph.sentences, total]
        start, owned_from = 0, paragraph.start
        while True:
            first = bisect_right(bounds, start) - 1
            last = min(bisect_right(bounds, start + budget) - 1, first + self.most_sentences)
            if last > first:
                end = handover = bounds[last]
                following = bounds[max(last - self.reach + 1, first + 1)]
            else:  # one sentence overflows: step by half a window, and hand over in the middle of the overlap
                end = _word_start(offsets, start + budget, earliest=start + budget * 3 // 4)
                following = _word_start(offsets, start + budget // 2, earliest=start + budget // 4 + 1)
                handover = (following + end) // 2
            owned_to = paragraph.end if end == total else int(offsets[handover, 0])
            if owned_to > owned_from:
                yield Window(
                    ids=(*prefix, *paragraph.ids[start:end], *self.suffix),
                    offsets=np.pad(offsets[start:end], ((len(prefix), len(self.suffix)), (0, 0))),
                    sentences=offsets[bounds[first : max(last, first + 1)], 0].tolist(),
                    owned=range(owned_from, owned_to),
                )
            if end == total:
                return
            start, owned_from = following, max(owned_from, owned_to)


def batches_by_length(windows: Sequence[Sequence[int]], tokens: int) -> Iterator[list[int]]:
    """Indexes of windows of like length, at most this many padded tokens at a time."""
    batch: list[int] = []
    for index in sorted(range(len(windows)), key=lambda index: len(windows[index])):
        if batch and (len(batch) + 1) * len(windows[index]) > tokens:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def padded(windows: Sequence[Sequence[int]], pad_id: int) -> dict[str, np.ndarray]:
    lengths = np.array(list(map(len, windows)))
    is_real = np.arange(lengths.max()) < lengths[:, None]
    ids = np.full(is_real.shape, pad_id, dtype=np.int64)
    ids[is_real] = np.concatenate(windows)
    return {"input_ids": ids, "attention_mask": is_real.astype(np.int64)}


def _flatten(paragraph: str) -> tuple[str, np.ndarray]:
    """The paragraph with single spaces, so that wrapping changes no token, and where each offset came from."""
    kept = np.ones(len(paragraph) + 1, dtype=bool)
    for gap in re.finditer(r"\s{2,}", paragraph):
        kept[gap.start() + 1 : gap.end()] = False
    return whole_characters(re.sub(r"\s+", " ", paragraph)), np.flatnonzero(kept)


def _word_start(offsets: np.ndarray, token: int, earliest: int) -> int:
    """The nearest token at or before `token` that follows a space, or `token` if there is none."""
    return next((at for at in range(token, earliest - 1, -1) if offsets[at, 0] > offsets[at - 1, 1]), token)
