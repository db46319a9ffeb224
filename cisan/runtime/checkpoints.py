"""Opens a checkpoint with torch and the installed code, never with the checkpoint's own."""

from typing import Any

import torch
from tokenizers import Tokenizer

from cisan.auto import CisanConfig, CisanForTokenClassification
from cisan.model.errors import CisanError
from cisan.model.extractor import Extractor
from cisan.model.modeling_cisan import LOADING
from cisan.model.torch_engine import TorchEngine

from .opening import opening


def load_model(folder: str, **options: Any) -> CisanForTokenClassification:
    """Without `ignore_mismatched_sizes`, a checkpoint that would leave any weight random is refused."""
    with opening(folder):
        if CisanConfig.get_config_dict(folder)[0].get("model_type") != CisanConfig.model_type:
            raise CisanError("this is no cisan model; train one on it with run_ner.py")
        model, found = CisanForTokenClassification.from_pretrained(
            folder, use_safetensors=True, output_loading_info=True, **LOADING, **options
        )
        may_be_new = ("pair_head.", "tag_head.edges.") if options.get("ignore_mismatched_sizes") else ()
        if missing := [key for key in found["missing_keys"] if not key.startswith(may_be_new)]:
            raise CisanError(f"{len(missing)} weights are missing; give the folder of a finished run")
    return model


def torch_extractor(folder: str, device: str | None) -> Extractor:
    network = load_model(folder)
    with opening(folder):
        tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    try:
        network.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    except (RuntimeError, AssertionError):
        raise CisanError(f"the device {device!r} cannot be used here; try cpu") from None
    return Extractor(network.config, tokenizer, TorchEngine(network))
