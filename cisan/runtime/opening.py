"""Calls into the loaders of other libraries, made quiet and made to fail in one line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cisan.model.errors import CisanError, gist


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' bars and reports on weights, which cisan checks itself. Downloads keep their bars."""
    from transformers.utils import logging

    verbosity = logging.get_verbosity()
    hook = logging.set_tqdm_hook(lambda bar, arguments, options: bar(*arguments, **options | {"disable": True}))
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


@contextmanager
def explained(name: str, remedy: str = "save or copy it again") -> Iterator[None]:
    """One line in place of the many ways in which a model fails to open."""
    try:
        yield
    except CisanError as error:
        raise CisanError(f"{name}: {error}") from None
    except ImportError:
        raise
    except Exception as error:  # safetensors, tokenizers and ONNX Runtime share no narrower class
        if Path(name).exists():
            problem = f"this model cannot be opened ({gist(error)}); {remedy}"
        else:
            problem = "there is no such model folder, and the Hub did not serve it; check the name and the connection"
        raise CisanError(f"{name}: {problem}") from error


@contextmanager
def opening(name: str) -> Iterator[None]:
    with explained(name), quietly():
        yield
