"""One run of `cisan extract`: every input is read first, then the model works through them."""

import logging
import pickle
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile

from tqdm import tqdm

from cisan.formats.options import Options
from cisan.formats.reading import read_with
from cisan.formats.writing import write
from cisan.model.document import Document
from cisan.model.errors import CisanError
from cisan.model.extractor import Extractor, is_wholly_unread, read_ahead
from cisan.model.subjects import has_subject, need_subject

from .journal import journal_of, resumed

logger = logging.getLogger("cisan")


@dataclass
class Job:
    model: str | None = None
    device: str | None = None
    engine: str | None = None
    threshold: float | None = None
    subjects: Sequence[str] = ()
    needs_subject_model: bool = False
    left_out: int = 0  # files and texts that could not be read
    characters: int = 0
    without_subject: Document | None = None  # the first such input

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
                if not self.without_subject and document.text.strip() and not has_subject(document):
                    self.without_subject = document
            if not count:
                raise CisanError("no input could be read")
            spool.seek(0)
            yield (pickle.load(spool) for _ in range(count))

    def extractor(self) -> Extractor:
        from .loading import load

        extractor = load(self.model, self.device, self.engine)
        if self.needs_subject_model and not extractor.config.reads_subject:
            raise CisanError("this model takes no subject; give a --model that was trained on data with subjects")
        if extractor.config.reads_subject and self.without_subject and not self.subjects:
            need_subject(self.without_subject)
        return extractor

    def results(self, documents: Iterable[Document], shows_progress: bool) -> Iterator[Document]:
        extract = partial(self.extractor().stream, threshold=self.threshold, subject=self.subjects)
        return self.counted(extract(self.watched(documents, shows_progress)))

    def write(self, documents: Iterable[Document], output: Path) -> None:
        from .locating import digest

        extract = partial(self.extractor().stream, threshold=self.threshold, subject=self.subjects)
        settings = f"{digest(self.model)} {self.device} {self.engine} {self.threshold} {self.subjects}"
        with journal_of(output) as journal:
            batches = read_ahead(self.watched(documents, shows_progress=True))
            write(self.counted(resumed(batches, extract, settings, journal)), output)

    def watched(self, documents: Iterable[Document], shows_progress: bool) -> Iterator[Document]:
        hidden = None if shows_progress else True  # `None` hides it where standard error is no terminal
        with tqdm(total=self.characters, unit=" characters", unit_scale=True, disable=hidden, delay=1) as bar:
            for document in documents:
                yield document
                bar.update(len(document.text))

    def counted(self, results: Iterable[Document]) -> Iterator[Document]:
        unmentioned = 0
        for document in results:
            self.left_out += is_wholly_unread(document)
            unmentioned += bool(self.subjects) and document.subject is None
            yield document
        if unmentioned:
            logger.warning(f"{unmentioned} text(s) mention none of the subjects, and are kept without one")
