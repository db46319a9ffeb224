"""Gets a corpus's files: from the folder in `CISAN_CORPORA`, or by download."""

import hashlib
import logging
import os
from pathlib import Path

from datasets import DownloadManager

from cisan.model.errors import CisanError

from .catalogue import Corpus, Source

FILE_URL = "https://raw.githubusercontent.com/{repository}/{commit}/{path}"
ARCHIVE_URL = "https://github.com/{repository}/archive/{commit}.zip"

logger = logging.getLogger("cisan")


def checksum(path: Path) -> str:
    """A folder's is taken over those of its XML files, since an archive's own bytes may change."""
    content = "".join(sorted(map(checksum, path.glob("*/*.xml")))).encode() if path.is_dir() else path.read_bytes()
    return hashlib.sha256(content).hexdigest()


def local_copy(corpus: Corpus, source: Source) -> Path | None:
    if not (root := os.environ.get("CISAN_CORPORA")):
        return None
    path = Path(root, corpus.name, source.path.rpartition("/")[2])
    if not path.exists():
        raise CisanError(f"{path} is missing; put it there, or unset CISAN_CORPORA to download it")
    return path


def fetch(corpus: Corpus, source: Source, downloads: DownloadManager) -> Path:
    if path := local_copy(corpus, source):
        if checksum(path) != source.sha256:
            logger.warning(f"{path} differs from the published corpus, so scores on it are not comparable")
        return path
    is_folder = source.path.endswith("/")
    url = (ARCHIVE_URL if is_folder else FILE_URL).format(**vars(corpus), path=source.path)
    try:
        path = download = Path(downloads.download(url))
    except Exception as error:  # each HTTP client under `datasets` has errors of its own
        raise CisanError(
            f"{url} cannot be downloaded ({type(error).__name__}); "
            f"check the connection, or set CISAN_CORPORA to a folder that holds {corpus.name}/"
        ) from None
    if is_folder:
        path = next(Path(downloads.extract(str(download))).glob(f"*/{source.path}"), download)
    if checksum(path) != source.sha256:
        download.unlink()
        raise CisanError(f"{url} does not match its checksum; try again, or set CISAN_CORPORA to a good copy")
    return path
