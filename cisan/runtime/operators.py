"""Layers that compute as usual in torch, and are exported as ONNX Runtime's fused and int8 operators."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from cisan.model.layers import Convolutions

from .packing import to_int8

ATTENTION = "cisan_onnx"
# Encoders whose attention, in a window without padding, has no mask and no bias.
PLAIN_ATTENTION = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
NARROWEST_QUANTISED = 256
LARGEST_WEIGHT = 63  # on processors without VNNI, larger ones overflow a 16-bit sum


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, inputs: Tensor, weight: Tensor, scale: Tensor, bias: Tensor) -> Tensor:
        return inputs @ (weight * scale) + bias

    @staticmethod
    def symbolic(graph: Any, inputs: Any, weight: Any, scale: Any, bias: Any) -> Any:
        zero = graph.op("Constant", value_t=torch.tensor(0, dtype=torch.int8))
        product = graph.op("com.microsoft::DynamicQuantizeMatMul", inputs, weight, scale, zero, bias)
        return product.setType(inputs.type().with_sizes([None, None, weight.type().sizes()[1]]))


class Int8Linear(nn.Module):
    """A few input channels are so large that they leave the others no steps, so the weights take over part of them."""

    def __init__(self, weight: Tensor, bias: Tensor | None, input_peaks: Tensor) -> None:
        super().__init__()
        shares = (input_peaks / input_peaks.median().clamp(min=1e-6)).clamp(min=1).sqrt()  # (inputs,)
        rows, scale = to_int8(weight.detach() * shares, LARGEST_WEIGHT)
        self.damping, self.weight, self.scale = map(nn.Buffer, (1 / shares, rows.T.contiguous(), scale.flatten()))
        self.bias = nn.Buffer(torch.zeros(len(weight)) if bias is None else bias.detach())

    def forward(self, inputs: Tensor) -> Tensor:
        return _Int8Product.apply(inputs * self.damping, self.weight, self.scale, self.bias)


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
        return torch.cat([windows(states) for windows in self], dim=-1).relu()


class _Attention(torch.autograd.Function):
    @staticmethod
    def forward(_: Any, query: Tensor, key: Tensor, value: Tensor, heads: int, scale: float) -> Tensor:
        query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (query, key, value))
        return nn.functional.scaled_dot_product_attention(query, key, value, scale=scale).transpose(1, 2).flatten(2)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, heads: int, scale: float) -> Any:
        attended = graph.op("com.microsoft::MultiHeadAttention", query, key, value, num_heads_i=heads, scale_f=scale)
        return attended.setType(query.type())


def _attend(_: Any, query: Tensor, key: Tensor, value: Tensor, *__: Any, scaling: float, **___: Any) -> Any:
    heads, size = int(query.shape[1]), int(query.shape[3])
    joined = (part.transpose(1, 2).reshape(1, -1, heads * size) for part in (query, key, value))
    return _Attention.apply(*joined, heads, scaling), None


AttentionInterface.register(ATTENTION, _attend)


def fuse_attention(encoder: Any) -> None:
    if encoder.config.model_type in PLAIN_ATTENTION:
        encoder.set_attn_implementation(ATTENTION)


@torch.no_grad()
def quantise(model: Any, read_samples: Callable[[], object]) -> None:
    """Replace the wide linear layers. `read_samples` runs the model, to show which input channels are large."""
    if isinstance(convolutions := dict(model.cisan.blocks).get("convolutions"), Convolutions):
        model.cisan.blocks["convolutions"] = _Products(map(_Windows, convolutions))
    peaks: dict[str, Tensor] = {}

    def watch(name: str, _: nn.Module, inputs: Sequence[Tensor]) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(0)
        peaks[name] = peaks.get(name, peak).maximum(peak)

    for name, module in model.named_modules():
        if type(module) is nn.Linear and module.in_features >= NARROWEST_QUANTISED and "tag_head" not in name:
            module.register_forward_pre_hook(partial(watch, name))
    read_samples()
    for name, peak in peaks.items():
        linear = model.get_submodule(name)
        model.set_submodule(name, Int8Linear(linear.weight, linear.bias, peak))
    embeddings = model.get_input_embeddings().half()
    embeddings.register_forward_hook(lambda _, __, vectors: vectors.float())
