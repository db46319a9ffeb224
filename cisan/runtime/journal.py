"""Keeps a long run's results as they come, so that the same command can carry on after a kill."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from cisan.model.document import Document
from cisan.model.errors import CisanError

Extract = Callable[[Sequence[Document]], Iterable[Document]]

logger = logging.getLogger("cisan")


@contextmanager
def journal_of(output: Path) -> Iterator[BinaryIO]:
    """A hidden file beside the output, held by one run at a time and removed only when all went well."""
    output.parent.mkdir(parents=True, exist_ok=True)
    path, lock = (output.with_name(f".{output.name}.{kind}") for kind in ("journal", "lock"))
    try:
        with FileLock(lock, blocking=False):
            for stale in output.parent.glob(f".{escape(output.name)}.*.partial"):
                stale.unlink()
            path.touch()
            with path.open("r+b") as journal:
                yield journal
            path.unlink()
            lock.unlink(missing_ok=True)
    except Timeout:
        raise CisanError(f"another run is writing {output}; wait for it, or choose another --out") from None


def resumed(
    batches: Iterable[Sequence[Document]], extract: Extract, settings: str, journal: BinaryIO
) -> Iterator[Document]:
    """Each line is one batch's results, under a key of its input and the settings.

    Batches are whole, so that a resumed run computes exactly what an unbroken one would.
    """
    for number, batch in enumerate(batches):
        key = (
            hashlib.sha256(json.dumps([settings, *(each.to_record() for each in batch)]).encode()).hexdigest().encode()
        )
        start, line = journal.tell(), journal.readline()
        if line.startswith(key) and line.endswith(b"\n"):
            if not number:
                logger.info("carrying on from an interrupted run")
            yield from map(Document.from_record, json.loads(line.removeprefix(key)))
            continue
        if line.endswith(b"\n"):
            logger.warning(f"the input, model or threshold has changed; reading again from {batch[0].place}")
        results = list(extract(batch))
        journal.seek(start)
        journal.truncate()
        journal.write(key + json.dumps([result.to_record() for result in results]).encode() + b"\n")
        journal.flush()
        yield from results
