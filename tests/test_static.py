import json
from random import Random

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

import cisan
from cisan import CisanError
from cisan.cli import main
from cisan.model.layers import DilatedConvolutions
from cisan.training.ngrams import words
from cisan.training.presets import PRESETS
from cisan.training.static import read_glove
from tests import tiny

STATIC = [name for name, preset in PRESETS.items() if preset.is_static]
TABLE = "cisan.encoder.embeddings.word_embeddings.weight"


@pytest.fixture(scope="module")
def glove(tmp_path_factory):
    vocabulary = sorted({word.lower() for each in tiny.documents(100, 0) for word in words(each.text)})
    rows = zip(vocabulary, np.random.default_rng(0).normal(size=(len(vocabulary), 25)).round(4), strict=True)
    path = tmp_path_factory.mktemp("vectors") / "private.25d.txt"
    path.write_text("".join(f"{word} {' '.join(map(str, vector))}\n" for word, vector in rows))
    return path


def train(glove, data, folder, *flags):
    return tiny.training_flags("", data, folder, "--word_vectors", glove, *flags)


@pytest.mark.parametrize("preset", STATIC)
def test_a_static_preset_learns_from_a_glove_file_and_runs_in_onnx(glove, plain_file, tmp_path, preset):
    assert main(train(glove, plain_file, tmp_path, "--preset", preset)) == 0
    for engine in "torch", "onnx":
        found = cisan.load(tmp_path, engine=engine)("The storm caused the leak.")
        assert tiny.said(found) == [("The storm", "the leak")]
    weights = load_file(tmp_path / "model.safetensors")
    vocabulary = json.loads((tmp_path / "tokenizer.json").read_text())["model"]["vocab"]
    assert weights[TABLE][vocabulary["storm"]].tolist() == read_glove(glove)["storm"].tolist()
    assert not weights["cisan.encoder.embeddings.position_embeddings.weight"].any()
    assert "private" not in (tmp_path / "origin.json").read_text()


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_without_a_file_the_encoders_table_serves(encoders, plain_file, tmp_path, family):
    start, centroids = ["--preset", "cisan-static"], tmp_path / "centroids.safetensors"
    flags = ["--train_file", plain_file, "--model_name_or_path", encoders[family], "--output", centroids]
    assert main(["ngrams", *start, *map(str, flags)]) == 0
    assert main(tiny.training_flags(encoders[family], plain_file, tmp_path, *start, "--centroids", centroids)) == 0
    assert tiny.said(cisan.load(tmp_path, engine="torch")("The storm caused the leak.")) == [("The storm", "the leak")]
    weights, source = load_file(tmp_path / "model.safetensors"), load_file(f"{encoders[family]}/model.safetensors")
    assert any(torch.equal(weights[TABLE], weight) for weight in source.values())
    assert not any(".layer." in name for name in weights)


def test_vectors_read_the_same_however_they_were_saved(tmp_path):
    random, path = Random(0), tmp_path / "vectors.txt"
    for _ in range(60):
        names = ["rain", *random.sample(["café", "暴雨", ". . .", "12", "a\u00a0b", "\u2028", ","], 3)]
        size, gap, end = random.randint(2, 5), random.choice(" \t"), random.choice(["\n", "\r\n", " \n", "\n\n"])
        vectors = {name: [random.randint(-8, 8) / 4 for _ in range(size)] for name in names}
        lines = [gap.join([name, *map(str, vector)]) for name, vector in vectors.items()]
        header = [f"{len(names)} {size}"] * random.randint(0, 1)
        path.write_bytes(end.join(header + lines).encode(random.choice(["utf-8", "utf-8-sig"])))
        assert {name: vector.tolist() for name, vector in read_glove(path).items()} == vectors


@pytest.mark.parametrize("line", [b"b 1 2", b"b 1 2 x", b"b 1 2 nan", b"b 1 2 3 4", b"\x00\xff\x80"])
def test_a_bad_line_is_named(tmp_path, line):
    (path := tmp_path / "vectors.txt").write_bytes(b"a 1 2 3\n" + line)
    with pytest.raises(CisanError, match="line 2 is not"):
        read_glove(path)


def test_vectors_that_cannot_serve_are_refused(glove, plain_file, tmp_path, refusal):
    (other := tmp_path / "other.txt").write_text("regen 1 2\nsturm 2 1\n")
    assert "cisan-static" in refusal(*train(glove, plain_file, tmp_path))
    assert "gone.txt: there is no such file" in refusal(*train("gone.txt", plain_file, tmp_path, "--preset", STATIC[0]))
    assert "other.txt has no vector for" in refusal(*train(other, plain_file, tmp_path, "--preset", STATIC[0]))


def test_padding_reaches_no_word_through_dilated_convolutions():
    torch.manual_seed(0)
    block, states = DilatedConvolutions(4, [1, 1, 2], 6), torch.randn(1, 12, 4)
    mask = torch.arange(12)[None] < 5
    torch.testing.assert_close(block(states, mask)[:, :5], block(states[:, :5], mask[:, :5]))
