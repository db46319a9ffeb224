"""Readers of the English corpora."""

import csv
import re
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from cisan.formats.links import trimmed
from cisan.formats.markup import strip_tags
from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, Pair, Span

SEMEVAL_ITEM = re.compile(r'^(\d+)\t"(.*)"\n(\S+)', re.MULTILINE)
# SCITE has an opening tag without its bracket, and closing ones without their slash.
ENTITY_TAG = re.compile(r"(?:<|lt;)/?(e\d+)>")
CNC_TAG = re.compile(r"</?((?:ARG|SIG)\d+)>")


def _span(text: str, offsets: list[int], label: str) -> Span:
    return trimmed(Span.of(text, offsets[0], offsets[-1], label))


def _with_entity_pairs(key: str, marked: str, relation: str) -> Document:
    text, offsets = strip_tags(marked, ENTITY_TAG)
    links = re.findall(r"(e\d+),(e\d+)", relation) if relation.startswith("Cause-Effect") else []
    return Document(text, id=key).with_pairs(
        Pair(_span(text, offsets[cause], CAUSE), _span(text, offsets[effect], EFFECT)) for cause, effect in links
    )


def semeval_sentences(path: Path) -> Iterator[Document]:
    """The sentences of every relation. Only the marked pair is labelled, so those without one are no negatives."""
    for item in SEMEVAL_ITEM.findall(path.read_text("utf-8")):
        yield _with_entity_pairs(*item)


def read_semeval(path: Path) -> Iterator[Document]:
    return (document for document in semeval_sentences(path) if document.pairs)


def read_scite(path: Path) -> Iterator[Document]:
    for item in ElementTree.parse(path).iterfind("item"):
        yield _with_entity_pairs(item.attrib["id"], item.findtext("sentence", ""), item.attrib["label"])


def read_cnc(path: Path) -> Iterator[Document]:
    """A signal in several parts is kept as its first."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            text, pairs = row["text"], []
            for marked in literal_eval(row["causal_text_w_pairs"]):
                _, offsets = strip_tags(marked, CNC_TAG)
                signal = _span(text, offsets["SIG0"], SIGNAL) if "SIG0" in offsets else None
                pairs.append(Pair(_span(text, offsets["ARG0"], CAUSE), _span(text, offsets["ARG1"], EFFECT), signal))
            yield Document(text, id=row["index"], metadata={"group": row["doc_id"]}).with_pairs(pairs)


def fincausal_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=";", skipinitialspace=True))


def read_fincausal(path: Path) -> Iterator[Document]:
    """A text with several pairs has a row for each."""
    rows_of = defaultdict(list)
    for row in fincausal_rows(path):
        rows_of[row["Text"]].append(row)
    for text, rows in rows_of.items():
        key = ".".join(rows[0]["Index"].split(".")[:2])
        yield Document(text, id=key, metadata={"group": key.split(".")[0]}).with_pairs(
            Pair(_fincausal_span(row, CAUSE), _fincausal_span(row, EFFECT)) for row in rows
        )


def _fincausal_span(row: dict[str, str], side: str) -> Span:
    return _span(row["Text"], [int(row[f"{side.title()}_{edge}"]) for edge in ("Start", "End")], side)
