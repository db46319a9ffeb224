"""The model's classes, registered with the Auto classes."""

from cisan.auto import CisanForTokenClassification, CisanModel

__all__ = ["CisanForTokenClassification", "CisanModel"]
