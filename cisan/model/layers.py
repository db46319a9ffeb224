"""The blocks between the encoder and the heads. Padding reaches no real position in any of them."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode


class Convolutions(nn.ModuleList):
    """Parallel 1-D convolutions, one for each window size."""

    def __init__(self, input_size: int, window_sizes: Sequence[int], num_filters: int) -> None:
        super().__init__(nn.Conv1d(input_size, num_filters, size) for size in window_sizes)

    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[nn.Conv1d]: ...

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        channels = (states * mask[..., None]).transpose(1, 2)  # (batch, size, words)
        maps = []
        for convolution in self:
            size = convolution.weight.shape[-1]
            maps.append(convolution(nn.functional.pad(channels, ((size - 1) // 2, size // 2))))
        return torch.cat(maps, dim=1).transpose(1, 2).relu()  # (batch, words, windows * filters)

    @torch.no_grad()
    def infuse(self, centroids: Tensor, scale: float = 1, bias: float = 0) -> None:
        """Write (clusters, n, size) centroids into the middle n positions of each window's first filters.

        Each is `scale` times as long as a fresh filter, and silent below the share `bias` of its centroid's response.
        """
        clusters, n, _ = centroids.shape
        # Raw centroids share a large offset and are far longer than a fresh filter.
        centred = centroids - centroids.mean(0) if clusters > 1 else centroids
        directions = nn.functional.normalize(centred.flatten(1), dim=1).view_as(centred).transpose(1, 2)
        for convolution in self:
            weight = convolution.weight  # (filters, size, window)
            left = (weight.shape[-1] - n) // 2
            seeds = directions * scale * weight.flatten(1).norm(dim=1).mean()
            weight[:clusters, :, left : left + n] = seeds
            convolution.get_parameter("bias")[:clusters] -= bias * (seeds * centroids.transpose(1, 2)).sum((1, 2))


class DilatedConvolutions(nn.Module):
    """One stack of dilated convolutions, applied several times over. The outputs of all rounds are concatenated."""

    ROUNDS = 4

    def __init__(self, input_size: int, dilations: Sequence[int], num_filters: int) -> None:
        super().__init__()
        self.entry = nn.Conv1d(input_size, num_filters, 3, padding=1)
        self.stack = nn.ModuleList(nn.Conv1d(num_filters, num_filters, 3, padding=it, dilation=it) for it in dilations)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        is_real = mask[:, None]
        channels = self.entry(states.transpose(1, 2) * is_real) * is_real  # (batch, filters, words)
        rounds = []
        for _ in range(self.ROUNDS):
            for convolution in self.stack:
                channels = convolution(channels).relu() * is_real
            rounds.append(channels)
        return torch.cat(rounds, dim=1).transpose(1, 2)  # (batch, words, rounds * filters)


class SelfAttention(nn.Module):
    """Multi-head self-attention, concatenated with its input."""

    def __init__(self, size: int, num_heads: int) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.projection = nn.Linear(size, 3 * size)
        self.output = nn.Linear(size, size)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        # each (batch, heads, words, size / heads)
        query, key, value = self.projection(states).view(*mask.shape, 3, self.num_heads, -1).permute(2, 0, 3, 1, 4)
        attended = nn.functional.scaled_dot_product_attention(query, key, value, attn_mask=mask[:, None, None])
        return torch.cat([states, self.output(attended.transpose(1, 2).flatten(2))], dim=-1)


class BiLSTM(nn.Module):
    """Two one-way LSTMs. Reversing each text within its own length keeps the fused kernel that packing loses."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.rightwards = nn.LSTM(input_size, hidden_size, batch_first=True)
        self.leftwards = nn.LSTM(input_size, hidden_size, batch_first=True)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        positions = torch.arange(mask.shape[1], device=mask.device)
        reverse = torch.where(mask, mask.sum(1, keepdim=True) - 1 - positions, positions)
        rows = torch.arange(mask.shape[0], device=mask.device)[:, None]
        leftwards = self.leftwards(states[rows, reverse])[0][rows, reverse]
        return torch.cat([self.rightwards(states)[0], leftwards], dim=-1)  # (batch, words, 2 * hidden)


class _OneDnn(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        if function is nn.functional.linear and all(it is None or it.dtype == torch.float32 for it in arguments):
            return function(arguments[0].to_mkldnn(), *arguments[1:], **options or {}).to_dense()
        return function(*arguments, **options or {})


def fast_products(encoder: Any) -> AbstractContextManager[Any]:
    """For inference in float32 on x86. Torch's default matrix product runs at half speed on AMD's processors."""
    is_plain = not (torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or torch.jit.is_tracing())
    suits = encoder.device.type == "cpu" and torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    return _OneDnn() if is_plain and suits and not torch.compiler.is_compiling() else nullcontext()
