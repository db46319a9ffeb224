"""`cisan convert --to dataset`."""

import datasets
import pytest
from huggingface_hub import DatasetCard
from markdown_it import MarkdownIt

import cisan
from cisan import CisanError, Document, Span
from cisan.cli import main
from cisan.training.data import DataArguments, load_splits
from tests import tiny


def convert(*inputs, out):
    assert main(["convert", *map(str, inputs), "--to", "dataset", "--out", str(out)]) == 0


def test_files_become_the_splits_that_training_reads(tmp_path):
    parts = {"mine": tiny.documents(30, seed=0), "mine_dev": tiny.documents(8, seed=1), "test": tiny.documents(5, 2)}
    for name, documents in parts.items():
        cisan.write(documents, tmp_path / f"{name}.jsonl")
    convert(*(tmp_path / f"{name}.jsonl" for name in parts), out=tmp_path / "set")

    assert datasets.load_dataset(str(tmp_path / "set")).num_rows == {"train": 30, "validation": 8, "test": 5}
    splits = load_splits(DataArguments(dataset_name=str(tmp_path / "set")))
    for read, written in zip((splits.train, splits.validation, splits.test), parts.values(), strict=True):
        assert [(it.text, it.spans, it.pairs) for it in read] == [(it.text, it.spans, it.pairs) for it in written]
    assert "| validation | 8 |" in DatasetCard.load(tmp_path / "set/README.md").text


def test_paths_and_other_columns_stay_behind(tmp_path, capfd):
    records = tiny.write_lines(tmp_path / "a.jsonl", {"id": 7, "text": "Rain.", "group": 3, "email": "a@example.org"})
    (tmp_path / "test.txt").write_text("The pump failed.")
    convert(records, tmp_path / "test.txt", out=tmp_path / "set")

    assert "may be private: email" in capfd.readouterr().err
    rows = datasets.load_dataset(str(tmp_path / "set"))["train"].to_list()
    assert [(row["id"], row["group"]) for row in rows] == [("7", "3"), ("test.txt", None)]
    shared = str(rows) + (tmp_path / "set/README.md").read_text()
    assert str(tmp_path) not in shared and "example.org" not in shared


def test_a_label_stays_text_in_the_card(tmp_path):
    label = "<b>*x*</b> [a](b) | {{ 1 + 1 }} `y`"
    cisan.write([Document("Rain.", (Span(0, 4, "Rain", label, 0.5),))], tmp_path / "set", "dataset")
    text = DatasetCard.load(tmp_path / "set/README.md").text
    runs = [run for block in MarkdownIt().parse(text) for run in block.children or () if run.type == "text"]
    assert any(label in run.content for run in runs) and "model-labelled" in text


def test_refusals_leave_nothing(tmp_path, train_file, refusal):
    (tmp_path / "notes.txt").write_text("mine")
    assert "is taken" in refusal("convert", train_file, "--to", "dataset", "--out", tmp_path)
    with pytest.raises(CisanError, match="no texts"):
        cisan.write([], tmp_path / "set", "dataset")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
