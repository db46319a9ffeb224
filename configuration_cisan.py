"""The model's configuration, registered with AutoConfig."""

from cisan.auto import CisanConfig

__all__ = ["CisanConfig"]
