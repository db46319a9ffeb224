"""Files of each released format, kept as they were written, must open whole and give the same results."""

import json
from pathlib import Path

import pytest

import cisan
from cisan.training.centroids import Centroids
from tests.tiny import said

FORMATS = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)
def test_stored_files(folder):
    [stored] = cisan.read(folder / "records.jsonl")
    assert stored.to_record().items() >= json.loads((folder / "records.jsonl").read_text("utf-8")).items()
    found = cisan.load(folder / "checkpoint")(stored.text)
    assert said(found) == said(stored) != []
    assert [pair.score for pair in found.pairs] == pytest.approx([pair.score for pair in stored.pairs], abs=1e-3)
    centroids = Centroids.load(folder / "centroids.safetensors")
    assert (centroids.vectors.shape, len(centroids.nearest)) == ((4, 2, 32), 4)
