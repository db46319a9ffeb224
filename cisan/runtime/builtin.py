"""The built-in models: assembled on first use into ordinary checkpoints in the user's cache."""

import hashlib
import logging
import shutil
from pathlib import Path

from filelock import FileLock
from huggingface_hub import cached_assets_path

from .opening import quietly
from .packing import unpack

DEFAULT_MODEL = "base"
BUILT_IN = {"base": Path(__file__).with_name("weights") / "base.safetensors"}

logger = logging.getLogger("cisan")


def assembled(name: str) -> Path:
    """The checkpoint's folder. It appears whole or not at all, and one process builds it while others wait."""
    digest = hashlib.sha256(BUILT_IN[name].read_bytes()).hexdigest()[:16]
    folder = cached_assets_path("cisan", "models", name) / digest
    if not folder.exists():
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                logger.warning(f"first use of {name}: downloading its encoder and assembling it in {folder}")
                partial = folder.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                model, tokenizer = unpack(BUILT_IN[name])
                with quietly():
                    model.save_pretrained(partial)
                    tokenizer.save_pretrained(partial)
                partial.rename(folder)
    return folder
