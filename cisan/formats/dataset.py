"""Parquet: results as one file, or labelled data as a folder that `load_dataset` opens and the Hub takes."""

import json
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from cisan.model.document import Document, whole_characters
from cisan.model.errors import CisanError

from .tables import JSON_COLUMNS

SPLIT_WORDS = {"train": {"train", "training"}, "test": {"test"}, "validation": {"validation", "valid", "val", "dev"}}
CARD = """---
{{ card_data }}
---

# Labelled texts

| Split | Texts | Spans | Pairs |
|---|---|---|---|
{% for row in splits %}| {{ row | join(" | ") }} |
{% endfor %}
{% if labels %}Spans by label: {{ labels | join(", ") }}.
{% endif %}{% if is_predicted %}The spans with a `score` are model-labelled.
{% endif %}
Each row is a cisan record: `id`, `text`, `subject`, `spans`, `pairs`, and a `group` whose rows belong in one split.
A span has a `start`, an `end`, its `text` and a `label`. A pair has a `cause`, an `effect` and, where there is one, a
`signal`. Offsets count code points of `text`, and ends are exclusive.
"""

logger = logging.getLogger("cisan")


def escaped(text: str) -> str:
    """Users' text on one line of a card, where Markdown takes none of it for markup."""
    return re.sub(r"[][\\`*_{}<>()#|!~&$:@]", r"\\\g<0>", " ".join(whole_characters(text).split()))


def _write_table(
    documents: Iterable[Document],
    path: Path,
    more: Mapping[str, Callable[[Document], str | None]],
    notes: Mapping[bytes, str] | None = None,
) -> None:
    """The record's columns, then a column of strings for each of `more`."""
    import pyarrow as arrow
    from pyarrow import parquet

    text, number = arrow.string(), arrow.float64()
    offsets = {"start": arrow.int32(), "end": arrow.int32(), "text": text}
    side = arrow.struct(offsets)
    columns = {
        **dict.fromkeys(("id", "text", "subject"), text),
        "spans": arrow.list_(arrow.struct({**offsets, "label": text, "score": number})),
        "pairs": arrow.list_(arrow.struct({"cause": side, "effect": side, "signal": side, "score": number})),
        "unread": arrow.list_(arrow.struct({**offsets, "label": text})),
        **dict.fromkeys(more, text),
    }

    def row(document: Document) -> Any:
        record = document.to_record() | {key: cell(document) for key, cell in more.items()}
        record |= {key: _string(record[key]) for key in ("id", "subject")}
        return json.loads(whole_characters(json.dumps(record, ensure_ascii=False)))

    schema, rows = arrow.schema(columns, notes), map(row, documents)
    with parquet.ParquetWriter(path, schema) as file:
        while batch := list(islice(rows, 10_000)):
            file.write_table(arrow.Table.from_pylist(batch, schema))


def _string(value: object) -> str | None:
    return None if value is None else str(value)


def write_parquet(documents: Iterable[Document], path: Path) -> None:
    """The source and the metadata differ in shape from row to row, so they are stored as JSON."""

    def as_json(key: str) -> Callable[[Document], str]:
        return lambda document: json.dumps(dict(getattr(document, key)), ensure_ascii=False)

    loose = {key: as_json(key) for key in ("source", "metadata")}
    _write_table(documents, path, loose, {JSON_COLUMNS: " ".join(loose)})


def write_dataset(documents: Iterable[Document], folder: Path) -> None:
    """It is meant to be shared, so it takes neither local paths nor the input's other columns."""
    splits, others = defaultdict(list), set()
    for document in documents:
        file = str(document.source.get("file", ""))
        others |= document.metadata.keys() - {"group"}
        if file and str(document.id).startswith(file):  # a prose file's id is its path
            document = replace(document, id=Path(file).name + str(document.id).removeprefix(file))
        splits[_split_of(file)].append(document)
    if not splits:
        raise CisanError("there are no texts; a dataset needs at least one")
    if others:
        logger.warning(f"the dataset leaves out these columns, which may be private: {', '.join(sorted(others))}")
    (folder / "data").mkdir(parents=True)
    for split, members in splits.items():
        _write_table(members, folder / _file_of(split), {"group": lambda each: _string(each.metadata.get("group"))})
    (folder / "README.md").write_text(_card(splits), "utf-8")


def _split_of(file: str) -> str:
    """Only a file of records names a split: a report called `test.txt` or `pressure test.pdf` does not."""
    path = Path(file.lower())
    words = re.findall("[a-z]+", path.stem) if path.suffix in (".json", ".jsonl", ".parquet", ".conll") else []
    return next((split for split, names in SPLIT_WORDS.items() if names.intersection(words)), "train")


def _file_of(split: str) -> str:
    return f"data/{split}.parquet"


def _card(splits: Mapping[str, Sequence[Document]]) -> str:
    from huggingface_hub import DatasetCard, DatasetCardData

    spans = [span for members in splits.values() for document in members for span in document.spans]
    settings = DatasetCardData(
        task_categories=["token-classification"],
        tags=["cisan", "causality"],
        configs=[{"config_name": "default", "data_files": [{"split": it, "path": _file_of(it)} for it in splits]}],
    )
    card = DatasetCard.from_template(
        settings,
        template_str=CARD,
        splits=[
            (split, len(members), sum(len(it.spans) for it in members), sum(len(it.pairs) for it in members))
            for split, members in splits.items()
        ],
        labels=[f"{escaped(label)} ({count})" for label, count in Counter(it.label for it in spans).most_common()],
        is_predicted=any(span.score is not None for span in spans),
    )
    return f"{card}\n"
