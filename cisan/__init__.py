"""Finds what causes what in text. Importing this package loads no torch: the heavy names load on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .model.document import Document, Pair, Span
from .model.errors import CisanError

if TYPE_CHECKING:
    from .auto import CisanConfig, CisanForTokenClassification, CisanModel
    from .formats.reading import read
    from .formats.writing import write
    from .model.extractor import Extractor
    from .runtime.loading import load

__all__ = [
    "CisanConfig",
    "CisanError",
    "CisanForTokenClassification",
    "CisanModel",
    "Document",
    "Extractor",
    "Pair",
    "Span",
    "load",
    "read",
    "write",
]

_HOMES = {
    "Extractor": "model.extractor",
    "load": "runtime.loading",
    "read": "formats.reading",
    "write": "formats.writing",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'cisan' has no attribute {name!r}")
    return getattr(import_module(f"cisan.{_HOMES.get(name, 'auto')}"), name)
