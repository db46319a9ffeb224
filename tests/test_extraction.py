import re
import shutil
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer

import cisan
from cisan import CisanConfig, CisanError, Document, Extractor, Span
from cisan.model.decoding import Scores, pair_by_position
from cisan.training.features import featurise
from experiments.base.augmentation import joined, without
from tests import tiny
from tests.tiny import said


@pytest.fixture(scope="module")
def extractor(pair_model):
    return cisan.load(pair_model)


def test_chains_signals_and_nothing(extractor):
    chain = extractor("The virus caused the fever, which brought a delay.")
    assert said(chain) == [("The virus", "the fever"), ("the fever", "a delay")]
    assert [pair.signal.text for pair in chain.pairs] == ["caused", "brought"]
    assert said(extractor("There was a fire. Therefore we had a delay.")) == [("There was a fire", "we had a delay")]
    assert extractor("The fire was seen near the leak.").spans == extractor("").spans == ()


@pytest.mark.parametrize("model", ["pair_model", "tag_model"])
def test_offsets_index_the_users_string(model, request):
    random = Random(0)
    texts = [f"{tiny.odd_text(random)}\r\n\r\nThe storm caused\r\nthe leak." for _ in range(40)]
    for text, document in zip(texts, cisan.load(request.getfixturevalue(model)).stream(texts), strict=True):
        assert document.text == text
        assert all(text[span.start : span.end] == span.text == span.text.strip() for span in document.spans)
        assert said(document)[-1] == ("The storm", "the leak")
        assert document.pairs[-1].effect.end == len(text) - 1


def test_a_paragraph_gives_the_same_pairs_inside_a_long_document(extractor):
    paragraphs = [document.text for document in tiny.documents(300, seed=5)]
    alone = [pair for document in extractor.stream(paragraphs) for pair in document.pairs]
    inside = extractor("\n\n".join(paragraphs)).pairs
    assert [pair.cause.text for pair in inside] == [pair.cause.text for pair in alone]
    assert [pair.score for pair in inside] == pytest.approx([pair.score for pair in alone], abs=2e-4)


@pytest.mark.parametrize("family", tiny.FAMILIES[:3])
@pytest.mark.parametrize("is_run_on", [False, True])
def test_a_perfect_model_gives_each_pair_of_a_long_text_once(encoders, family, is_run_on):
    """Gold goes through windows and features, and comes back through decoding."""
    parts = tiny.documents(150, seed=2)
    gold = joined([without(part, re.compile(r"\.")) for part in parts] if is_run_on else parts)
    config = CisanConfig(pair_size=8, reach=2, window_length=128)
    tokenizer = AutoTokenizer.from_pretrained(encoders[family]).backend_tokenizer
    scores = {
        tuple(example["input_ids"]): Scores(
            np.zeros((0, 4)), np.array([[*row, 9] for row in example["pair_positions"]]).reshape(-1, 7)
        )
        for example in featurise([gold], tokenizer, config).examples
    }
    found = Extractor(config, tokenizer, lambda windows: [scores[window] for window in windows])(gold.text)
    assert len(scores) > 10
    assert [pair.to_record() | {"score": None} for pair in found.pairs] == [pair.to_record() for pair in gold.pairs]


def test_a_stream_keeps_order_ids_and_other_keys(extractor):
    inputs = [Document("The leak caused the fire.", id="007", metadata={"site": "A"}), " ", "The leak caused the fire."]
    first, blank, last = extractor.stream(inputs)
    assert (first.id, first.metadata, blank.pairs, last.pairs) == ("007", {"site": "A"}, (), first.pairs)


def test_the_threshold(extractor):
    [pair] = extractor("The leak caused the fire.").pairs
    assert extractor("The leak caused the fire.", threshold=pair.score).pairs == (pair,)
    assert extractor("The leak was near fire.", threshold=1).pairs == ()
    with pytest.raises(CisanError, match="between 0 and 1"):
        extractor("The leak caused the fire.", threshold=50)


@pytest.mark.parametrize(
    ("layout", "pairs"),
    [("c ee", [(0, 2), (0, 3)]), ("cc e", [(0, 3), (1, 3)]), ("ce  ec", [(0, 1), (5, 4)]), ("c.e", []), ("cc", [])],
)
def test_tags_pair_by_position(layout, pairs):
    labels = {"c": "Cause", "e": "Effect"}
    spans = [Span.of(layout, at, at + 1, labels[letter], 1.0) for at, letter in enumerate(layout) if letter in labels]
    found = pair_by_position(spans, sentences=[0, layout.index(".")] if "." in layout else [0])
    assert [(pair.cause.start, pair.effect.start) for pair in found] == pairs


def test_a_checkpoints_own_code_is_never_run(pair_model, tmp_path):
    folder = shutil.copytree(pair_model, tmp_path / "model")
    for path in folder.glob("*.py"):
        path.write_text("raise SystemExit('checkpoint code ran')")
    assert cisan.load(folder)("The leak caused the fire.").pairs


def test_a_damaged_checkpoint_is_refused(pair_model, encoders, tmp_path):
    folder = shutil.copytree(pair_model, tmp_path / "model")
    weights = load_file(pair_model / "model.safetensors")
    save_file({key: value for key, value in weights.items() if "pair_head" not in key}, folder / "model.safetensors")
    with pytest.raises(CisanError, match="weights are missing"):
        cisan.load(folder)
    (folder / "model.safetensors").write_text("cut short")
    with pytest.raises(CisanError, match="cannot be opened"):
        cisan.load(folder)
    with pytest.raises(CisanError, match="no cisan model"):
        cisan.load(encoders["bert"])


def test_importing_and_reading_load_no_torch():
    code = "import sys, cisan, cisan.cli; cisan.read, cisan.write, cisan.Extractor; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
