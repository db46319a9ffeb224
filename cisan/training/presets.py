"""Each preset is a choice of blocks and, where a paper gives them, of training settings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from cisan.model.document import Document
from cisan.model.errors import CisanError
from cisan.model.subjects import has_subject


@dataclass(frozen=True)
class Preset:
    settings: Mapping[str, Any]
    is_infused: bool = False
    recipe: Mapping[str, Any] = field(default_factory=dict)  # defaults for flags
    english_encoder: str | None = None
    is_static: bool = False  # word vectors stand in for the encoder
    infusion_scale: float = 1.0


NO_BLOCKS = {"window_sizes": [], "attention_heads": 0, "lstm_size": 0}
LINEAR = NO_BLOCKS | {"use_crf": False}
BERT, MINILM = "google-bert/bert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"
STRONG_SEEDS = 3.0  # the best variant in docs/paper.md, though not for the pair head
CONTEST_RECIPE = {"learning_rate": 2e-5, "head_learning_rate": 2e-5, "per_device_train_batch_size": 12}


def _static(settings: Mapping[str, Any], is_infused: bool = False) -> Preset:
    """With no encoder to lean on, these need more dropout and more epochs."""
    recipe = {"num_train_epochs": 30, "learning_rate": 1e-3}
    return Preset({"dropout": 0.3, **settings}, is_infused, recipe, MINILM, is_static=True)


PRESETS = {
    "pairs": Preset({"pair_size": 128, "lstm_size": 0}, is_infused=True),
    "plain-pairs": Preset(LINEAR | {"pair_size": 128, "fills_windows": True}),
    "tags": Preset({"lstm_size": 0}, is_infused=True, infusion_scale=STRONG_SEEDS),
    "cisan": Preset({}, is_infused=True),
    "csnn": Preset({}),
    "cisan-no-attention": Preset({"attention_heads": 0}, is_infused=True),
    "linear": Preset(LINEAR),
    "cisan-static": _static({}, is_infused=True),
    "csnn-static": _static({}),
    "cnn-bilstm-crf": _static({"attention_heads": 0}),
    "bilstm-crf": _static({"window_sizes": [], "attention_heads": 0}),
    "idcnn-crf": _static(NO_BLOCKS | {"dilations": [1, 1, 2]}),
    "reasons": Preset(
        LINEAR | {"types_second": True, "decoding": "marginals", "threshold": 0.25, "absence_mark": "not"},
        recipe={"per_device_train_batch_size": 8, "num_train_epochs": 5},
    ),
    "bert-crf": Preset(
        NO_BLOCKS,
        recipe=CONTEST_RECIPE | {"weight_decay": 1e-5, "crf_rate_multiplier": 1000, "num_train_epochs": 7},
        english_encoder=BERT,
    ),
    "mrc": Preset(
        LINEAR | {"decoding": "pointers", "threshold": 0.1},
        recipe=CONTEST_RECIPE | {"head_learning_rate": 1e-3, "num_train_epochs": 3},
        english_encoder=BERT,
    ),
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise CisanError(f"there is no preset {name!r}; choose one of {', '.join(PRESETS)}")
    return PRESETS[name]


def has_links(documents: Sequence[Document]) -> bool:
    return any(not pair.inferred for document in documents for pair in document.pairs)


def has_subjects(documents: Sequence[Document]) -> bool:
    """Beside links, a subject is only another key: that of an email, say."""
    return any(map(has_subject, documents)) and not has_links(documents)


def default_preset(documents: Sequence[Document]) -> str:
    return "pairs" if has_links(documents) else "reasons" if has_subjects(documents) else "tags"
