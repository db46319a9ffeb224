"""A trained model as one small file: only what training changed, in low rank and eight bits."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer, PreTrainedModel

from cisan.auto import CisanConfig, CisanForTokenClassification
from cisan.model.modeling_cisan import LOADING

from .opening import opening

ENCODER = "cisan.encoder."
FEWEST_TO_QUANTISE = 10_000


def _pretrained(name: str, revision: str) -> PreTrainedModel:
    with opening(name):
        return AutoModel.from_pretrained(name, revision=revision, **LOADING)


def pack(model: CisanForTokenClassification, encoder: str, revision: str, rank: int | None, path: Path) -> None:
    """`rank` is that of the changes to the encoder's matrices: LoRA's rank loses nothing, nor does `None`."""
    original = {ENCODER + key: weight for key, weight in _pretrained(encoder, revision).state_dict().items()}
    tensors: dict[str, Tensor] = {}
    for key, weight in model.state_dict().items():
        if key in original and weight.equal(original[key]):
            continue
        if key in original and rank is None:
            tensors |= _quantised(f"{key}:change", weight - original[key])
        elif key in original and weight.ndim == 2:
            left, strengths, right = torch.svd_lowrank(weight - original[key], rank, niter=8)
            tensors |= _quantised(f"{key}:left", (left * strengths).T) | _quantised(f"{key}:right", right.T)
        else:
            tensors |= _quantised(key, weight)
    metadata = {"encoder": encoder, "revision": revision, "config": model.config.to_json_string()}
    save_file({key: tensor.contiguous() for key, tensor in tensors.items()}, path, metadata)


def _quantised(key: str, weight: Tensor) -> dict[str, Tensor]:
    if not weight.is_floating_point() or weight.ndim < 2 or weight.numel() < FEWEST_TO_QUANTISE:
        return {key: weight}
    return dict(zip((key, f"{key}:scale"), to_int8(weight), strict=True))


def to_int8(weight: Tensor, largest: int = 127) -> tuple[Tensor, Tensor]:
    """Whole numbers, and for each row the scale that restores them."""
    scale = weight.abs().amax(tuple(range(1, weight.ndim)), keepdim=True).clamp(min=1e-12) / largest
    return (weight / scale).round().to(torch.int8), scale


def unpack(path: Path) -> tuple[CisanForTokenClassification, Any]:
    """The model and its tokenizer."""
    with safe_open(path, "pt") as file:
        metadata, keys = file.metadata(), file.keys()
        stored = {key: file.get_tensor(key) for key in keys}
    tensors = {key: tensor * stored.get(f"{key}:scale", 1) for key, tensor in stored.items()}
    encoder, revision = metadata["encoder"], metadata["revision"]
    with opening(encoder):
        tokenizer = AutoTokenizer.from_pretrained(encoder, revision=revision, add_prefix_space=True)
    model = CisanForTokenClassification(CisanConfig(**json.loads(metadata["config"])), _pretrained(encoder, revision))
    for key, weight in tqdm(model.state_dict().items(), "Assembling", unit=" weights", leave=False, disable=None):
        if f"{key}:left" in tensors:
            weight += tensors[f"{key}:left"].T @ tensors[f"{key}:right"]
        elif f"{key}:change" in tensors:
            weight += tensors[f"{key}:change"]
        elif key in tensors or not key.startswith(ENCODER):
            weight.copy_(tensors[key])
    return model, tokenizer
