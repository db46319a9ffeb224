"""The built-in models: assembled on first use into ordinary checkpoints in the user's cache."""

import logging
from pathlib import Path

from cisan.model.errors import CisanError

from .cache import cached, digest_of
from .opening import quietly

DEFAULT_MODEL = "base"
BUILT_IN = {name: Path(__file__).with_name("weights") / f"{name}.safetensors" for name in ("base", "small")}
# On a CPU, the second reads first, and the first only where it suspects a pair.
SCOUTS = {"base": "small"}

logger = logging.getLogger("cisan")


def assembled(name: str) -> Path:
    """The checkpoint's folder, which is named by the digest of the packed weights."""

    def build(folder: Path) -> None:
        from .packing import unpack

        logger.warning(f"first use of {name}: downloading its encoder and assembling it in {folder.parent}")
        model, tokenizer = unpack(BUILT_IN[name])
        with quietly():
            model.save_pretrained(folder)
            tokenizer.save_pretrained(folder)

    try:
        return cached("models", name, digest_of([BUILT_IN[name]]), build)
    except OSError as error:
        raise CisanError(f"{name} cannot be assembled in the cache ({error}); set HF_HOME to a free place") from error
