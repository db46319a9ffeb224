"""The tag heads: emissions, with pytorch-crf held to legal sequences, or pointers at starts and ends."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from .errors import require
from .lattice import FORBIDDEN, Lattice
from .tags import IGNORED, TagScheme

POINTER_PRIOR = -5.0


class TagHead(nn.Module):
    def __init__(self, input_size: int, num_tags: int, use_crf: bool, types_second: bool = False) -> None:
        super().__init__()
        self.classifier = nn.Linear(input_size, num_tags)
        self.edges = nn.Linear(input_size, 3) if types_second else None
        self.crf = require("torchcrf", "pytorch-crf").CRF(num_tags, batch_first=True) if use_crf else None

    def forward(self, features: Tensor) -> Tensor:
        emissions = self.classifier(features).float()  # (batch, words, tags)
        if self.edges is None:
            return emissions
        # The tags run O, B-x, I-x, B-y, I-y. Each scores its prefix plus the log-probability of its label.
        edges, types = self.edges(features).float(), emissions[..., 1::2].log_softmax(-1)
        return torch.cat([edges[..., :1], (types[..., None] + edges[..., None, 1:]).flatten(2)], dim=-1)

    def loss(self, emissions: Tensor, tags: Tensor, scheme: TagScheme) -> Tensor:
        """The negative log-likelihood of the labelled words, averaged over texts."""
        if self.crf is None:
            return nn.functional.cross_entropy(emissions.transpose(1, 2), tags, reduction="sum") / len(tags)

        # pytorch-crf takes neither holes nor empty rows: pack the labelled words to the left.
        is_labelled = tags != IGNORED
        rows = is_labelled.any(1)
        if not rows.any():
            return emissions.sum() * 0
        order = (~is_labelled[rows]).long().argsort(dim=1, stable=True)  # (rows, words)
        mask, packed = is_labelled[rows].gather(1, order), tags[rows].gather(1, order).clamp(min=0)
        emissions = emissions[rows].take_along_dim(order[..., None], dim=1)

        may_start, may_follow, opening = (
            torch.as_tensor(array, device=tags.device)
            for array in (scheme.may_start, scheme.may_follow, scheme.opening)
        )
        # Gold may open a span with I-x, as IOB1 does.
        is_legal = torch.cat([may_start[packed[:, :1]], may_follow[packed[:, :-1], packed[:, 1:]]], dim=1)
        packed = torch.where(is_legal, packed, opening[packed])
        weights = {
            "start_transitions": self.crf.start_transitions.float().masked_fill(~may_start, FORBIDDEN),
            "transitions": self.crf.transitions.float().masked_fill(~may_follow, FORBIDDEN),
        }
        return -functional_call(self.crf, weights, (emissions, packed, mask)) / len(tags)

    def transitions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights of a path's start, steps and end."""
        if self.crf is None:
            size = self.classifier.out_features
            return np.zeros(size), np.zeros((size, size)), np.zeros(size)
        weights = self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions
        start, step, end = (weight.float().numpy(force=True) for weight in weights)
        return start, step, end

    def lattice(self, emissions: Tensor, lengths: Tensor, scheme: TagScheme) -> Lattice:
        return Lattice(emissions.numpy(force=True), lengths.numpy(force=True), self.transitions(), scheme)


class PointerHead(TagHead):
    """For the tags O, B and I of one answer type, the columns of B and I are the logits of a start and of an end."""

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features) + POINTER_PRIOR

    def loss(self, emissions: Tensor, tags: Tensor, scheme: TagScheme) -> Tensor:
        is_end = (tags > 0) & (nn.functional.pad(tags[:, 1:], (0, 1)) != 2)
        targets = torch.stack([tags == 1, is_end], dim=-1).float()  # (batch, words, 2)
        losses = nn.functional.binary_cross_entropy_with_logits(emissions[..., 1:], targets, reduction="none")
        return losses[tags != IGNORED].sum() / len(tags)
