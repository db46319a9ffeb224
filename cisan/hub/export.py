"""Writes a model as a folder that stands alone."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cisan.formats.writing import need_free_folder
from cisan.runtime.loading import scout_of
from cisan.runtime.locating import SCOUT_FOLDER, VOTE_FILE, Model, engine_folder, locate, read_vote, resolve
from cisan.runtime.onnx_engine import ENGINE_FILE
from cisan.runtime.opening import opening, quietly


@contextmanager
def filling(folder: Path) -> Iterator[Path]:
    """A place to write whose files move into the new or empty folder, those that mark a model last."""
    need_free_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".partial") as partial:
        yield Path(partial)
        for path in sorted(Path(partial).iterdir(), key=lambda it: it.name in ("config.json", VOTE_FILE, ENGINE_FILE)):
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


def export_hf(model: Model, folder: Path) -> None:
    """Weights, tokenizer and the installed code, for the Auto classes with `trust_remote_code=True`."""
    from transformers import AutoTokenizer

    from cisan.runtime.checkpoints import load_model

    def write_one(model: Model, folder: Path) -> None:
        network = load_model(name := resolve(model))
        with opening(name):
            tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        with quietly():
            network.save_pretrained(folder)
            tokenizer.save_pretrained(folder)

    _export(model, folder, write_one)


def export_onnx(model: Model, folder: Path) -> None:
    """The engine, and its scout if it has one. `cisan.load` runs it with no network, torch or transformers."""

    def write_one(model: Model, folder: Path) -> None:
        shutil.copytree(engine := engine_folder(model), folder, dirs_exist_ok=True)
        if scout := scout_of(model, engine):
            write_one(scout, folder / SCOUT_FOLDER)

    _export(model, folder, write_one)
