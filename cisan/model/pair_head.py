"""The pair head: scores every (cause start, effect start) cell, then points at the ends and the signal."""

from typing import Any

import torch
from torch import Tensor, nn

from .lattice import FORBIDDEN
from .tags import IGNORED

# Cells below this logit are no candidates, nor are those past this rank in their window.
LOWEST_LOGIT, MOST_CANDIDATES = -5.0, 128
LONGEST_SIGNAL, LONGEST_DISTANCE = 8, 32
CELL_PRIOR = -6.0


def rotate(states: Tensor) -> Tensor:
    """Rotary position embedding of (batch, words, size), so that a dot product sees distance and direction."""
    half = states.shape[-1] // 2
    frequencies = 10_000 ** -(torch.arange(half, device=states.device) / half)
    angles = torch.arange(states.shape[1], device=states.device)[:, None] * frequencies  # (words, half)
    first, second = states.chunk(2, dim=-1)
    return torch.cat([first * angles.cos() - second * angles.sin(), first * angles.sin() + second * angles.cos()], -1)


class PairHead(nn.Module):
    """A pair is six inclusive word positions: the first and last of its cause, its effect and its signal."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.starts = nn.Linear(input_size, 2 * size + 2)
        self.anchors = nn.Linear(input_size, 2 * size)
        self.targets = nn.Linear(input_size, size)
        self.distances = nn.Embedding(2 * (2 * LONGEST_DISTANCE + 1), size)
        self.pointers = nn.Sequential(nn.GELU(), nn.Linear(size, size), nn.GELU(), nn.Linear(size, 4))

    def score_cells(self, features: Tensor, mask: Tensor) -> Tensor:
        """(batch, words, words): the logit that a cause starts at the row and its effect at the column."""
        cause, effect = self.starts(features).float().chunk(2, dim=-1)  # (batch, words, size + 1)
        with torch.autocast(features.device.type, enabled=False):
            affinity = rotate(cause[..., 1:]) @ rotate(effect[..., 1:]).transpose(1, 2) / self.size**0.5
        cells = affinity + cause[:, :, None, 0] + effect[:, None, :, 0] + CELL_PRIOR
        positions = torch.arange(mask.shape[1], device=mask.device)
        is_diagonal = positions[:, None] == positions
        return cells.masked_fill(is_diagonal | ~(mask[:, :, None] & mask[:, None]), FORBIDDEN)

    @torch.no_grad()
    def lift(self, amount: float) -> None:
        """Add to every cell's logit, so that more cells are candidates."""
        self.starts.bias[0] += amount

    def point(self, features: Tensor, mask: Tensor, rows: Tensor, cause: Tensor, effect: Tensor) -> Tensor:
        """(cells, 4, words + 1): logits of cause end, effect end, signal start and end. The last column is "none"."""
        as_cause, as_effect = self.anchors(features).chunk(2, dim=-1)
        positions = torch.arange(mask.shape[1], device=mask.device)
        from_cause, from_effect = positions - cause[:, None], positions - effect[:, None]  # (cells, words)
        hidden = (
            self.targets(features)[rows]
            + (as_cause[rows, cause] + as_effect[rows, effect])[:, None]
            + self.distances(from_cause.clamp(-LONGEST_DISTANCE, LONGEST_DISTANCE) + LONGEST_DISTANCE)
            + self.distances(from_effect.clamp(-LONGEST_DISTANCE, LONGEST_DISTANCE) + 3 * LONGEST_DISTANCE + 1)
        )  # (cells, words, size)
        logits = self.pointers(hidden).float().transpose(1, 2)

        # A span ends at or after its start, and before the other span if that comes later.
        cause_first, anywhere = (cause < effect)[:, None], mask[rows]
        cause_end = anywhere & (from_cause >= 0) & ~(cause_first & (from_effect >= 0))
        effect_end = anywhere & (from_effect >= 0) & (cause_first | (from_cause < 0))
        logits = logits.masked_fill(~torch.stack([cause_end, effect_end, anywhere, anywhere], dim=1), FORBIDDEN)
        none = logits.new_tensor([FORBIDDEN, FORBIDDEN, 0, 0])[:, None].expand(rows.shape[0], -1, -1)
        return torch.cat([logits, none], dim=-1)

    def loss(self, features: Tensor, mask: Tensor, pairs: Tensor) -> Tensor:
        """`pairs` is (batch, pairs, 6), with -100 for padding and for a missing signal."""
        # Sides that share a word lie in a shut cell, where their loss would swamp all others.
        are_apart = (pairs[..., 1] < pairs[..., 2]) | (pairs[..., 3] < pairs[..., 0])
        rows, slots = are_apart.nonzero(as_tuple=True)
        gold = pairs[rows, slots]  # (cells, 6)
        cells = self.score_cells(features, mask)
        is_gold = torch.zeros_like(cells, dtype=torch.bool)
        is_gold[rows, gold[:, 0], gold[:, 2]] = True
        # Multi-label log-sum-exp: the other cells below zero, the gold ones above it.
        others = cells.masked_fill(is_gold, FORBIDDEN).flatten(1).logsumexp(1)
        cell_loss = nn.functional.softplus(others).sum() + nn.functional.softplus(-cells[is_gold]).sum()

        logits = self.point(features, mask, rows, gold[:, 0], gold[:, 2])
        targets = gold[:, [1, 3, 4, 5]]
        targets = targets.masked_fill(targets == IGNORED, mask.shape[1])
        losses = nn.functional.cross_entropy(logits.transpose(1, 2), targets, reduction="none")  # (cells, 4)
        return (cell_loss + (losses * losses.new_tensor([1, 1, 0.25, 0.25])).sum()) / len(pairs)

    def candidates(self, features: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The likely pairs, (batch, candidates, 6) with -100 where there is none, and their logits."""
        words = mask.shape[1]
        cells = self.score_cells(features, mask).flatten(1)
        most: Any = (cells > LOWEST_LOGIT).sum(1).max().clamp(1, MOST_CANDIDATES)
        scores, flat = cells.topk(most)
        # A text's best cell is always pointed from, since ONNX Runtime cannot reduce an empty tensor.
        is_pointed = (scores > LOWEST_LOGIT) | (flat == flat[:, :1])
        rows, slots = is_pointed.nonzero(as_tuple=True)
        cause, effect = flat[rows, slots] // words, flat[rows, slots] % words
        logits = self.point(features, mask, rows, cause, effect)
        cause_end, effect_end = logits[:, :2].argmax(-1).unbind(1)

        ends = nn.functional.pad(logits[:, 3, :-1], (0, LONGEST_SIGNAL - 1), value=FORBIDDEN)
        reached = torch.arange(words, device=mask.device)[:, None] + torch.arange(LONGEST_SIGNAL, device=mask.device)
        signals = logits[:, 2, :-1, None] + ends[:, reached]  # (cells, start, length)
        best, where = signals.flatten(1).max(1)
        start = where // LONGEST_SIGNAL
        signal = torch.stack([start, start + where % LONGEST_SIGNAL], 1).masked_fill(best[:, None] < 0, IGNORED)

        found = torch.cat([torch.stack([cause, cause_end, effect, effect_end], dim=1), signal], dim=1)  # (cells, 6)
        pairs = found[is_pointed.long().flatten().cumsum(0).view_as(flat) - 1]
        return pairs.masked_fill((scores <= LOWEST_LOGIT)[..., None], IGNORED), scores
