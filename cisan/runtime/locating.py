"""From a model's name to its folders."""

import hashlib
import json
import logging
from os import PathLike, fspath
from pathlib import Path

from cisan.model.errors import CisanError, check_format

from .builtin import BUILT_IN, DEFAULT_MODEL, assembled
from .cache import cached, digest_of
from .onnx_engine import ENGINE_FILE, GRAPH_FILE, NoEngine
from .opening import explained

Model = str | PathLike[str] | None

VOTE_FILE, SHIPPED_ENGINE, SCOUT_FOLDER = "vote.json", "onnx", "scout"
MODEL_MARKS = "config.json", VOTE_FILE, ENGINE_FILE
# Raised whenever the graph changes, so that cached engines are built again.
ENGINE_VERSION = 1
SLOW_TO_COMPILE = 200e6  # bytes of weights

logger = logging.getLogger("cisan")


def holds_model(folder: Path) -> bool:
    return any((folder / name).exists() for name in MODEL_MARKS)


def built_in_name(model: Model) -> str | None:
    """A model folder that is named like a built-in one wins."""
    if model is None:
        return DEFAULT_MODEL
    return fspath(model) if model in BUILT_IN and not holds_model(Path(model)) else None


def resolve(model: Model) -> str:
    """What `from_pretrained` takes: one checkpoint's folder or Hub id."""
    if name := built_in_name(model):
        return str(assembled(name))
    name = fspath(model or "")
    if Path(name, VOTE_FILE).exists():
        raise CisanError(f"{name} holds several models that vote; give one of them, such as {Path(name, 'fold-1')}")
    if Path(name, ENGINE_FILE).exists():
        raise CisanError(f"{name} is an ONNX export, which can only extract; give the model that it was made from")
    if Path(name).exists() and not Path(name, "config.json").exists():
        raise CisanError(f"{name}: there is no model here, as config.json is missing; give a finished run's folder")
    return name


def locate(model: Model) -> Path:
    """The folder of a checkpoint, of voting models or of an engine. From the Hub, no code is fetched."""
    if model is not None and holds_model(Path(model)):
        return Path(model)
    if Path(name := resolve(model)).exists():
        return Path(name)
    from huggingface_hub import snapshot_download

    with explained(name):
        folder = Path(snapshot_download(name, allow_patterns=["*.json"]))
        if not (folder / VOTE_FILE).exists() and '"cisan"' not in (folder / "config.json").read_text("utf-8"):
            raise CisanError("this is no cisan model; train one on it with run_ner.py")
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.onnx"]))


def read_vote(folder: Path) -> tuple[list[Path], int]:
    """The members' folders, and the votes that a finding needs."""
    with explained(str(folder)):
        vote = json.loads((folder / VOTE_FILE).read_text("utf-8"))
        check_format(vote["format_version"])
        members = [folder / Path(name).name for name in vote["members"]]
        if not all(map(holds_model, members)) or not 1 <= vote["votes"] <= len(members):
            raise CisanError(f"a member in {VOTE_FILE} is missing, or its votes are not from 1 to their number")
    return members, vote["votes"]


def digest(model: Model) -> str:
    """Changes whenever the model does."""
    if name := built_in_name(model):
        return assembled(name).name
    folder = locate(model)
    if (folder / VOTE_FILE).exists():
        return " ".join([digest_of([folder / VOTE_FILE]), *map(digest, read_vote(folder)[0])])
    parts = (ENGINE_FILE, GRAPH_FILE) if (folder / ENGINE_FILE).exists() else ("config.json", "model.safetensors")
    with explained(str(folder)):
        return digest_of(folder / part for part in (*parts, "tokenizer.json"))


def engine_folder(model: Model) -> Path:
    """One model's ONNX engine: the folder itself, the one that came with these very weights, or a cached one."""
    folder = locate(model)
    if (folder / ENGINE_FILE).exists():
        return folder
    source, shipped = digest(model if built_in_name(model) else folder), folder / SHIPPED_ENGINE / ENGINE_FILE
    if shipped.exists() and source in shipped.read_text("utf-8"):
        return shipped.parent

    def build(partial: Path) -> None:
        from .compiling import compile_engine

        if (folder / "model.safetensors").stat().st_size > SLOW_TO_COMPILE:
            logger.warning(f"first use of {built_in_name(model) or folder}: compiling its engine")
        compile_engine(folder, partial, source)

    place = built_in_name(model) or hashlib.sha256(bytes(folder.resolve())).hexdigest()[:16]
    try:
        return cached("engines", place, f"{source}-{ENGINE_VERSION}", build)
    except OSError as error:
        raise NoEngine(f"no engine can be kept in the cache ({error}), which HF_HOME can move") from error
