"""Scores windows with the torch model."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .decoding import Scores

BATCH_TOKENS = 2048


def has_native_bf16(on_gpu: bool) -> bool:
    if on_gpu:
        return torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False)
    return any(torch.cpu.get_capabilities().get(feature) for feature in ("avx512_bf16", "amx_bf16"))


def pad_windows(windows: Sequence[Sequence[int]], pad_id: int) -> dict[str, torch.Tensor]:
    longest = max(map(len, windows))
    return {
        "input_ids": torch.tensor([[*ids, *[pad_id] * (longest - len(ids))] for ids in windows]),
        "attention_mask": (torch.arange(longest) < torch.tensor([len(ids) for ids in windows])[:, None]).long(),
    }


def batches_by_length(windows: Sequence[Sequence[int]]) -> Iterator[list[int]]:
    """Indexes of windows of like length, at most `BATCH_TOKENS` padded tokens at a time."""
    batch: list[int] = []
    for index in sorted(range(len(windows)), key=lambda index: len(windows[index])):
        if batch and (len(batch) + 1) * len(windows[index]) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


class TorchEngine:
    def __init__(self, model: Any) -> None:
        self.model = model.eval()

    @torch.inference_mode()
    def __call__(self, windows: Sequence[tuple[int, ...]]) -> list[Scores]:
        scores: dict[int, Scores] = {}
        for batch in batches_by_length(windows):
            inputs = pad_windows(
                [windows[index] for index in batch], self.model.config.encoder_config.pad_token_id or 0
            )
            output = self.model(**{name: tensor.to(self.model.device) for name, tensor in inputs.items()})
            scores.update(zip(batch, map(Scores, output.spans.cpu().numpy(), output.pairs.cpu().numpy()), strict=True))
        return [scores[index] for index in range(len(windows))]
