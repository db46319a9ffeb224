"""Trains a model with the stock Trainer, keeps its best epoch, and calibrates it."""

import ctypes
import logging
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from transformers import EvalPrediction, Trainer, set_seed

from cisan.auto import CisanForTokenClassification
from cisan.model.decoding import Scores
from cisan.model.document import Document
from cisan.model.errors import CisanError, require
from cisan.model.extractor import Extractor
from cisan.model.subjects import need_subject
from cisan.model.torch_engine import TorchEngine

from .arguments import PAPER_MODEL, ModelArguments, RecipeArguments
from .building import build_model
from .calibration import calibrate, enough_candidates
from .data import Splits
from .features import Collator, featurise
from .metric import CauseEffectF1
from .negatives import stranger_threshold, strangers
from .output import find_checkpoint, fingerprint_of
from .presets import PRESETS, default_preset
from .schedule import keeps_best_epoch, with_schedule
from .scores import deciding_scores

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

logger = logging.getLogger("cisan")


def fit(splits: Splits, options: ModelArguments, arguments: RecipeArguments) -> tuple[CisanForTokenClassification, Any]:
    """The trained model and its tokenizer."""
    if not splits.train or not splits.validation:
        raise CisanError("training needs at least two different texts; give --train_file or --dataset_name")
    _keep_freed_memory()
    options = options.with_defaults(PAPER_MODEL if arguments.paper_settings else {})
    set_seed(arguments.seed)
    model, tokenizer = build_model(splits.train, options, arguments.process_index == 0)
    backend, config = tokenizer.backend_tokenizer, model.config
    negatives = strangers(splits.train, options.negatives, arguments.seed) if config.reads_subject else []
    train, validation = (featurise(part, backend, config) for part in ([*splits.train, *negatives], splits.validation))
    if train.unreachable:
        logger.warning(
            f"{len(train.unreachable)} of {train.gold} training {'pairs' if config.pair_size else 'spans'} are beyond "
            "this model: they overlap, end inside a word, or outrun a window or paragraph; cisan check lists them"
        )
    for document in splits.validation if config.reads_subject else ():
        need_subject(document)
    arguments = arguments.with_defaults(PRESETS[options.preset or default_preset(splits.train)].recipe)
    is_warm = bool(model.name_or_path)  # only a loaded model has one
    arguments = with_schedule(arguments, options, len(train.examples), config.encoder_config.hidden_size, is_warm)
    arguments.load_best_model_at_end = keeps_best_epoch(arguments, splits.validation)

    identity = {"data": fingerprint_of(train.examples), **asdict(replace(options, votes=None)), **arguments.identity()}
    with arguments.main_process_first(local=False):
        checkpoint = arguments.resume_from_checkpoint or find_checkpoint(
            Path(arguments.output_dir or ""), identity, start_afresh=arguments.overwrite_output_dir
        )
    if checkpoint:
        if not Path(checkpoint, "trainer_state.json").exists():
            raise CisanError(f"{checkpoint}: this is no checkpoint; name a checkpoint-N folder, or leave the flag out")
        logger.info(f"resuming from {checkpoint}")

    if not getattr(config.encoder_config, "num_hidden_layers", True):  # or static vectors would learn positions
        model.cisan.encoder.requires_grad_(False)
    model.get_input_embeddings().requires_grad_(not options.freeze_embeddings)
    with _adapters(model, options.lora_rank):
        trainer = Trainer(
            model,
            arguments,
            data_collator=Collator(tokenizer.pad_token_id),
            train_dataset=train.examples,
            eval_dataset=validation.examples,
            processing_class=tokenizer,
            compute_metrics=_scorer(splits.validation, model, tokenizer),
            optimizers=(_optimizer(model.to(arguments.device), arguments), None),
        )
        trainer.train(resume_from_checkpoint=checkpoint, ignore_keys_for_eval=["logits"])
        trainer.save_state()
        trainer.accelerator.unwrap_model(model, keep_fp32_wrapper=False)  # what follows runs as users will run it
    extractor = Extractor(config, backend, TorchEngine(model))
    if negatives:
        config.stranger_threshold = stranger_threshold(extractor, splits.validation)
    if model.pair_head is not None:
        raw = enough_candidates(extractor, model.pair_head, splits.validation)
        config.calibration, config.threshold = calibrate(raw, splits.validation)
    return model, tokenizer


def _keep_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, and mapping it again can take half of a step."""
    for cache in "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY":  # a kernel for each shape would pin the heap
        os.environ.setdefault(cache, "64")
    if platform.libc_ver()[0] == "glibc":
        for option in M_MMAP_THRESHOLD, M_TRIM_THRESHOLD:
            ctypes.CDLL(None).mallopt(option, 2_000_000_000)


@contextmanager
def _adapters(model: CisanForTokenClassification, rank: int) -> Iterator[None]:
    """LoRA on the encoder's linear layers, merged at the end, since an adapter alone loads through no Auto class."""
    if not rank:
        yield
        return
    peft = require("peft", "peft")
    settings = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear")
    tuner = peft.LoraModel(model.cisan.encoder, settings, "default")
    yield
    tuner.merge_and_unload()


def _optimizer(model: CisanForTokenClassification, arguments: RecipeArguments) -> torch.optim.Optimizer:
    groups: dict[tuple[Any, Any], list[torch.nn.Parameter]] = {}
    for name, weight in model.named_parameters():
        rate = arguments.learning_rate if name.startswith("cisan.encoder.") else arguments.head_learning_rate
        if name.startswith("tag_head.crf.") and arguments.crf_rate_multiplier and arguments.learning_rate:
            rate = arguments.learning_rate * arguments.crf_rate_multiplier
        if name.startswith("cisan.blocks.convolutions.") and arguments.filter_learning_rate is not None:
            rate = arguments.filter_learning_rate
        if weight.requires_grad:
            groups.setdefault((rate, arguments.weight_decay if weight.ndim > 1 else 0.0), []).append(weight)
    optimizer_class, settings = Trainer.get_optimizer_cls_and_kwargs(arguments, model)
    return optimizer_class(
        [{"params": weights, "lr": rate, "weight_decay": decay} for (rate, decay), weights in groups.items()],
        **settings,
    )


def _scorer(
    references: Sequence[Document], model: CisanForTokenClassification, tokenizer: Any
) -> Callable[[EvalPrediction], dict[str, float]]:
    """`compute_metrics`: decodes the Trainer's outputs as extraction would."""
    metric = CauseEffectF1(keep_in_memory=True)

    def compute_metrics(output: EvalPrediction) -> dict[str, float]:
        # The Trainer may reorder the windows, so their scores are looked up by their tokens.
        rows = (ids[(ids >= 0) & (ids != tokenizer.pad_token_id)].tolist() for ids in output.inputs)
        scores = dict(zip(map(tuple, rows), map(Scores, *output.predictions), strict=True))
        extractor = Extractor(model.config, tokenizer.backend_tokenizer, lambda windows: [scores[w] for w in windows])
        figures = metric.compute(predictions=list(extractor.stream(references)), references=references)
        chosen = deciding_scores(figures, model.config)
        return {"f1": fmean(chosen.values()), **chosen}

    return compute_metrics
