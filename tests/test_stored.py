"""Files of each released format, kept as they were written, must open whole and give the same results."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import cisan
from cisan.training.centroids import Centroids
from tests.tiny import said

STORED = Path(__file__).with_name("stored")


def test_format_1():
    folder = STORED / "1"
    [stored] = cisan.read(folder / "records.jsonl")
    assert stored.to_record().items() >= json.loads((folder / "records.jsonl").read_text("utf-8")).items()
    found = cisan.load(folder / "checkpoint", "cpu")(stored.text)
    assert said(found) == said(stored) != []
    assert [pair.score for pair in found.pairs] == pytest.approx([pair.score for pair in stored.pairs], abs=1e-3)
    centroids = Centroids.load(folder / "centroids.safetensors")
    assert (centroids.vectors.shape, len(centroids.nearest)) == ((4, 2, 32), 4)


@pytest.mark.parametrize("model", ["voted", "engine"])
def test_format_2(model):
    [stored] = cisan.read(STORED / "2/records.jsonl")
    [span] = cisan.load(STORED / "2" / model, "cpu")(stored.text, subject=stored.subject).spans
    assert span == replace(stored.spans[0], score=pytest.approx(stored.spans[0].score, abs=1e-3))
