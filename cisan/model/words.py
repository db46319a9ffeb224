"""Groups tokens into words from their ids alone, since the stock pipeline and Trainer pass nothing else."""

from typing import Any

import torch
from torch import Tensor

from .document import WORD_CHARACTER

SPECIAL, JOINS_LEFT, JOINS_RIGHT = 1, 2, 4


def token_kinds(tokenizer: Any, vocab_size: int) -> Tensor:
    """(vocabulary,): for each token, whether it is special, and on which sides it can join a word."""
    backend = tokenizer.backend_tokenizer
    # Decoded after another token, each shows its leading space, whatever its family writes for one.
    anchor = tokenizer("a", add_special_tokens=False)["input_ids"][-1]
    skip = len(backend.decode([anchor], skip_special_tokens=False))
    rendered = backend.decode_batch([[anchor, token] for token in range(vocab_size)], skip_special_tokens=False)
    kinds = torch.tensor(
        [
            JOINS_LEFT * bool(WORD_CHARACTER.match(text[skip:])) + JOINS_RIGHT * bool(WORD_CHARACTER.match(text[-1:]))
            for text in rendered
        ],
        dtype=torch.uint8,
    )
    kinds[[token for token in tokenizer.all_special_ids if token != tokenizer.unk_token_id]] = SPECIAL
    return kinds


class Words:
    """The words of a batch. Each Chinese character and each punctuation mark is one."""

    def __init__(
        self, input_ids: Tensor, attention_mask: Tensor, vocabulary_kinds: Tensor, after_subject: bool = False
    ) -> None:
        is_known = input_ids < len(vocabulary_kinds)  # a token added later is a word of its own
        kinds = vocabulary_kinds[input_ids * is_known].long() * is_known  # (batch, tokens)
        is_special = attention_mask.bool() & (kinds == SPECIAL)
        self.is_second_part = is_special.long().cumsum(1) - is_special.long() >= 2  # past [CLS] and the first [SEP]
        self.is_text = attention_mask.bool() & ~is_special
        if after_subject:
            self.is_text = self.is_text & self.is_second_part
        follows_letter = torch.nn.functional.pad(self.is_text & (kinds >= JOINS_RIGHT), (1, 0))[:, :-1]
        self.is_first = self.is_text & ~(follows_letter & (kinds % JOINS_RIGHT == JOINS_LEFT))
        self.of_token = (self.is_first.long().cumsum(1) - 1).clamp(min=0)  # (batch, tokens)
        self.lengths = self.is_first.sum(1)  # (batch,)

        longest: Any = self.lengths.max().clamp(min=1)  # a tensor, which tracing does not take for a constant
        positions = torch.arange(longest, device=input_ids.device)
        self.mask = positions < self.lengths[:, None]  # (batch, words)
        self._members = (self.of_token[:, None] == positions[:, None]) & self.is_text[:, None]  # (batch, words, tokens)
        self.first_token = self._members.int().argmax(-1)  # (batch, words)
        self.last_token = self.first_token + self._members.sum(-1) - 1

    def pool(self, states: Tensor) -> Tensor:
        """(batch, tokens, size) to (batch, words, size): the mean of each word's tokens."""
        weights = self._members / self._members.sum(-1, keepdim=True).clamp(min=1)
        return weights.to(states.dtype) @ states

    def spread(self, values: Tensor) -> Tensor:
        """(batch, words, size) to (batch, tokens, size): each token takes its word's values."""
        return values.take_along_dim(self.of_token[..., None], dim=1)
