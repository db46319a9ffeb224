"""The tag head: emissions, and pytorch-crf held to legal sequences."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.func import functional_call

from .errors import require
from .lattice import FORBIDDEN, Lattice
from .tags import IGNORED, TagScheme


class TagHead(nn.Module):
    def __init__(self, input_size: int, num_tags: int, use_crf: bool) -> None:
        super().__init__()
        self.classifier = nn.Linear(input_size, num_tags)
        self.crf = require("torchcrf", "pytorch-crf").CRF(num_tags, batch_first=True) if use_crf else None

    def forward(self, features: Tensor) -> Tensor:
        return self.classifier(features).float()  # (batch, words, tags)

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

    def lattice(self, emissions: Tensor, lengths: Tensor, scheme: TagScheme) -> Lattice:
        size = emissions.shape[-1]
        start, step, end = np.zeros(size), np.zeros((size, size)), np.zeros(size)
        if self.crf is not None:
            start, step, end = (
                weight.float().numpy(force=True)
                for weight in (self.crf.start_transitions, self.crf.transitions, self.crf.end_transitions)
            )
        return Lattice(emissions.numpy(force=True), lengths.numpy(force=True), (start, step, end), scheme)
