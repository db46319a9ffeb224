"""The flags of `run_ner.py`, beside those for the data."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import torch
from transformers import TrainingArguments

from cisan.model.errors import CisanError
from cisan.model.torch_engine import has_native_bf16

from .data import flag
from .presets import PRESETS, find_preset


@dataclass
class ModelArguments:
    model_name_or_path: str | None = flag(None, "An encoder, a cisan model, or base. Default: by the data's language.")
    preset: str | None = flag(None, f"One of {', '.join(PRESETS)}. Default: by the data.")
    centroids: str | None = flag(None, "A file from prepare_ngrams.py. Default: made from the training split.")
    max_seq_length: int | None = flag(None, "Tokens in a window. Default: enough for 99%% of the gold.")
    lora_rank: int = flag(0, "Train the encoder through LoRA adapters of this rank, merged at the end.")
    freeze_embeddings: bool = flag(True, "Leave the encoder's word embeddings as they are.")
    negatives: float = flag(0.3, "The share of texts that is also shown with a subject that they do not speak of.")
    folds: int = flag(1, "Train this many models by cross-validation, and let them vote.")
    votes: int | None = flag(None, "The votes that a finding needs. Default: chosen on the development split.")

    def __post_init__(self) -> None:
        if self.preset is not None and not find_preset(self.preset).is_infused and self.centroids:
            raise CisanError(f"the preset {self.preset} has no infused filters; leave out --centroids")
        if self.lora_rank < 0 or (self.max_seq_length is not None and self.max_seq_length < 8):
            raise CisanError("--lora_rank must be 0 or more, and --max_seq_length 8 or more")
        if not 1 <= (1 if self.votes is None else self.votes) <= self.folds or not 0 <= self.negatives <= 1:
            raise CisanError("--folds must be 1 or more, --votes from 1 to --folds, and --negatives from 0 to 1")


@dataclass
class RecipeArguments(TrainingArguments):
    """`TrainingArguments` with cisan's defaults. Those left at `None` follow the preset, the data or the machine."""

    head_learning_rate: float | None = flag(None, "Of all that lies above the encoder. Default: 1e-3.")
    crf_rate_multiplier: float | None = flag(None, "The CRF's learning rate over the encoder's. Default: the head's.")
    overwrite_output_dir: bool = flag(False, "Replace a finished model, and start afresh rather than resume.")

    do_train: bool = flag(False, "Train. With none of the three do_ flags, all are done.")
    do_eval: bool = flag(False, "Score the development split.")
    do_predict: bool = flag(False, "Predict, and score, the test split.")
    push_to_hub: bool = flag(False, "Publish the finished model, as cisan publish does.")
    use_cpu: bool = flag(False, "Leave a GPU unused.")
    learning_rate: float | None = flag(None, "The encoder's. Default: by its size.")
    num_train_epochs: float | None = flag(None, "Default: 6, and up to 20 for little data.")
    bf16: bool | None = flag(None, "Default: where the hardware has it.")
    per_device_train_batch_size: int | None = flag(None, "Windows in a step. Default: 16.")
    per_device_eval_batch_size: int = flag(8, "Windows in a step of evaluation.")
    warmup_steps: float = flag(0.1, "Steps of warm-up or, below 1, their share.")
    weight_decay: float | None = flag(None, "AdamW's, on matrices only. Default: 0.01.")
    train_sampling_strategy: str = flag("group_by_length", "Or random, or sequential.")
    eval_strategy: str | None = flag(None, "When to score the development split: no, steps, or epoch (the default).")
    eval_steps: float | None = flag(None, "Steps between scores. Default: --save_steps, or 500.")
    save_strategy: str | None = flag(None, "When to save a checkpoint. Default: as scored.")
    save_steps: float | None = flag(None, "Steps between checkpoints. Default: --eval_steps, or 500.")
    save_total_limit: int | None = flag(1, "Checkpoints to keep, beside the best.")
    load_best_model_at_end: bool | None = flag(None, "Default: where scores and saves coincide.")
    metric_for_best_model: str | None = flag("f1", "Default: a mean of the F1 scores that suit the model.")
    logging_strategy: str = flag("epoch", "When to log the loss: no, steps or epoch.")
    disable_tqdm: bool | None = flag(False, "Hide the progress bar.")

    def __post_init__(self) -> None:
        if self.output_dir is None:
            raise CisanError("there is nowhere to write; give --output_dir")
        # The Trainer would upload the whole folder, predictions and all, so the finished model is published apart.
        self.publishes, self.push_to_hub = self.push_to_hub, False
        if not (self.do_train or self.do_eval or self.do_predict):
            self.do_train = self.do_eval = self.do_predict = True
        self._score_and_save_together()
        self.use_cpu = self.use_cpu or not torch.accelerator.is_available()
        if self.bf16 is None:
            self.bf16 = not self.fp16 and has_native_bf16(on_gpu=not self.use_cpu)
        self.label_names = ["labels", "pair_positions"]
        self.include_for_metrics = ["inputs"]
        try:
            super().__post_init__()
        except ValueError as error:
            raise CisanError(str(error)) from None
        self._n_gpu: int = min(self.n_gpu, 1)  # DataParallel cannot gather tables of spans that differ in length

    def _score_and_save_together(self) -> None:
        """Only then can the best checkpoint be kept, so a flag for one sets the other too."""
        interval = self.eval_steps or self.save_steps
        schedule = "steps" if interval or "steps" in (self.eval_strategy, self.save_strategy) else "epoch"
        self.eval_strategy, self.save_strategy = self.eval_strategy or schedule, self.save_strategy or schedule
        self.eval_steps, self.save_steps = interval or 500, self.save_steps or interval or 500
        if self.load_best_model_at_end is None:
            self.load_best_model_at_end = self.eval_strategy == self.save_strategy != "no"
        if self.eval_strategy == "no":
            self.metric_for_best_model = None

    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """A copy in which these fill the flags that were not given."""
        filled = copy(self)
        filled.__dict__.update({name: value for name, value in defaults.items() if getattr(self, name) is None})
        return filled

    def identity(self) -> dict[str, Any]:
        """What a run must share with the one that it resumes."""
        names = "learning_rate head_learning_rate num_train_epochs max_steps per_device_train_batch_size seed"
        more = "warmup_steps gradient_accumulation_steps weight_decay crf_rate_multiplier"
        return {name: getattr(self, name) for name in f"{names} {more}".split()}
