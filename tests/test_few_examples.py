import json
import shutil
from dataclasses import replace

import pytest

import cisan
from cisan.cli import main
from cisan.formats.markup import from_markup
from cisan.model.pair_head import CELL_PRIOR, LOWEST_LOGIT
from cisan.training.arguments import ModelArguments, RecipeArguments
from cisan.training.data import DataArguments, load_splits
from cisan.training.schedule import keeps_best_epoch, with_schedule
from cisan.training.start import with_warm_start
from tests import tiny

ENGLISH = [from_markup("<c>The heavy rain</c> caused <e>a flood in the old town</e> that evening.")] * 20
RELABELLED = [replace(each, pairs=(), spans=(replace(each.spans[0], label="hazard"),)) for each in ENGLISH]


@pytest.mark.parametrize(
    ("documents", "flags", "start"),
    [
        (ENGLISH, {}, "base"),
        (ENGLISH * 20, {}, None),
        (RELABELLED, {}, None),
        ([from_markup("<c>暴雨</c>导致<e>矿井被淹</e>，产量因此下降。")] * 20, {}, None),
        (ENGLISH, {"preset": "pairs"}, None),
        (ENGLISH, {"cause_phrases": "causes.txt"}, None),
        (ENGLISH, {"model_name_or_path": "mine"}, "mine"),
    ],
)
def test_only_a_few_english_causes_start_from_base(documents, flags, start):
    assert with_warm_start(documents, ModelArguments(**flags)).model_name_or_path == start


def test_the_default_start_is_trained_and_credited(pair_model, tmp_path, monkeypatch):
    monkeypatch.setattr("cisan.training.start.DEFAULT_MODEL", str(pair_model))
    cisan.write(tiny.documents(20, seed=5), data := tmp_path / "few.jsonl")
    assert main(["train", "--train_file", str(data), "--output_dir", str(tmp_path / "out"), "--use_cpu"]) == 0
    assert json.loads((tmp_path / "out/run.json").read_text())["num_train_epochs"] == 10
    assert tiny.said(cisan.load(tmp_path / "out", engine="torch")("The fire caused the debt.")) != []


@pytest.mark.parametrize(("logit", "lifted"), [(0, 0), (-6, 2), (-10, 6), (-30, 6)])
def test_training_lifts_a_head_that_offers_too_few_candidates(pair_model, tmp_path, logit, lifted):
    start, out, data = shutil.copytree(pair_model, tmp_path / "start"), tmp_path / "out", tmp_path / "few.jsonl"
    model = cisan.CisanForTokenClassification.from_pretrained(start)
    for weight in model.pair_head.starts.parameters():
        weight.data.zero_()
    model.pair_head.lift(logit - CELL_PRIOR)  # every cell now has that logit
    model.save_pretrained(start)
    cisan.write(texts := tiny.documents(20, seed=5, templates=tiny.PLAIN), data)
    frozen = "--learning_rate", "1e-12", "--head_learning_rate", "1e-12", "--num_train_epochs", "1"
    assert main(tiny.training_flags(start, data, out, "--validation_file", data, *frozen)) == 0
    head = cisan.CisanForTokenClassification.from_pretrained(out).pair_head
    assert head.starts.bias[0].item() + CELL_PRIOR == pytest.approx(logit + lifted, abs=1e-3)
    found = cisan.load(out, engine="torch").stream(texts, threshold=0)
    assert any(each.pairs for each in found) == (logit + lifted > LOWEST_LOGIT)


@pytest.mark.parametrize(("texts", "labelled"), [(16, 8), (16, 2), (64, 3), (300, 4)])
def test_both_sides_of_the_development_cut_have_labels(tmp_path, texts, labelled):
    for seed in range(20):
        plain = [cisan.Document(f"Nothing happened on day {seed}.{day}.") for day in range(texts - labelled)]
        causal = [from_markup(f"<c>Rain</c> caused <e>a flood</e> on day {seed}.{day}.") for day in range(labelled)]
        cisan.write(causal + plain, data := tmp_path / f"{seed}.jsonl")
        splits = load_splits(DataArguments(train_file=str(data)))
        assert len(splits.train) + len(splits.validation) == texts
        assert any(each.pairs for each in splits.train) and any(each.pairs for each in splits.validation)


@pytest.mark.parametrize(("windows", "batch"), [(3, 2), (57, 4), (230, 16), (9000, 16)])
def test_little_data_gets_small_batches(tmp_path, windows, batch):
    def chosen(**flags):
        return with_schedule(RecipeArguments(output_dir=tmp_path, **flags), ModelArguments(), windows, 768, False)

    assert (chosen().train_batch_size, chosen(per_device_train_batch_size=5).train_batch_size) == (batch, 5)


def test_a_few_development_texts_choose_the_epoch_only_when_asked(tmp_path):
    default, asked = (RecipeArguments(output_dir=tmp_path, load_best_model_at_end=it) for it in (None, True))
    assert not keeps_best_epoch(default, ENGLISH)
    assert keeps_best_epoch(asked, ENGLISH) and keeps_best_epoch(default, ENGLISH * 2)
