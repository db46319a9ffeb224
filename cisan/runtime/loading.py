"""Loads a model with the installed code, never with a checkpoint's own."""

import hashlib
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from transformers.utils import cached_file

from cisan.auto import CisanConfig, CisanForTokenClassification
from cisan.model.errors import CisanError
from cisan.model.extractor import Extractor
from cisan.model.torch_engine import TorchEngine

from .builtin import BUILT_IN, DEFAULT_MODEL, assembled
from .opening import opening


def load(model: str | PathLike[str] | None = None, device: str | None = None) -> Extractor:
    """The extractor of a built-in model, a folder or a Hub id. It runs on a GPU if there is one."""
    name = resolve(model)
    network = load_model(name)
    with opening(name):
        tokenizer = Tokenizer.from_str(Path(cached_file(name, "tokenizer.json") or "").read_text("utf-8"))
    try:
        network.to(device or ("cuda" if torch.cuda.is_available() else "cpu"))
    except (RuntimeError, AssertionError):
        raise CisanError(f"the device {device!r} cannot be used here; try cpu") from None
    return Extractor(network.config, tokenizer, TorchEngine(network))


def resolve(model: str | PathLike[str] | None) -> str:
    """What `from_pretrained` takes. A model folder that is named like a built-in one wins."""
    if model is None or (model in BUILT_IN and not Path(model, "config.json").exists()):
        return str(assembled(fspath(model or DEFAULT_MODEL)))
    name = fspath(model)
    if Path(name).exists() and not Path(name, "config.json").exists():
        raise CisanError(f"{name}: there is no model here, as config.json is missing; give a finished run's folder")
    return name


def digest(model: str | PathLike[str] | None) -> str:
    """Changes whenever the model does."""
    name, digests = resolve(model), []
    for part in "config.json", "tokenizer.json", "model.safetensors":
        with opening(name), Path(cached_file(name, part)).open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join(digests)


def load_model(name: str, **options: Any) -> CisanForTokenClassification:
    """Without `ignore_mismatched_sizes`, a checkpoint that would leave any weight random is refused."""
    with opening(name):
        if CisanConfig.get_config_dict(name)[0].get("model_type") != CisanConfig.model_type:
            raise CisanError("this is no cisan model; train one on it with run_ner.py")
        model, found = CisanForTokenClassification.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **options
        )
        may_be_new = ("pair_head.",) if options.get("ignore_mismatched_sizes") else ()
        if missing := [key for key in found["missing_keys"] if not key.startswith(may_be_new)]:
            raise CisanError(f"{len(missing)} weights are missing; give the folder of a finished run")
    return model
