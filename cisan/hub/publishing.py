"""Publishes a model. Every file is written afresh, so nothing else in a run's folder can go along."""

import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.metadata import requires
from pathlib import Path
from tempfile import TemporaryDirectory

from cisan.model.errors import CisanError
from cisan.runtime.compiling import compile_engine
from cisan.runtime.loading import scout_of
from cisan.runtime.locating import SCOUT_FOLDER, SHIPPED_ENGINE, VOTE_FILE, Model, digest

from .cards import PACKAGES, CardOptions, Sisters, model_card
from .export import checkpoints_of, export_hf, export_onnx
from .stock import TwinOptions, export_stock
from .uploading import Account, Repository

PACKAGE = Path(__file__).parents[1]
# A checkpoint's own code cannot take a vote, so the handler of a voted model gets what `cisan.load` imports.
VOTING_CODE = ["*.py", "model/*.py", "runtime/*.py", "formats/__init__.py", "formats/links.py"]

logger = logging.getLogger("cisan")


@dataclass
class Publication:
    """With `twin`, a sister repository holds the stock twin. With `space`, a Space of the same id runs the demo."""

    repo_id: str
    public: bool = False
    twin: TwinOptions | None = None
    space: bool = False
    card: CardOptions = field(default_factory=CardOptions)
    token: str | None = field(default=None, repr=False)

    @property
    def sisters(self) -> Sisters:
        return Sisters(f"{self.repo_id}-stock" if self.twin else None, self.repo_id if self.space else None)

    def repositories(self) -> list[Repository]:
        named = zip((self.repo_id, *self.sisters), ("model", "model", "space"), strict=True)
        return [Repository(name, type) for name, type in named if name is not None]

    def check(self) -> Account:
        """Ask the Hub what can be asked before any work is done. An id without an owner gets the token's."""
        self.repositories()
        account = Account(self.token)
        self.repo_id = self.repo_id if "/" in self.repo_id else f"{account.name}/{self.repo_id}"
        for repository in self.repositories():
            account.check_visibility(repository, self.public)
        return account

    def publish(self, model: Model) -> None:
        account = self.check()
        with self.staged(model) as folders:
            account.upload(folders, self.public)

    def listing(self, model: Model) -> Iterator[str]:
        """The files that `publish` would upload. It needs no token."""
        with self.staged(model) as folders:
            for repository, folder in folders.items():
                yield f"{repository} ({'public' if self.public else 'private'})"
                for file in filter(Path.is_file, sorted(folder.rglob("*"))):
                    yield f"{file.stat().st_size:>15,}  {file.relative_to(folder).as_posix()}"

    @contextmanager
    def staged(self, model: Model) -> Iterator[dict[Repository, Path]]:
        """A temporary folder for each repository."""
        with TemporaryDirectory(prefix="cisan-") as scratch:
            folders = {repository: Path(scratch, str(at)) for at, repository in enumerate(self.repositories())}
            card = model_card(model, self.repo_id, self.card, self.sisters)
            if self.twin and (name := self.sisters.twin):
                export_stock(model, folders[Repository(name)], self.twin, self.card, name, self.repo_id)
            if self.space:
                from .space import write_space

                write_space(self.repo_id, folders[Repository(self.repo_id, "space")])
            _write_model(model, home := folders[Repository(self.repo_id)])
            (home / "README.md").write_text(card, "utf-8")
            yield folders


def _write_model(model: Model, folder: Path) -> None:
    export_hf(model, folder)
    for checkpoint in checkpoints_of(folder):
        try:
            compile_engine(checkpoint, checkpoint / SHIPPED_ENGINE, digest(checkpoint))
        except CisanError:
            logger.warning("this model has no faithful ONNX form, so it is published without an engine")
            shutil.rmtree(checkpoint / SHIPPED_ENGINE, ignore_errors=True)
    if (folder / SHIPPED_ENGINE).exists() and (scout := scout_of(model, folder / SHIPPED_ENGINE)):
        export_onnx(scout, folder / SHIPPED_ENGINE / SCOUT_FOLDER)
    _write_endpoint(folder)


def _write_endpoint(folder: Path) -> None:
    """An Endpoint installs requirements.txt, and then serves the class in handler.py."""
    shutil.copyfile(PACKAGE / "hub/handler.py", folder / "handler.py")
    votes = (folder / VOTE_FILE).exists()
    for file in (file for pattern in VOTING_CODE if votes for file in PACKAGE.glob(pattern)):
        (copy := folder / "cisan" / file.relative_to(PACKAGE)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
    needed = [*PACKAGES, "onnxruntime"] if votes else PACKAGES
    lines = [line for line in requires("cisan") or () if re.split(r"[^\w-]", line)[0] in needed]
    (folder / "requirements.txt").write_text("".join(f"{line}\n" for line in lines))
