"""The `datasets` builder of the public corpora. Every row is a cisan record."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import datasets
from datasets import Features, List, Value

from cisan.model.document import Document
from cisan.model.errors import CisanError

from .catalogue import CORPORA
from .fetching import checksum, fetch, local_copy
from .splitting import hold_out

TEST_SHARE = 0.2
OFFSETS = {"start": Value("int32"), "end": Value("int32"), "text": Value("string")}
FEATURES = Features(
    {
        "id": Value("string"),
        "text": Value("string"),
        "subject": Value("string"),
        "spans": List({**OFFSETS, "label": Value("string"), "score": Value("float32")}),
        "pairs": List({"cause": OFFSETS, "effect": OFFSETS, "signal": OFFSETS, "score": Value("float32")}),
        "group": Value("string"),
    }
)


class CisanCorpora(datasets.GeneratorBasedBuilder):
    BUILDER_CONFIGS = [datasets.BuilderConfig(name=name) for name in CORPORA]

    def __init__(self, config_name: str, **kwargs: Any) -> None:
        if config_name not in CORPORA:
            raise CisanError(f"there is no corpus {config_name!r}; choose one of {', '.join(CORPORA)}")
        self.corpus = CORPORA[config_name]
        # The cache is keyed by the readers' code and by local files, or it would outlive a change to either.
        local = filter(None, (local_copy(self.corpus, source) for source in self.corpus.splits.values()))
        inputs = [*sorted(Path(__file__).parent.glob("*.py")), *local]
        key = hashlib.sha256("".join(map(checksum, inputs)).encode()).hexdigest()[:16]
        super().__init__(config_name=config_name, **(kwargs | {"hash": key}))

    def _info(self) -> datasets.DatasetInfo:
        homepage = f"https://github.com/{self.corpus.repository}"
        return datasets.DatasetInfo(features=FEATURES, homepage=homepage, license=self.corpus.licence)

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        splits = {
            name: list(self.corpus.reader(fetch(self.corpus, source, dl_manager)))
            for name, source in self.corpus.splits.items()
        }
        if "test" not in splits:
            splits["train"], splits["test"] = hold_out(splits["train"], TEST_SHARE, salt="test")
        tested = {document.text for document in splits["test"]}  # some corpora have these in training too
        splits["train"] = [document for document in splits["train"] if document.text not in tested]
        return [datasets.SplitGenerator(name, {"documents": tuple(documents)}) for name, documents in splits.items()]

    def _generate_examples(self, documents: tuple[Document, ...]) -> Iterator[tuple[int, dict[str, Any]]]:
        return enumerate(map(_row, documents))


def _row(document: Document) -> dict[str, Any]:
    return replace(document, metadata={}).to_record() | {"group": document.metadata.get("group")}


def load_corpus(name: str) -> datasets.DatasetDict:
    builder = CisanCorpora(name)
    builder.download_and_prepare()
    return builder.as_dataset()
