"""One run of `cisan extract`: every input is read first, then the model works through them."""

import logging
import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

from tqdm import tqdm

from cisan.formats.options import Options
from cisan.formats.reading import read_with
from cisan.formats.writing import write
from cisan.model.document import Document
from cisan.model.errors import CisanError
from cisan.model.extractor import is_wholly_unread, read_ahead

from .journal import journal_of, resumed

logger = logging.getLogger("cisan")


@dataclass
class Job:
    model: str | None = None
    device: str | None = None
    threshold: float | None = None
    left_out: int = 0  # files and texts that could not be read
    characters: int = 0

    def read(self, sources: Sequence[str], options: Options) -> Iterator[Document]:
        """A bad file in a folder is named and passed over. One that the user named stops the run."""
        for source in sources:
            yield from read_with(source, options, self._pass_over if Path(source).is_dir() else None)

    def _pass_over(self, error: CisanError) -> None:
        logger.error(error)
        self.left_out += 1

    @contextmanager
    def spooled(self, documents: Iterable[Document]) -> Iterator[Iterator[Document]]:
        """Parked on disk, so that bad input shows before hours of work, and the progress bar knows its end."""
        with TemporaryFile() as spool:
            count = 0
            for document in documents:
                pickle.dump(document, spool)
                count += 1
                self.characters += len(document.text)
            if not count:
                raise CisanError("no input could be read")
            spool.seek(0)
            yield (pickle.load(spool) for _ in range(count))

    def results(self, documents: Iterable[Document], shows_progress: bool) -> Iterator[Document]:
        from .loading import load

        return self._watched(load(self.model, self.device).stream(documents, self.threshold), shows_progress)

    def write(self, documents: Iterable[Document], output: Path) -> None:
        from .loading import digest, load

        extractor = load(self.model, self.device)
        settings = f"{digest(self.model)} {self.threshold}"
        with journal_of(output) as journal:
            results = resumed(
                read_ahead(documents), lambda some: extractor.stream(some, self.threshold), settings, journal
            )
            write(self._watched(results, shows_progress=True), output)

    def _watched(self, results: Iterable[Document], shows_progress: bool) -> Iterator[Document]:
        hidden = None if shows_progress else True  # `None` hides it where standard error is no terminal
        with tqdm(total=self.characters, unit=" characters", unit_scale=True, disable=hidden, delay=1) as bar:
            for document in results:
                self.left_out += is_wholly_unread(document)
                bar.update(len(document.text))
                yield document
