"""From documents to a map in a file."""

from collections.abc import Iterable
from pathlib import Path

from cisan.formats.writing import replacing
from cisan.model.document import Document
from cisan.model.errors import CisanError

from .graph import build_graph
from .graphml import write_graphml
from .webpage import write_webpage

WRITERS = {".html": write_webpage, ".graphml": write_graphml}


def write_report(documents: Iterable[Document], path: Path, title: str | None = None) -> None:
    """Write a page or GraphML, by the suffix. If anything fails on the way, a file at `path` stays as it was."""
    write = WRITERS.get(path.suffix.lower())
    if write is None:
        raise CisanError(f"{path}: a map is a web page or GraphML; give a name that ends in .html or .graphml")
    graph = build_graph(documents)
    with replacing(path) as partial:
        write(graph, partial, title or "Causal map")
