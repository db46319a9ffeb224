"""Each preset is a choice of blocks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cisan.model.document import Document
from cisan.model.errors import CisanError


@dataclass(frozen=True)
class Preset:
    settings: Mapping[str, Any]
    is_infused: bool = False


PRESETS = {
    "pairs": Preset({"pair_size": 128, "lstm_size": 0}, is_infused=True),
    "cisan": Preset({}, is_infused=True),
    "csnn": Preset({}),
    "linear": Preset({"window_sizes": [], "attention_heads": 0, "lstm_size": 0, "use_crf": False}),
}


def find_preset(name: str) -> Preset:
    if name not in PRESETS:
        raise CisanError(f"there is no preset {name!r}; choose one of {', '.join(PRESETS)}")
    return PRESETS[name]


def has_links(documents: Sequence[Document]) -> bool:
    return any(not pair.inferred for document in documents for pair in document.pairs)
