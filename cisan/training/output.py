"""The output folder of a run: what may be resumed from it, and how a model gets there."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transformers.trainer_utils import PREFIX_CHECKPOINT_DIR

from cisan.model.errors import CisanError
from cisan.runtime.locating import MODEL_MARKS, VOTE_FILE, holds_model
from cisan.runtime.opening import quietly

RUN_FILE = "run.json"


def refuse_to_overwrite(folder: Path) -> None:
    if holds_model(folder):
        raise CisanError(f"{folder} holds a finished model; choose another --output_dir, or add --overwrite_output_dir")


def fingerprint_of(data: object) -> str:
    return hashlib.sha256(repr(data).encode()).hexdigest()


def checkpoints_in(folder: Path) -> list[Path]:
    return [path for path in folder.glob(f"{PREFIX_CHECKPOINT_DIR}-*") if path.name.split("-", 1)[1].isdigit()]


def claim(folder: Path, identity: Mapping[str, Any], is_used: bool) -> None:
    """Mark the folder as this run's. Work that is in it must have the same value for each setting that it names."""
    record = folder / RUN_FILE
    if is_used and not (record.exists() and json.loads(record.read_text()).items() <= identity.items()):
        raise CisanError(
            f"{folder} holds checkpoints of a run with other data or settings; "
            "repeat that command to resume it, choose another --output_dir, or add --overwrite_output_dir"
        )
    folder.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(identity, indent=2, sort_keys=True))


def find_checkpoint(folder: Path, identity: Mapping[str, Any], start_afresh: bool) -> str | None:
    """The last whole checkpoint of this very run. The folder then belongs to the run."""
    checkpoints = checkpoints_in(folder)
    # The Trainer writes its state last, so a checkpoint without one was cut short.
    whole = [path for path in checkpoints if (path / "trainer_state.json").exists() and not start_afresh]
    claim(folder, identity, is_used=bool(checkpoints) and not start_afresh)
    for path in set(checkpoints) - set(whole):
        shutil.rmtree(path)
    return str(max(whole, key=lambda path: int(path.name.split("-")[1]))) if whole else None


def clear_results(folder: Path) -> None:
    """An earlier model in the folder, its marks first, and what was said of it."""
    members = json.loads((folder / VOTE_FILE).read_text())["members"] if (folder / VOTE_FILE).exists() else []
    names = *MODEL_MARKS, "model.safetensors", "predictions.jsonl"
    for stale in *(folder / name for name in names), *folder.glob("*_results.json"):
        stale.unlink(missing_ok=True)
    for member in folder.glob("fold-*"):
        if member.name in members:
            shutil.rmtree(member)


def save_model(model: Any, tokenizer: Any, folder: Path) -> None:
    """The configuration arrives last, so a folder that has one holds a whole model."""
    partial = folder / ".partial"
    shutil.rmtree(partial, ignore_errors=True)
    with quietly():
        model.save_pretrained(partial)
    tokenizer.save_pretrained(partial)
    clear_results(folder)
    for path in sorted(partial.iterdir(), key=lambda path: path.name == "config.json"):
        path.replace(folder / path.name)
    partial.rmdir()
