"""The labelled texts behind `base`. All of them may train shipped weights."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from datasets import DownloadManager

from cisan.corpora.builder import load_corpus
from cisan.corpora.catalogue import CORPORA, Source
from cisan.corpora.english import fincausal_rows, semeval_sentences
from cisan.corpora.fetching import fetch
from cisan.formats.markup import from_markup
from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, Pair, Span

DATASETS = Path(__file__).parents[2] / "datasets"
DEVELOPMENT_SHARE = 0.07
PUBLIC_TEXT = ("cnc", "semeval2010", "fincausal2020")
FINCAUSAL_PASSAGES = Source(
    "FNP_2020_FinCausal/data/practice/fnp2020-fincausal2-task1.csv",
    "f473947ad6a38d90083eeb19319455d2c6022bf5786d25da529031bd53505310",
)


def read_marked(path: Path) -> list[Document]:
    return [from_markup(line) for line in path.read_text("utf-8").split("\n") if line]


def read_relabelled(name: str, texts: Mapping[str, str]) -> Iterator[Document]:
    """Each line is a text's id in its corpus, then a cell for each pair: the offsets of cause, effect and signal."""
    for line in (DATASETS / "relabelled" / f"{name}.tsv").read_text("utf-8").splitlines():
        key, *cells = line.split("\t")
        yield Document(texts[key], id=key).with_pairs(_pair(texts[key], [*map(int, cell.split())]) for cell in cells)


def _pair(text: str, offsets: list[int]) -> Pair:
    cause, effect, *signal = map(Span.of, [text] * 3, offsets[::2], offsets[1::2], (CAUSE, EFFECT, SIGNAL))
    return Pair(cause, effect, signal[0] if signal else None)


def public_texts() -> dict[str, dict[str, str]]:
    """By corpus and id."""
    semeval = fetch(CORPORA["semeval2010"], CORPORA["semeval2010"].splits["train"], DownloadManager())
    fincausal = fetch(CORPORA["fincausal2020"], FINCAUSAL_PASSAGES, DownloadManager())
    return {
        "semeval2010": {str(document.id): document.text for document in semeval_sentences(semeval)},
        "fincausal2020": {row["Index"]: row["Text"].strip() for row in fincausal_rows(fincausal)},
    }


def load_sources() -> dict[str, list[Document]]:
    sources = {
        "cnc": [Document.from_record(row) for row in load_corpus("cnc")["train"]],
        **{
            name + part: list(read_relabelled(name + part, by_id))
            for name, by_id in public_texts().items()
            for part in ("", "-dense")
        },
        **{path.stem: read_marked(path) for path in sorted((DATASETS / "sentences").glob("*.txt"))},
    }
    return {name: [replace(document, id=name) for document in documents] for name, documents in sources.items()}
