"""The stock twin."""

import json
import re

import pytest
from transformers import pipeline

import cisan
from cisan.cli import main
from cisan.hub.twin import make_twin
from tests import tiny


def test_the_twin_is_stock_and_its_card_says_what_it_loses(tag_model, plain_file, tmp_path):
    cisan.write(tiny.documents(60, seed=5, templates=tiny.PLAIN), test := tmp_path / "test.jsonl")
    flags = [
        "--model",
        tag_model,
        "--format",
        "stock",
        "--data",
        plain_file,
        "--test",
        test,
        "--out",
        tmp_path / "twin",
    ]
    assert main(["export", *map(str, flags)]) == 0

    config = json.loads((tmp_path / "twin/config.json").read_text())
    assert config["architectures"] == ["BertForTokenClassification"] and "auto_map" not in config
    tagger = pipeline("ner", str(tmp_path / "twin"), aggregation_strategy="simple", trust_remote_code=False)
    found = [(span["entity_group"], span["start"], span["end"]) for span in tagger("The storm caused the flood.")]
    assert found == [("cause", 0, 9), ("effect", 17, 26)]

    card = (tmp_path / "twin/README.md").read_text("utf-8")
    model, twin = map(float, re.search(r"On 60 .* F1 is (\S+) for the model and (\S+) for the twin", card).groups())
    assert model > 90 and twin >= model - 3 and "cannot pair spans up" in card


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_each_family_keeps_its_encoder(family, encoders):
    model = cisan.CisanForTokenClassification.from_encoder(encoders[family])
    twin, original = make_twin(model), model.cisan.encoder.state_dict()
    assert all(weight.equal(original[key]) for key, weight in twin.base_model.state_dict().items())
    assert twin.classifier.weight.requires_grad and not twin.get_input_embeddings().weight.requires_grad


def test_the_projects_sentences_are_the_default(tag_model, tmp_path, capfd):
    assert main(["export", "--model", str(tag_model), "--format", "stock", "--steps", "1", "--out", str(tmp_path)]) == 0
    assert "On 300 held-out texts, with the model's spans as gold" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("texts", "complaint"),
    [(["Rain."], "give --data with more"), (["暴雨导致矿井被淹", "会议于周二举行"], "give --data in its language")],
)
def test_unfit_data_is_refused(texts, complaint, tag_model, tmp_path, refusal):
    data = tiny.write_lines(tmp_path / "texts.jsonl", *({"text": text} for text in texts))
    assert complaint in refusal(
        "export", "--model", tag_model, "--format", "stock", "--data", data, "--out", tmp_path / "out"
    )
    assert not (tmp_path / "out").exists()
