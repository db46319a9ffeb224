"""From a model's name to its extractor, on the fastest engine that the machine has."""

import logging
import shutil
from pathlib import Path

from cisan.model.errors import CisanError
from cisan.model.extractor import Extractor

from .builtin import BUILT_IN, SCOUTS, assembled
from .locating import SCOUT_FOLDER, VOTE_FILE, Model, built_in_name, engine_folder, locate, read_vote
from .onnx_engine import ENGINE_FILE, NoEngine, onnx_extractor
from .opening import explained
from .scouting import Scouted
from .voting import Voters

ENGINES = ("onnx", "torch")

logger = logging.getLogger("cisan")


def load(model: Model = None, device: str | None = None, engine: str | None = None) -> Extractor:
    """The extractor of a built-in model, a folder or a Hub id.

    It runs with torch on a GPU if there is one, and else with ONNX Runtime. `engine` is "onnx" or "torch".
    """
    if engine not in (None, *ENGINES) or (engine == "onnx" and device not in (None, "cpu")):
        raise CisanError(f"the engine {engine!r} cannot be used here; choose onnx, which runs on the cpu, or torch")
    folder = locate(model)
    if (folder / VOTE_FILE).exists():
        members, votes = read_vote(folder)
        return Voters([load(member, device, engine) for member in members], votes)
    if (folder / ENGINE_FILE).exists():
        if engine == "torch" or device not in (None, "cpu"):
            raise CisanError(f"{folder} is an ONNX export, for the cpu alone; give the model that it was made from")
    elif engine == "torch" or (engine is None and (device != "cpu" if device else _has_gpu())):
        return _with_torch(folder, device)

    try:
        home = engine_folder(model if built_in_name(model) else folder)
    except NoEngine as error:
        if engine:
            raise NoEngine(f"{error}; use the engine torch") from error
        logger.warning(f"{error}, so torch runs it; name the engine torch to start sooner")
        return _with_torch(folder, "cpu")
    with explained(str(home), "export it again" if home == folder else "delete that folder, and it is built again"):
        extractor = onnx_extractor(home)
    scout = scout_of(model, home)
    return Scouted(extractor, load(scout, engine="onnx")) if scout else extractor


def _with_torch(folder: Path, device: str | None) -> Extractor:
    from .checkpoints import torch_extractor

    return torch_extractor(str(folder), device)


def scout_of(model: Model, engine: Path) -> Model:
    if (engine / SCOUT_FOLDER).exists():
        return engine / SCOUT_FOLDER
    scout = SCOUTS.get(built_in_name(model) or "")
    is_shadowed = scout in BUILT_IN and not built_in_name(scout)  # by a user's folder of that name
    return assembled(str(scout)) if is_shadowed else scout


def _has_gpu() -> bool:
    """Asking torch takes seconds, so it is asked only where a driver's tool is installed."""
    if not any(map(shutil.which, ("nvidia-smi", "rocm-smi"))):
        return False
    import torch

    return torch.cuda.is_available()
