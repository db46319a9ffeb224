"""Scores windows with the torch model."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import torch

from .decoding import Scores
from .windows import batches_by_length, padded

BATCH_TOKENS, GPU_BATCH_TOKENS = 1024, 8192


def has_native_bf16(on_gpu: bool) -> bool:
    if on_gpu:
        return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16"))


def pad_windows(windows: Sequence[Sequence[int]], pad_id: int) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in padded(windows, pad_id).items()}


class TorchEngine:
    def __init__(self, model: Any) -> None:
        self.model = model.eval()
        self.uses_bf16 = model.device.type == "cuda" and has_native_bf16(on_gpu=True)

    @torch.inference_mode()
    def __call__(self, windows: Sequence[tuple[int, ...]]) -> list[Scores]:
        scores: dict[int, Scores] = {}
        for batch in batches_by_length(windows, GPU_BATCH_TOKENS if self.model.device.type == "cuda" else BATCH_TOKENS):
            inputs = pad_windows(
                [windows[index] for index in batch], self.model.config.encoder_config.pad_token_id or 0
            )
            with torch.autocast("cuda", torch.bfloat16) if self.uses_bf16 else nullcontext():
                output = self.model(**{name: tensor.to(self.model.device) for name, tensor in inputs.items()})
            scores.update(zip(batch, map(Scores, output.spans.cpu().numpy(), output.pairs.cpu().numpy()), strict=True))
        return [scores[index] for index in range(len(windows))]
