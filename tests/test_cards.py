"""What cards say, and that their snippets do as they say."""

import json
import shutil
from dataclasses import replace

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt

import cisan
from cisan import Document, Span
from cisan.cli import main
from cisan.hub.cards import CardOptions, Sisters, model_card
from cisan.hub.origin import Origin, Result, origin_of
from cisan.runtime.locating import resolve
from tests import tiny
from tests.stand_in_hub import snippets_of, standing_in

LABEL = "<b>*why*</b> | {{ 1 }} `a`"
AWKWARD = 'The fire caused "it": \\ ```\n---\nlicense: mit {{ 1 }}'


def card_of(model, **options):
    return ModelCard(model_card(model, "owner/name", CardOptions(**options), Sisters()))


def plain_text(markdown):
    blocks = MarkdownIt().parse(markdown)
    return "".join(run.content for block in blocks for run in block.children or () if run.type == "text")


@pytest.fixture(scope="module")
def voted_subjects(encoders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("voted")
    texts = [(brand, f"The {brand} caused a {noun}.") for brand in tiny.NOUNS[:4] for noun in tiny.NOUNS] * 4
    posts = [Document(it, (Span.of(it, it.index("caused"), len(it) - 1, LABEL),), subject=brand) for brand, it in texts]
    cisan.write(posts, folder / "posts.jsonl")
    assert main(tiny.training_flags(encoders["bert"], folder / "posts.jsonl", folder / "run", "--folds", 2)) == 0
    return folder / "run"


def test_subject_models_alone_and_voted(voted_subjects, tmp_path):
    example = ["--example", "The fire caused a debt.", "--subject", "fire"]
    with standing_in(tmp_path) as hub:
        assert main(["publish", str(voted_subjects), "owner/voted", *example]) == 0
        assert main(["publish", str(voted_subjects / "fold-1"), "owner/one", "--example", AWKWARD, *example[2:]]) == 0
        (voted_with_cisan, _), (handler, shown) = snippets_of(hub["owner/voted"].card)
        (one_with_cisan, _), *others = snippets_of(hub["owner/one"].card)
        where = "import cisan; print(cisan.__file__)"
        *printed, home = hub.run(*(code for code, _ in others), handler, where, hides_cisan=False)
        assert printed == [*(output for _, output in others), shown] and "snapshots" in home
        assert shown.startswith(f"[({LABEL!r}, 'caused a debt")

        exec(one_with_cisan, names := {})
        assert names["document"].text == " ".join(AWKWARD.split())
        exec(voted_with_cisan, names)
        assert f"{names['findings']}\n" == shown

    one, voted = (ModelCard(hub[name].card) for name in ("owner/one", "owner/voted"))
    assert one.data.license == "unknown" and one.data.widget == [{"text": " ".join(AWKWARD.split())}]
    assert LABEL in plain_text(one.text)
    assert {result.dataset_split for result in voted.data.eval_results} == {"out-of-fold", "validation"}
    assert {"fold-2/onnx/model.onnx", "vote.json"} <= set(hub["owner/voted"].files)


def test_a_corpus_is_credited_and_passes_its_terms_on(pair_model, tmp_path):
    shutil.copytree(pair_model, folder := tmp_path / "model")
    results = {"predict": Result("scite", 786, {"exact_pair_f1": 0.8594, "calibration_error": 0.1})}
    Origin("FacebookAI/roberta-base", ("base",), ("scite", "owner/texts"), results=results).save(folder)
    card = card_of(folder)
    assert card.data.to_dict().items() >= {
        ("license", "cc-by-nc-4.0"),
        ("base_model", "FacebookAI/roberta-base"),
        ("library_name", "transformers"),
        ("pipeline_tag", "token-classification"),
    }
    assert (card.data.language, card.data.datasets) == (["en"], ["owner/texts"])
    assert [(it.dataset_type, it.metric_value) for it in card.data.eval_results] == [("scite", 85.9)]
    assert "| scite | test | 786 | 85.9 |" in card.text
    assert "github.com/Das-Boot/scite" in card.text and "Causal News Corpus" in card.text
    assert card_of(folder, licence="other").data.license == "other"

    settings = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(settings | {"threshold": 0.9}))
    changed = card_of(folder)
    assert not changed.data.eval_results and "85.9" not in changed.text and "Das-Boot" in changed.text


def test_credit_passes_to_a_model_that_is_trained_further(pair_model, train_file, tmp_path):
    shutil.copytree(pair_model, parent := tmp_path / "parent")
    assert origin_of(parent).base_model is None and list(origin_of(parent).datasets) == [""]
    replace(origin_of(parent), base_model="owner/encoder", datasets=("cnc",)).save(parent)
    assert main(tiny.training_flags(parent, train_file, tmp_path / "child", "--max_steps", 1)) == 0
    child = origin_of(tmp_path / "child")
    assert (child.base_model, list(child.datasets), list(child.results)) == ("owner/encoder", ["", "cnc"], ["eval"])


@pytest.mark.parametrize("name", ["base", "small"])
def test_a_built_in_model_keeps_its_credit_figures_and_limits(name):
    card = card_of(name)
    assert card.data.license == "apache-2.0" and card.data.base_model == origin_of(name).base_model
    assert all(f"\n## {heading}\n" in card.text for heading in ("Use", "Data and credit", "Figures", "Limits"))
    assert "](../" not in card.text and resolve(name) not in str(card)
    assert snippets_of(card.text)[1][1].startswith("[('inspectors found cracks")
