"""Makes the model that a run starts from: a new one over an encoder, or an earlier cisan model."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from transformers import AutoConfig, PreTrainedConfig, PreTrainedModel

from cisan.auto import CisanConfig, CisanForTokenClassification
from cisan.model.document import Document, role
from cisan.model.errors import CisanError
from cisan.model.modeling_cisan import window_sizes
from cisan.model.subjects import need_subject
from cisan.model.tags import bio_tags
from cisan.runtime.checkpoints import load_model

from .arguments import INFUSING, ModelArguments
from .centroids import Centroids, fingerprint, make_centroids
from .encoders import load_encoder, load_tokenizer, readable_languages
from .features import fit_windows, may_thin_hashtags
from .ngrams import choose_ngram_size
from .presets import PRESETS, default_preset, has_subjects
from .start import check_start, locate_start, title_of_start

LONGEST_WINDOW = 512

logger = logging.getLogger("cisan")


class Plan(NamedTuple):
    """All that the data decides, before any weight is loaded."""

    title: str
    name: str
    start: PreTrainedConfig
    tokenizer: Any
    preset: str
    settings: dict[str, Any]

    def sketch(self) -> CisanConfig:
        """A configuration that reads text as the model will."""
        return CisanConfig(**self.settings | dict(PRESETS[self.preset].settings))


def plan(documents: Sequence[Document], arguments: ModelArguments) -> Plan:
    preset = arguments.preset or default_preset(documents)
    blocks, reads_subject = PRESETS[preset].settings, has_subjects(documents)
    if blocks.get("pair_size") and (reads_subject or not any(document.pairs for document in documents)):
        raise CisanError(f"the preset {preset} needs data that links causes to effects; use --preset tags")
    if not PRESETS[preset].is_infused and (unused := arguments.given(*INFUSING)):
        raise CisanError(f"the preset {preset} has no infused filters; leave out {unused}")
    if blocks.get("window_sizes") == [] and arguments.ngram_size:
        raise CisanError(f"the preset {preset} has no windows for n to size; leave out --ngram_size")
    asks = blocks.get("decoding") == "pointers"
    if asks and not reads_subject:
        raise CisanError(f'the preset {preset} asks about a subject; give records with a "subject" and no links')
    for document in documents if reads_subject else ():
        need_subject(document)
    title = title_of_start(documents, arguments)
    name = locate_start(title, arguments)
    tokenizer = load_tokenizer(name)
    check_start(documents, tokenizer, title, arguments)
    start = AutoConfig.from_pretrained(name, trust_remote_code=False)
    spelling = {role(span.label): span.label for document in reversed(documents) for span in document.spans}
    labels = [spelling[label] for label in sorted(spelling)]
    tags = bio_tags(["answer"] if asks else labels)
    settings: dict[str, Any] = {
        "id2label": dict(enumerate(tags)),
        "label2id": {tag: index for index, tag in enumerate(tags)},
        "languages": readable_languages(documents, tokenizer),
        "calibration": [1.0, 0.0],
        "threshold": None,
        "stranger_threshold": 0.0,
        "reads_subject": reads_subject,
        "questions": {label: f"What is the reason for {label} of {{subject}}?" for label in labels if asks},
        "thins_hashtags": reads_subject and may_thin_hashtags(documents),
        "fills_windows": reads_subject or getattr(start, "fills_windows", False),
        **_window_settings(documents, tokenizer, getattr(start, "encoder_config", start), arguments.max_seq_length),
    }
    return Plan(title, name, start, tokenizer, preset, settings)


def build_model(
    documents: Sequence[Document], arguments: ModelArguments, is_first_process: bool = True
) -> tuple[CisanForTokenClassification, Any]:
    """The model and its tokenizer. Other processes make no centroids, as they are sent the first one's weights."""
    title, name, start, tokenizer, preset, settings = plan(documents, arguments)
    logger.info(f"training on {len(documents)} texts from {title}, preset {preset}")
    overrides = {} if arguments.dropout is None else {"dropout": arguments.dropout}
    if isinstance(start, CisanConfig):
        return _continue(name, start, preset, settings | overrides, arguments), tokenizer

    encoder, vectors = load_encoder(name), None
    settings = {**settings, **PRESETS[preset].settings, **overrides}
    if PRESETS[preset].is_infused and (is_first_process or arguments.centroids):
        vectors = _centroids(documents, encoder, tokenizer, arguments).vectors
    if "window_sizes" not in settings:
        clusters, size = arguments.num_clusters, arguments.ngram_size or choose_ngram_size(documents)
        if arguments.centroids and vectors is not None:
            clusters, size, _ = vectors.shape
        settings |= {"window_sizes": window_sizes(size), "num_filters": _filters_for(clusters)}
    model = CisanForTokenClassification.from_encoder(encoder, **settings)
    if vectors is not None:
        scale = arguments.infusion_scale or PRESETS[preset].infusion_scale
        convolutions: Any = model.cisan.blocks["convolutions"]
        convolutions.infuse(vectors, scale, arguments.infusion_bias)
    return model, tokenizer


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


def _centroids(
    documents: Sequence[Document], encoder: PreTrainedModel, tokenizer: Any, arguments: ModelArguments
) -> Centroids:
    if (path := arguments.centroids) is None:
        return make_centroids(documents, encoder, tokenizer, arguments)
    centroids = Centroids.load(path)
    if centroids.fingerprint != fingerprint(encoder):
        raise CisanError(
            f"{path}: these centroids come from another encoder, {centroids.encoder}; "
            "make them with this run's encoder and preset, or leave out --centroids"
        )
    return centroids


def _continue(
    name: str, start: CisanConfig, preset: str, settings: dict[str, Any], arguments: ModelArguments
) -> CisanForTokenClassification:
    """The blocks stay as they are. Only the heads follow the new data."""
    unused = arguments.given("ngram_size", *INFUSING)
    if unused or preset not in ("pairs", "tags", "cisan", "reasons"):
        raise CisanError(f"{arguments.model_name_or_path} has its blocks already; leave out {unused or '--preset'}")
    pair_size = PRESETS[preset].settings.get("pair_size", 0)
    heads = {"use_crf": start.use_crf, "types_second": False, "decoding": "path", "threshold": None, "absence_mark": ""}
    settings |= {key: PRESETS[preset].settings.get(key, default) for key, default in heads.items()}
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
