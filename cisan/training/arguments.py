"""The flags of `run_ner.py`, beside those for the data."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import torch
from transformers import TrainingArguments

from cisan.model.errors import CisanError
from cisan.model.torch_engine import has_native_bf16

from .centroids import NgramArguments
from .data import flag
from .presets import PRESETS, find_preset

PAPER_MODEL = {"dropout": 0.5, "max_seq_length": 100}
PAPER_RECIPE = {
    "num_train_epochs": 100,
    "learning_rate": 1e-5,
    "head_learning_rate": 1e-5,
    "per_device_train_batch_size": 8,
    "weight_decay": 0.0,
    "lr_scheduler_type": "constant",
}
SWITCH = {"nargs": "?", "const": True}  # or a switch whose default is None would need a value
# Flags that only seeded filters have a use for.
CLUSTERING = ("num_clusters", "share", "smoothing", "in_context", "cause_phrases", "effect_phrases")
INFUSING = ("centroids", "infusion_scale", "infusion_bias", *CLUSTERING)


class Flags:
    def with_defaults(self, defaults: Mapping[str, Any]) -> Self:
        """A copy in which these fill the flags that were not given."""
        filled = copy(self)
        filled.__dict__.update({name: value for name, value in defaults.items() if getattr(self, name) is None})
        return filled

    def given(self, *names: str) -> str:
        """Those of these flags that differ from their defaults, as the user would write them."""
        return " and ".join(f"--{name}" for name in names if getattr(self, name) != getattr(type(self), name))


@dataclass
class EncoderArguments(NgramArguments, Flags):
    """What `run_ner.py` and `prepare_ngrams.py` share."""

    model_name_or_path: str | None = flag(None, "An encoder, a cisan model, or base. Default: by the data's language.")
    preset: str | None = flag(None, f"One of {', '.join(PRESETS)}. Default: by the data.")
    word_vectors: str | None = flag(None, "A GloVe-format file, for a static preset. Default: the encoder's table.")

    def __post_init__(self) -> None:
        super().__post_init__()
        is_static = self.preset is not None and find_preset(self.preset).is_static
        if self.word_vectors and (self.model_name_or_path or not is_static):
            names = ", ".join(name for name, preset in PRESETS.items() if preset.is_static)
            raise CisanError(f"--word_vectors takes the place of --model_name_or_path, for the presets {names}")


@dataclass
class ModelArguments(EncoderArguments):
    centroids: str | None = flag(None, "A file from prepare_ngrams.py. Default: made from the training split.")
    infusion_scale: float | None = flag(None, "The length of a seed, over that of a fresh filter. Default: by preset.")
    infusion_bias: float = flag(0.0, "The share of its own centroid's response below which a seeded filter is silent.")
    dropout: float | None = flag(None, "Above the encoder. Default: 0.1, and 0.3 for the static presets.")
    max_seq_length: int | None = flag(None, "Tokens in a window. Default: enough for 99%% of the gold.")
    lora_rank: int = flag(0, "Train the encoder through LoRA adapters of this rank, merged at the end.")
    freeze_embeddings: bool = flag(True, "Leave the encoder's word embeddings as they are.")
    negatives: float = flag(0.3, "The share of texts that is also shown with a subject that they do not speak of.")
    folds: int = flag(1, "Train this many models by cross-validation, and let them vote.")
    votes: int | None = flag(None, "The votes that a finding needs. Default: chosen on the development split.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.centroids and (unused := self.given("ngram_size", *CLUSTERING)):
            raise CisanError(f"the centroids are made already; leave out --centroids, or {unused}")
        if self.lora_rank and self.preset and PRESETS[self.preset].is_static:
            raise CisanError(f"the preset {self.preset} has no layers to adapt; leave out --lora_rank")
        if not 0 <= (self.dropout or 0) < 1 or (self.infusion_scale is not None and self.infusion_scale <= 0):
            raise CisanError("--dropout must be from 0 to below 1, and --infusion_scale above 0")
        if self.lora_rank < 0 or (self.max_seq_length is not None and self.max_seq_length < 8):
            raise CisanError("--lora_rank must be 0 or more, and --max_seq_length 8 or more")
        if not 1 <= (1 if self.votes is None else self.votes) <= self.folds or not 0 <= self.negatives <= 1:
            raise CisanError("--folds must be 1 or more, --votes from 1 to --folds, and --negatives from 0 to 1")


@dataclass
class RecipeArguments(TrainingArguments, Flags):
    """`TrainingArguments` with cisan's defaults. Those left at `None` follow the preset, the data or the machine."""

    head_learning_rate: float | None = flag(None, "Of all that lies above the encoder. Default: 1e-3.")
    crf_rate_multiplier: float | None = flag(None, "The CRF's learning rate over the encoder's. Default: the head's.")
    filter_learning_rate: float | None = flag(None, "The convolutions'. Default: the head's.")
    paper_settings: bool = flag(False, "The CISAN paper's defaults: 100 epochs at 1e-5, batches of 8, dropout 0.5.")
    overwrite_output_dir: bool = flag(False, "Replace a finished model, and start afresh rather than resume.")

    do_train: bool = flag(False, "Train. With none of the three do_ flags, all are done.")
    do_eval: bool = flag(False, "Score the development split.")
    do_predict: bool = flag(False, "Predict, and score, the test split.")
    push_to_hub: bool = flag(False, "Publish the finished model, as cisan publish does.")
    use_cpu: bool = flag(False, "Leave a GPU unused.")
    learning_rate: float | None = flag(None, "The encoder's. Default: by its size.")
    num_train_epochs: float | None = flag(None, "Default: 6, and up to 20 for little data.")
    bf16: bool | None = flag(None, "Default: where the hardware has it.", **SWITCH)
    per_device_train_batch_size: int | None = flag(None, "Windows in a step. Default: 16, and fewer for little data.")
    per_device_eval_batch_size: int = flag(8, "Windows in a step of evaluation.")
    lr_scheduler_type: str | None = flag(None, "Default: linear.")
    warmup_steps: float = flag(0.1, "Steps of warm-up or, below 1, their share.")
    weight_decay: float | None = flag(None, "AdamW's, on matrices only. Default: 0.01.")
    train_sampling_strategy: str = flag("group_by_length", "Or random, or sequential.")
    eval_strategy: str | None = flag(None, "When to score the development split: no, steps, or epoch (the default).")
    eval_steps: float | None = flag(None, "Steps between scores. Default: --save_steps, or 500.")
    save_strategy: str | None = flag(None, "When to save a checkpoint. Default: as scored.")
    save_steps: float | None = flag(None, "Steps between checkpoints. Default: --eval_steps, or 500.")
    save_total_limit: int | None = flag(1, "Checkpoints to keep, beside the best.")
    load_best_model_at_end: bool | None = flag(None, "Default: with 30 development texts or more.", **SWITCH)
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
        self.__dict__.update(self.with_defaults(PAPER_RECIPE if self.paper_settings else {}).__dict__)
        self.lr_scheduler_type = self.lr_scheduler_type or "linear"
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
        self.insists_on_best = bool(self.load_best_model_at_end)
        if self.load_best_model_at_end is None:
            self.load_best_model_at_end = self.eval_strategy == self.save_strategy != "no"
        if self.eval_strategy == "no":
            self.metric_for_best_model = None

    def identity(self) -> dict[str, Any]:
        """What a run must share with the one that it resumes."""
        names = "learning_rate head_learning_rate num_train_epochs max_steps per_device_train_batch_size seed"
        more = "warmup_steps gradient_accumulation_steps weight_decay crf_rate_multiplier filter_learning_rate"
        return {name: getattr(self, name) for name in f"{names} {more}".split()}
