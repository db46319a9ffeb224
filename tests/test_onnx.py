import json
import shutil
import subprocess
import sys
from random import Random

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

import cisan
from cisan import CisanError, CisanForTokenClassification
from cisan.cli import main
from cisan.runtime import compiling, operators
from cisan.runtime.checkpoints import load_model
from cisan.runtime.locating import engine_folder
from cisan.runtime.scouting import Scouted
from tests import tiny
from tests.tiny import said

SETTINGS = {
    "bert": {"reads_subject": True, "types_second": True, "use_crf": False, "decoding": "marginals"},
    "roberta": {"pair_size": 16, "lstm_size": 0},
    "xlm-roberta": {"window_sizes": [], "attention_heads": 0, "lstm_size": 0, "pair_size": 16},
    "modernbert": {"window_length": 200},
}
SENTENCE = "The storm caused the leak."


def precision_of(folder):
    return json.loads((engine_folder(folder) / "engine.json").read_text())["precision"]


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_graph_equals_torch_at_every_length(encoders, family, tmp_path, monkeypatch):
    monkeypatch.setattr(operators, "NARROWEST_QUANTISED", 10_000)
    torch.manual_seed(0)
    layers = {"num_hidden_layers": 2, "layer_types": ["full_attention", "sliding_attention"]}
    config = AutoConfig.from_pretrained(encoders[family], **layers if family == "modernbert" else {})
    model = CisanForTokenClassification.from_encoder(AutoModel.from_config(config), num_filters=8, **SETTINGS[family])
    if model.pair_head:
        model.pair_head.starts.bias.data += 0.25
    model.save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(encoders[family]).save_pretrained(tmp_path)
    fast, plain, random = cisan.load(tmp_path).engine, cisan.load(tmp_path, engine="torch").engine, Random(0)
    start = (0, 9, 2) if family == "bert" else (0,)
    windows = [(*start, *random.choices(range(3, 60), k=length), 2) for length in (1, 1, 2, 3, 5, 9, 30, 110, 190)]
    compared = 0
    for mine, theirs in zip(fast(windows), plain(windows), strict=True):
        found, expected = (scores.pairs if model.pair_head else scores.spans for scores in (mine, theirs))
        found, expected = (sorted(rows[rows[:, 0] >= 0].tolist()) for rows in (found, expected))
        assert len(found) == len(expected)
        assert sum(not np.allclose(*rows, atol=5e-3) for rows in zip(found, expected, strict=True)) <= len(found) // 10
        compared += len(found)
    assert compared >= 8


@pytest.fixture
def copy_of_model(pair_model, tmp_path, monkeypatch):
    monkeypatch.setattr(operators, "NARROWEST_QUANTISED", 16)
    return shutil.copytree(pair_model, tmp_path / "model", ignore=shutil.ignore_patterns("checkpoint-*"))


def test_int8_keeps_the_pairs_and_takes_nothing_from_a_texts_neighbours(copy_of_model):
    texts = [document.text for document in tiny.documents(60, seed=9)]
    extractor = cisan.load(copy_of_model)
    assert precision_of(copy_of_model) == "int8"
    together = list(extractor.stream(texts))
    assert together == list(map(extractor, texts))
    in_float = list(cisan.load(copy_of_model, engine="torch").stream(texts))
    assert b"MatMulIntegerToFloat" in (engine_folder(copy_of_model) / "model.onnx").read_bytes()
    assert list(map(said, together)) == list(map(said, in_float))


def test_a_model_that_int8_ruins_stays_in_float(copy_of_model, monkeypatch, caplog):
    to_int8 = operators.to_int8
    monkeypatch.setattr(operators, "to_int8", lambda weight, _: to_int8(weight, 1))
    assert said(cisan.load(copy_of_model, "cpu")(SENTENCE)) == [("The storm", "the leak")]
    assert precision_of(copy_of_model) == "float32"
    assert "int8" in caplog.text


def test_a_model_that_cannot_be_exported_runs_with_torch(copy_of_model, monkeypatch, caplog):
    def refuse(*_, **__):
        raise RuntimeError("unsupported operator")

    monkeypatch.setattr(torch.onnx, "export", refuse)
    assert said(cisan.load(copy_of_model, "cpu")(SENTENCE)) == [("The storm", "the leak")]
    assert "torch" in caplog.text
    with pytest.raises(CisanError, match="unsupported operator"):
        cisan.load(copy_of_model, engine="onnx")


def test_without_a_cache_torch_runs_the_model(pair_model, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "file"))
    assert cisan.load(pair_model, "cpu")(SENTENCE).pairs
    assert "HF_HOME" in caplog.text
    with pytest.raises(CisanError, match="HF_HOME"):
        cisan.load("small")


def test_an_engine_is_built_once_and_never_outlives_its_weights(copy_of_model, monkeypatch):
    first = engine_folder(copy_of_model)
    shutil.copytree(first, copy_of_model / "onnx")
    with monkeypatch.context() as patch:
        patch.delattr(compiling, "compile_engine")
        assert cisan.load(copy_of_model, "cpu")(SENTENCE).pairs
    model = load_model(str(copy_of_model))
    model.pair_head.starts.bias.data[0] -= 500
    model.save_pretrained(copy_of_model)
    assert not cisan.load(copy_of_model, "cpu")(SENTENCE).pairs
    assert not first.exists()


def test_an_export_runs_without_torch_transformers_cache_or_network(pair_model, tmp_path, refusal):
    assert main(["export", "--model", str(pair_model), "--format", "onnx", "--out", str(tmp_path / "out")]) == 0
    code = (
        "import sys; sys.modules.update(torch=None, transformers=None); from cisan.cli import main;"
        f"main(['extract', '--model', 'out', '--text', {SENTENCE!r}])"
    )
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, env={"HF_HOME": "none", "HF_HUB_OFFLINE": "1"}
    )
    assert json.loads(run.stdout)["pairs"][0]["cause"]["text"] == "The storm", run.stderr
    assert not (tmp_path / "none").exists()
    (tmp_path / "out" / "model.onnx").write_text("cut short")
    assert "cannot be opened" in refusal("extract", "--text", SENTENCE, "--model", tmp_path / "out")


def test_a_scout_spares_the_reader_and_keeps_its_offsets(pair_model):
    reader, scout, random = cisan.load(pair_model), cisan.load(pair_model), Random(0)
    quiet, engine, read = "The fire was seen near the debt.", reader.engine, []
    reader.engine = lambda windows: read.extend(windows) or engine(windows)
    scouted = Scouted(reader, scout)
    assert not scouted(quiet).spans
    assert not read
    text = f"{quiet}\n\nThere was a fire. Therefore we had\r\na delay.\n\n- {quiet} {SENTENCE} {quiet}"
    assert said(scouted(text)) == [("There was a fire", "we had\r\na delay"), ("The storm", "the leak")]
    assert len(read) == 2
    for document in scouted.stream(f"{tiny.odd_text(random)}\n\n{SENTENCE}" for _ in range(30)):
        assert all(document.text[span.start : span.end] == span.text for span in document.spans)
        assert document.pairs[-1].effect.end == len(document.text) - 1


def test_telemetry_is_off_before_onnx_runtime_loads():
    code = (
        "import os, sys, cisan; off = lambda: os.environ.get('ORT_DISABLE_TELEMETRY');"
        "sys.addaudithook(lambda event, data: event == 'import' and data[0] == 'onnxruntime' and print(off()));"
        "cisan.load"
    )
    assert subprocess.check_output([sys.executable, "-c", code], env={}).split() == [b"1"]
