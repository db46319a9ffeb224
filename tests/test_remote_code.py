import json
import subprocess
import sys
from pathlib import Path

import pytest
from transformers import AutoModel

import cisan
from cisan.cli import main
from cisan.model.errors import require
from cisan.report.encoder import Encoder
from cisan.runtime.checkpoints import load_model
from cisan.runtime.packing import pack, unpack
from tests import tiny


def without_cisan(job, folder, scratch, texts):
    command = [sys.executable, Path(__file__).with_name("without_cisan.py"), job, folder, scratch, json.dumps(texts)]
    run = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout.splitlines()[-1])


def test_auto_classes_and_pipelines_after_two_more_saves(tag_model, tmp_path):
    texts = [document.text for document in tiny.documents(20, seed=9, templates=tiny.PLAIN)]
    texts += ["the drought virus came caused a the outage from", " ".join(texts * 10)]
    found = without_cisan("use", tag_model, tmp_path / "saved", texts)
    documents = list(cisan.load(tag_model, engine="torch").stream(texts))
    assert found["body"] == "CisanModel"
    assert found["entities"] == [[[s.label, s.start, s.end] for s in document.spans] for document in documents[:-1]]
    assert found["records"] == [document.to_record() for document in documents]
    assert found["one"]["text"] == texts[0]
    assert documents[-1].pairs[-1].end > 0.95 * len(texts[-1])


def test_a_textbook_script_fine_tunes_it(pair_model, tmp_path):
    texts = [document.text for document in tiny.documents(200, seed=9)]
    found = without_cisan("fine_tune", pair_model, tmp_path, texts)
    assert found["before"]["eval_accuracy"] < 0.9 and found["after"]["eval_accuracy"] > 0.97
    assert found["after"]["eval_loss"] < found["before"]["eval_loss"] / 4


def test_no_way_of_loading_asks_the_hub_for_kernels(encoders, pair_model, plain_file, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda model, **_: asked.append(type(model)))
    for index, start in enumerate([encoders["bert"], pair_model]):
        assert main(tiny.training_flags(start, plain_file, tmp_path / str(index), "--max_steps", 1)) == 0
    pack(load_model(str(pair_model)), encoders["roberta"], "main", 32, tmp_path / "packed")
    unpack(tmp_path / "packed")
    cisan.CisanForTokenClassification.from_encoder(encoders["bert"])
    Encoder()
    assert not asked
    AutoModel.from_pretrained(encoders["bert"], use_kernels=True)
    assert asked


def test_a_missing_package_is_named_rightly(monkeypatch):
    monkeypatch.setitem(sys.modules, "torchcrf", None)
    with pytest.raises(ImportError, match="pip install pytorch-crf"):
        require("torchcrf", "pytorch-crf")
