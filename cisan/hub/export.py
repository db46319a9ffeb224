"""Writes a model as a folder that stands alone."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cisan.formats.writing import need_free_folder
from cisan.runtime.loading import scout_of
from cisan.runtime.locating import (
    MODEL_MARKS,
    SCOUT_FOLDER,
    VOTE_FILE,
    Model,
    engine_folder,
    locate,
    read_vote,
    resolve,
)
from cisan.runtime.opening import opening, quietly


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A place to write whose files move into the new or empty folder, those that mark a model last."""
    need_free_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".partial") as partial:
        yield Path(partial)
        for path in sorted(Path(partial).iterdir(), key=lambda it: it.name in MODEL_MARKS):
            path.replace(folder / path.name)


def _export(model: Model, folder: Path, write_one: Callable[[Model, Path], None]) -> None:
    need_free_folder(folder)
    source = locate(model)
    with filling(folder) as partial:
        if not (source / VOTE_FILE).exists():
            write_one(model, partial)
            return
        shutil.copyfile(source / VOTE_FILE, partial / VOTE_FILE)
        for member in read_vote(source)[0]:
            write_one(member, partial / member.name)


def checkpoints_of(model: Model) -> list[Path]:
    """The members of a vote, or the one model."""
    folder = locate(model)
    return read_vote(folder)[0] if (folder / VOTE_FILE).exists() else [folder]


def tokenizer_of(checkpoint: Path) -> Any:
    from transformers import AutoTokenizer

    import cisan.auto  # noqa: F401

    with opening(str(checkpoint)):
        return AutoTokenizer.from_pretrained(checkpoint, trust_remote_code=False)


def save_checkpoint(network: Any, tokenizer: Any, folder: Path) -> None:
    """Without the notes that transformers keeps on where each part was loaded from, which may be local paths."""

    def without_paths(settings: dict[str, Any]) -> dict[str, Any]:
        return {
            key: without_paths(value) if key == "encoder_config" else value
            for key, value in settings.items()
            if not key.endswith(("name_or_path", "_file"))
        }

    with quietly():
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    for file in folder / "config.json", folder / "tokenizer_config.json":
        file.write_text(json.dumps(without_paths(json.loads(file.read_text("utf-8"))), indent=2) + "\n")


def export_hf(model: Model, folder: Path) -> None:
    """Weights, tokenizer and the installed code, for the Auto classes with `trust_remote_code=True`."""
    from cisan.runtime.checkpoints import load_model

    def write_one(model: Model, folder: Path) -> None:
        checkpoint = Path(resolve(locate(model)))
        save_checkpoint(load_model(str(checkpoint)), tokenizer_of(checkpoint), folder)

    _export(model, folder, write_one)


def export_onnx(model: Model, folder: Path) -> None:
    """The engine, and its scout if it has one. `cisan.load` runs it with no network, torch or transformers."""

    def write_one(model: Model, folder: Path) -> None:
        shutil.copytree(engine := engine_folder(model), folder, dirs_exist_ok=True)
        if scout := scout_of(model, engine):
            write_one(scout, folder / SCOUT_FOLDER)

    _export(model, folder, write_one)
