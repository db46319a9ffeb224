"""Importing this module registers the installed classes, so that the Auto classes need no `trust_remote_code`."""

from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification

from .model.configuration_cisan import CisanConfig
from .model.modeling_cisan import CisanForTokenClassification, CisanModel

AutoConfig.register(CisanConfig.model_type, CisanConfig, exist_ok=True)
AutoModel.register(CisanConfig, CisanModel, exist_ok=True)
AutoModelForTokenClassification.register(CisanConfig, CisanForTokenClassification, exist_ok=True)
