"""Folders that are built once in the user's cache."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from huggingface_hub import constants


def digest_of(files: Iterable[Path]) -> str:
    whole = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:16]


def cached(kind: str, name: str, version: str, build: Callable[[Path], object]) -> Path:
    """The folder appears whole or not at all. One process builds it while others wait, and older versions go."""
    folder = Path(constants.HF_ASSETS_CACHE, "cisan", kind, name, version)
    if not folder.exists():
        from filelock import FileLock

        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / ".lock"):
            if not folder.exists():
                for stale in filter(Path.is_dir, folder.parent.iterdir()):
                    shutil.rmtree(stale, ignore_errors=True)
                build(partial := folder.with_suffix(".partial"))
                partial.rename(folder)
    return folder
