"""Writes a model as a folder that stands alone."""

from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from transformers import AutoTokenizer

from cisan.formats.writing import need_free_folder
from cisan.runtime.loading import load_model, resolve
from cisan.runtime.opening import opening, quietly


def export_hf(model: str | PathLike[str] | None, folder: Path) -> None:
    """Weights, tokenizer and the installed code, for the Auto classes with `trust_remote_code=True`."""
    need_free_folder(folder)
    name = resolve(model)
    network = load_model(name)
    with opening(name):
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".partial") as partial, quietly():
        network.save_pretrained(partial)
        tokenizer.save_pretrained(partial)
        for path in Path(partial).iterdir():
            path.replace(folder / path.name)
