"""Layers that compute as usual in torch, and are exported as ONNX Runtime's fused and int8 operators."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface

from cisan.model.layers import Convolutions

from .packing import to_int8

ATTENTION = "cisan_onnx"
# Encoders whose attention has no bias, and masks nothing but padding.
PLAIN_ATTENTION = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
NARROWEST_QUANTISED = 256
SHARE_OF_OUTLIERS, HEADROOM = 0.5, 1.2
LARGEST_WEIGHT = 63  # on processors without VNNI, larger ones overflow a 16-bit sum


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, steps: Tensor, zero: Tensor, weight: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
        return steps @ (weight * scale) + bias

    @staticmethod
    def symbolic(graph: Any, steps: Any, zero: Any, weight: Any, scale: Any, bias: Any) -> Any:
        one, none = (graph.op("Constant", value_t=it) for it in (torch.tensor(1.0), torch.tensor(0, dtype=torch.int8)))
        whole = graph.op("QuantizeLinear", steps, one, zero)
        product = graph.op("com.microsoft::MatMulIntegerToFloat", whole, weight, one, scale, zero, none, bias)
        return product.setType(steps.type().with_sizes([None, None, weight.type().sizes()[1]]))


class Int8Linear(nn.Module):
    """Its input's range is fixed from samples, so no text depends on its batch.

    A few input channels are so large that they would leave the others no steps, so the weights take over part of them.
    """

    def __init__(self, linear: nn.Linear, lowest: Tensor, highest: Tensor) -> None:
        super().__init__()
        peaks = highest.maximum(-lowest)  # (inputs,)
        shares = (peaks / peaks.median().clamp(min=1e-6)).clamp(min=1) ** SHARE_OF_OUTLIERS
        low, high = HEADROOM * (lowest / shares).min().clamp(max=0), HEADROOM * (highest / shares).max().clamp(min=1e-6)
        step = (high - low) / 255
        rows, scale = to_int8(linear.weight.detach() * shares * step, LARGEST_WEIGHT)
        self.to_steps, self.zero = nn.Buffer(1 / (shares * step)), nn.Buffer((-low / step).round().to(torch.uint8))
        self.weight, self.scale = nn.Buffer(rows.T.contiguous()), nn.Buffer(scale.flatten())
        self.bias = nn.Buffer(torch.zeros(len(rows)) if linear.bias is None else linear.bias.detach())

    def forward(self, inputs: Tensor) -> Tensor:
        return _Int8Product.apply(inputs * self.to_steps, self.zero, self.weight, self.scale, self.bias)


class _Windows(nn.Module):
    """A convolution as one product over its shifted inputs, which int8 makes several times faster."""

    def __init__(self, convolution: nn.Conv1d) -> None:
        super().__init__()
        filters, size, self.width = convolution.weight.shape
        self.product = nn.Linear(size * self.width, filters)
        self.product.load_state_dict({"weight": convolution.weight.mT.flatten(1), "bias": convolution.bias})

    def forward(self, states: Tensor) -> Tensor:
        padded = nn.functional.pad(states, (0, 0, (self.width - 1) // 2, self.width // 2))
        return self.product(torch.cat([padded[:, at : at + 1 - self.width or None] for at in range(self.width)], -1))


class _Products(nn.ModuleList):
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return torch.cat([windows(states * mask[..., None]) for windows in self], dim=-1).relu()


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, query: Tensor, key: Tensor, value: Tensor, lengths: Tensor, heads: int, scale: float) -> Tensor:
        is_real = torch.arange(query.shape[1]) < lengths[:, None, None, None]
        query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (query, key, value))
        attended = nn.functional.scaled_dot_product_attention(query, key, value, is_real, scale=scale)
        return attended.transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, lengths: Any, heads: int, scale: float) -> Any:
        inputs = query, key, value, graph.op("prim::Constant").setType(torch.OptionalType.ofTensor()), lengths
        attended = graph.op("com.microsoft::MultiHeadAttention", *inputs, num_heads_i=heads, scale_f=scale)
        return attended.setType(query.type())


def _attend(_: Any, query: Tensor, key: Tensor, value: Tensor, lengths: Tensor, scaling: float, **__: Any) -> Any:
    batch, heads, size = lengths.shape[0], query.shape[1], query.shape[3]
    joined = (part.transpose(1, 2).reshape(batch, -1, int(heads * size)) for part in (query, key, value))
    return _Attention.apply(*joined, lengths, int(heads), scaling), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, lambda attention_mask, **_: attention_mask.int().sum(1).int())


def fuse_attention(encoder: Any) -> None:
    if encoder.config.model_type in PLAIN_ATTENTION:
        encoder.set_attn_implementation(ATTENTION)


@torch.no_grad()
def quantise(model: Any, read_samples: Callable[[], object]) -> None:
    """Replace the wide linear layers. `read_samples` runs the model, to show the range of their inputs."""
    if isinstance(convolutions := dict(model.cisan.blocks).get("convolutions"), Convolutions):
        model.cisan.blocks["convolutions"] = _Products(map(_Windows, convolutions))
    ranges: dict[str, tuple[Tensor, Tensor]] = {}

    def watch(name: str, _: nn.Module, inputs: Sequence[Tensor]) -> None:
        seen = torch.cat([inputs[0].flatten(0, -2), *(edge[None] for edge in ranges.get(name, ()))])
        ranges[name] = seen.amin(0), seen.amax(0)

    for name, module in model.named_modules():
        if type(module) is nn.Linear and module.in_features >= NARROWEST_QUANTISED and "tag_head" not in name:
            module.register_forward_pre_hook(partial(watch, name))
    read_samples()
    for name, (lowest, highest) in ranges.items():
        model.set_submodule(name, Int8Linear(model.get_submodule(name), lowest, highest))
    embeddings = model.get_input_embeddings().half()
    embeddings.register_forward_hook(lambda _, __, vectors: vectors.float())
