"""The errors that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

FORMAT_VERSION = 2  # of checkpoints, voted folders and exported engines


class CisanError(ValueError):
    """Bad input, said in one line with its remedy."""


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise CisanError(f"this checkpoint has format {version}, from a newer cisan; upgrade cisan")


def gist(error: BaseException) -> str:
    """Another library's error, short enough for one line."""
    return (str(error).strip() or repr(error)).splitlines()[0][:200]


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put the place in front of any `CisanError` raised inside."""
    try:
        yield
    except CisanError as error:
        raise CisanError(f"{place}: {error}") from None


def require(module: str, package: str) -> ModuleType:
    """Import on use, so that a checkpoint asks only for what its caller needs, and by the right name."""
    try:
        return import_module(module)
    except ImportError:
        raise ImportError(f"this needs the {package} package: pip install {package}") from None
