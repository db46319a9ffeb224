"""One run: its command, and the small file that keeps its result."""

import json
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout

import cisan
from cisan import cli
from cisan.formats.writing import replacing
from cisan.training.data import Splits

from .findings import Result

KEPT_SCORES = ("exact_span_f1", "overlap_span_f1", "exact_pair_f1", "overlap_pair_f1")


@dataclass(frozen=True)
class Run:
    name: str  # its result's path
    flags: tuple[str, ...]  # of run_ner.py
    sample: Callable[[], Splits] | None = None  # in place of a whole corpus

    def stored(self, results: Path) -> Result | None:
        """Its result, unless that came from other flags."""
        path = results / f"{self.name}.json"
        result = json.loads(path.read_text("utf-8")) if path.exists() else None
        return result if result and result["flags"] == " ".join(self.flags) else None


def finish(run: Run, workshop: Path, results: Path) -> None:
    """Train it, unless that is done or another process is at it. So several processes can share one plan."""
    folder = workshop / run.name
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(f"{folder}.lock").acquire(blocking=False)
    except Timeout:
        return
    with lock:
        if not run.stored(results):
            print(f"== {run.name}", flush=True)
            keep(_train(run, folder), results / f"{run.name}.json")
            shutil.rmtree(folder)


def keep(result: Result, path: Path) -> None:
    rounded = json.loads(json.dumps(result), parse_float=lambda text: float(f"{float(text):.4g}"))
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as partial:
        partial.write_text(json.dumps(rounded) + "\n", "utf-8")


def _train(run: Run, folder: Path) -> Result:
    def written(name: str) -> Any:
        return json.loads((folder / name).read_text("utf-8"))

    folder.mkdir(exist_ok=True)
    flags = [*run.flags, "--output_dir", str(folder), "--disable_tqdm"]
    for split, documents in vars(run.sample()).items() if run.sample else ():
        if documents:
            cisan.write(documents, folder / f"{split}.jsonl")
            flags += [f"--{split}_file", str(folder / f"{split}.jsonl")]
    if not any(folder.glob("checkpoint-*")) or (folder / "config.json").exists():
        flags.append("--overwrite_output_dir")  # there is nothing to resume
    start = time.monotonic()
    if cli.main(["train", *flags]):
        raise SystemExit(f"the run {run.name} failed")
    settings, history = written("run.json"), written("trainer_state.json")["log_history"]
    return {
        "flags": " ".join(run.flags),
        "settings": {name: value for name, value in settings.items() if value is not None},
        "hardware": _hardware(),
        "versions": {name: version(name) for name in ("torch", "transformers")},
        "seconds": round(time.monotonic() - start),
        "curve": [step["eval_f1"] for step in history if "eval_f1" in step],
        **{
            split: {name: score for name, score in written(file).items() if name in KEPT_SCORES}
            for split, file in [("development", "eval_results.json"), ("test", "predict_results.json")]
            if (folder / file).exists()
        },
    }


def _hardware() -> str:
    if torch.cuda.is_available():
        return torch.cuda.get_device_name()
    return f"{torch.cpu.get_capabilities()['cpu_name'].strip()}, threads: {torch.get_num_threads()}"
