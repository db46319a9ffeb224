"""Makes the model that a run starts from: a new one over an encoder, or an earlier cisan model."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel

from cisan.auto import CisanConfig, CisanForTokenClassification
from cisan.model.document import Document, role
from cisan.model.errors import CisanError
from cisan.model.modeling_cisan import window_sizes
from cisan.model.tags import bio_tags
from cisan.runtime.loading import load_model, resolve
from cisan.runtime.opening import opening

from .arguments import ModelArguments
from .centroids import Centroids, NgramArguments, fingerprint, make_centroids
from .encoders import check_legible, default_encoder, load_tokenizer, readable_languages
from .features import fit_windows
from .ngrams import choose_ngram_size
from .presets import PRESETS, has_links

LONGEST_WINDOW = 512

logger = logging.getLogger("cisan")


def load_encoder(name: str) -> PreTrainedModel:
    with opening(name):
        encoder = AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
    if isinstance(encoder.config, CisanConfig):
        raise CisanError(f"{name} is a trained cisan model; name a plain encoder")
    return encoder


class Plan(NamedTuple):
    """All that the data decides, before any weight is loaded."""

    name: str
    start: PreTrainedConfig
    tokenizer: Any
    preset: str
    settings: dict[str, Any]

    def sketch(self) -> CisanConfig:
        """A configuration that reads text as the model will."""
        return CisanConfig(**self.settings, **PRESETS[self.preset].settings)


def plan(documents: Sequence[Document], arguments: ModelArguments) -> Plan:
    name = resolve(arguments.model_name_or_path or default_encoder(documents))
    tokenizer = load_tokenizer(name)
    check_legible(documents, tokenizer, arguments.model_name_or_path or name)
    preset = arguments.preset or ("pairs" if has_links(documents) else "cisan")
    if preset == "pairs" and not any(document.pairs for document in documents):
        raise CisanError("the preset pairs needs data that links causes to effects; use --preset cisan")
    start = AutoConfig.from_pretrained(name, trust_remote_code=False)
    spelling = {role(span.label): span.label for document in reversed(documents) for span in document.spans}
    tags = bio_tags([spelling[label] for label in sorted(spelling)])
    settings: dict[str, Any] = {
        "id2label": dict(enumerate(tags)),
        "label2id": {tag: index for index, tag in enumerate(tags)},
        "languages": readable_languages(documents, tokenizer),
        "calibration": [1.0, 0.0],
        "threshold": None,
        **_window_settings(documents, tokenizer, getattr(start, "encoder_config", start), arguments.max_seq_length),
    }
    return Plan(name, start, tokenizer, preset, settings)


def build_model(documents: Sequence[Document], arguments: ModelArguments) -> tuple[CisanForTokenClassification, Any]:
    """The model and its tokenizer."""
    name, start, tokenizer, preset, settings = plan(documents, arguments)
    logger.info(f"training on {len(documents)} texts from {arguments.model_name_or_path or name}, preset {preset}")
    if isinstance(start, CisanConfig):
        return _continue(name, start, preset, settings, arguments), tokenizer

    encoder, vectors = load_encoder(name), None
    settings = {**settings, **PRESETS[preset].settings}
    if PRESETS[preset].is_infused:
        vectors = _centroids(documents, encoder, tokenizer, arguments.centroids).vectors
        settings |= {"window_sizes": window_sizes(vectors.shape[1]), "num_filters": _filters_for(len(vectors))}
    elif "window_sizes" not in settings:
        settings["window_sizes"] = window_sizes(choose_ngram_size(documents))
    return CisanForTokenClassification.from_encoder(encoder, vectors, **settings), tokenizer


def _filters_for(clusters: int) -> int:
    """At least the paper's 100, and an even number, so that two windows' maps divide among four heads."""
    return max(100, clusters + clusters % 2)


def _window_settings(
    documents: Sequence[Document], tokenizer: Any, encoder: PreTrainedConfig, asked: int | None
) -> dict[str, int]:
    # RoBERTa's family keeps two positions for itself.
    limit = min(getattr(encoder, "max_position_embeddings", LONGEST_WINDOW + 2) - 2, tokenizer.model_max_length)
    if asked and asked > limit + 2:
        raise CisanError(f"this encoder reads at most {limit} tokens at once; lower --max_seq_length")
    settings = fit_windows(documents, tokenizer.backend_tokenizer, min(limit, LONGEST_WINDOW))
    return settings | ({"window_length": min(asked, limit)} if asked else {})


def _centroids(documents: Sequence[Document], encoder: PreTrainedModel, tokenizer: Any, path: str | None) -> Centroids:
    if path is None:
        return make_centroids(documents, encoder, tokenizer, NgramArguments())
    centroids = Centroids.load(path)
    if centroids.fingerprint != fingerprint(encoder):
        raise CisanError(
            f"{path}: these centroids come from another encoder, {centroids.encoder}; "
            f"make them with {encoder.name_or_path}, or leave out --centroids"
        )
    return centroids


def _continue(
    name: str, start: CisanConfig, preset: str, settings: dict[str, Any], arguments: ModelArguments
) -> CisanForTokenClassification:
    """The blocks stay as they are. Only the heads follow the new data."""
    if arguments.centroids or not PRESETS[preset].is_infused:
        raise CisanError(f"{arguments.model_name_or_path} has its blocks already; leave out --preset and --centroids")
    pair_size = PRESETS[preset].settings.get("pair_size", 0)
    if start.languages and settings["languages"]:
        settings["languages"] = list(dict.fromkeys([*start.languages, *settings["languages"]]))
    settings |= {
        "pair_size": pair_size and (start.pair_size or pair_size),
        "reach": max(start.reach, settings["reach"]),
    }
    if not arguments.max_seq_length:
        settings["window_length"] = max(start.window_length, settings["window_length"])
    start.update(settings)
    return load_model(name, config=start, ignore_mismatched_sizes=True)
