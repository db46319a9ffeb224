"""Publishing, on a stand-in for the Hub."""

import json
import shutil
from pathlib import Path
from tempfile import gettempdir

import pytest
from huggingface_hub import ModelCard

import cisan
from cisan.cli import main
from cisan.runtime.builtin import SCOUTS
from cisan.runtime.locating import engine_folder, locate, resolve
from tests import tiny
from tests.stand_in_hub import READER, WRITER, Repository, snippets_of, standing_in

TEXT = "The debt caused the strike."
EXAMPLE = "The fever caused the fever."  # no training text repeats a noun


@pytest.fixture
def hub(tmp_path_factory):
    with standing_in(tmp_path_factory.mktemp("hub")) as hub:
        yield hub


@pytest.fixture(scope="module")
def published(pair_model, train_file, tmp_path_factory):
    """The repositories of a run whose folder holds checkpoints, predictions and notes."""
    shutil.copytree(pair_model, folder := tmp_path_factory.mktemp("run") / "model")
    shutil.copyfile(train_file, folder / "predictions.jsonl")
    (folder / "notes.py").write_text("private = True")
    twin = ["--widget", "--data", str(train_file), "--steps", "20"]
    with standing_in(tmp_path_factory.mktemp("hub")) as hub:
        assert main(["publish", str(folder), "pairs", "--example", EXAMPLE, "--space", *twin]) == 0
    return hub.repositories


def test_three_private_repositories_and_nothing_of_the_run(published, train_file, encoders):
    assert {key: (it.private, it.sdk) for key, it in published.items()} == {
        ("model", "owner/pairs"): (True, None),
        ("model", "owner/pairs-stock"): (True, None),
        ("space", "owner/pairs"): (True, "gradio"),
    }
    checkpoint = {"README.md", "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"}
    code = {path.name for path in Path(cisan.__file__).with_name("model").glob("[!_]*.py")}
    engine = {"onnx/engine.json", "onnx/model.onnx", "onnx/tokenizer.json"}
    assert set(published["model", "owner/pairs"].files) == checkpoint | code | engine | {
        "handler.py",
        "requirements.txt",
    }
    assert set(published["model", "owner/pairs-stock"].files) == checkpoint
    assert b'"owner/pairs"' in published["space", "owner/pairs"].files["app.py"]

    places = [f"{gettempdir()}/", str(Path(cisan.__file__).parents[1]), "site-packages", str(Path.home() / ".cache")]
    private = [*places, encoders["roberta"], WRITER, *{document.text for document in cisan.read(train_file)}]
    files = [(name, data) for repository in published.values() for name, data in repository.files.items()]
    assert [(name, text) for name, data in files for text in private if text.encode() in data] == []


def test_it_works_by_its_id_as_the_cards_say(hub, published, pair_model):
    hub.repositories = published
    card = hub["owner/pairs"].card
    assert "https://huggingface.co/owner/pairs-stock" in card and "https://huggingface.co/spaces/owner/pairs" in card
    (with_cisan, _), *snippets = snippets_of(card) + snippets_of(hub["owner/pairs-stock"].card)
    endpoint = (
        "import json, runpy\nfrom huggingface_hub import snapshot_download\n"
        "snapshot_download('owner/pairs', local_dir='repository')\n"
        "handler = runpy.run_path('repository/handler.py')['EndpointHandler']('repository')\n"
        f"print(json.dumps([handler({{'inputs': {TEXT!r}}}), "
        f"handler({{'inputs': [{TEXT!r}], 'parameters': {{'threshold': 0}}}})]))"
    )
    *printed, answers = hub.run(*(code for code, _ in snippets), endpoint)
    assert printed == [shown for _, shown in snippets] and len(printed) == 3
    assert printed[0] == "[('The fever', 'the fever')]\n"
    record, [lenient] = json.loads(answers)
    assert record == cisan.load(pair_model, engine="torch")(TEXT).to_record() and record["pairs"]
    assert lenient == cisan.load(pair_model, engine="torch")(TEXT, threshold=0).to_record()

    exec(with_cisan, names := {})
    assert names["findings"] == [("The fever", "the fever")]
    assert engine_folder("owner/pairs") == locate("owner/pairs") / "onnx"


def test_a_dry_run_lists_the_same_files_and_asks_nothing(hub, published, pair_model, capfd, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    capfd.readouterr()
    assert main(["publish", str(pair_model), "owner/pairs", "--dry-run", "--public"]) == 0
    heading, *lines = capfd.readouterr().out.splitlines()
    assert heading == "owner/pairs (public)" and hub.requests == []
    assert {line.split()[1] for line in lines} == set(published["model", "owner/pairs"].files)


def test_a_built_in_model_takes_its_scout_along(pair_model, tmp_path, monkeypatch):
    """`small` stands for `base`, which is five times its size."""
    resolve("small")  # its encoder is not on the stand-in
    monkeypatch.setitem(SCOUTS, "small", pair_model)
    with standing_in(tmp_path) as hub:
        assert main(["publish", "small", "owner/small", "--public"]) == 0
        extractor = cisan.load("owner/small", engine="onnx")
    assert not hub["owner/small"].private and "license: apache-2.0" in hub["owner/small"].card
    assert extractor.scout(TEXT).pairs and extractor(TEXT).pairs[0].cause.text == "The debt"


def test_push_to_hub_replaces_an_earlier_model_and_keeps_other_files(hub, encoders, plain_file, tmp_path, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    hub.repositories["model", "owner/run"] = Repository(
        False, files=dict.fromkeys(["vote.json", "fold-1/a", "mine"], b"")
    )
    flags = ["--test_file", plain_file, "--max_steps", 2, "--preset", "linear", "--push_to_hub", "--hub_token", WRITER]
    assert (
        main(tiny.training_flags(encoders["bert"], plain_file, tmp_path / "run", *flags, "--hub_private_repo", "no"))
        == 0
    )
    files = hub["owner/run"].files
    assert {"mine", "model.safetensors"} <= set(files) and not {"vote.json", "fold-1/a", "predictions.jsonl"} & set(
        files
    )
    figures = {
        (it.dataset_split, it.metric_type): it.metric_value for it in ModelCard(hub["owner/run"].card).data.eval_results
    }
    scored = json.loads((tmp_path / "run/predict_results.json").read_text())
    assert figures["test", "overlap_span_f1"] == round(100 * scored["overlap_span_f1"], 1)


@pytest.mark.parametrize(
    ("token", "words", "complaint"),
    [
        ("", "owner/new", "there is no token for the Hub; run hf auth login"),
        ("expired", "owner/new", "the Hub refused the token (401); run hf auth login"),
        (READER, "owner/new", "may only read"),
        (WRITER, "owner/open", "is public; name another, or add --public"),
        (WRITER, "owner/shut --public", "is private"),
        (WRITER, "a/b/c", "is no Hub id"),
        (WRITER, "owner/new --steps 5", "--steps goes with --widget"),
        (WRITER, "owner/new --license MIT!", "such as apache-2.0"),
        (WRITER, "owner/new --example rain --subject Acme", "takes no subject"),
        (WRITER, "others/new", "(403 You don't have the rights"),
        (WRITER, "owner/new --space", "spaces/owner/new (402 Payment required); it needs a paid plan"),
    ],
)
def test_a_refusal_is_one_line_and_changes_nothing(token, words, complaint, hub, pair_model, refusal, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", token)
    before = {("model", "owner/open"): Repository(False), ("model", "owner/shut"): Repository(True)}
    hub.repositories, hub.hosts_spaces = dict(before), False
    assert complaint in refusal("publish", pair_model, *words.split())
    assert hub.repositories == before and not any(repository.files for repository in before.values())


def test_a_hub_that_is_down_is_one_line(hub, pair_model, refusal):
    hub.shutdown()
    hub.server_close()
    assert "check the connection" in refusal("publish", pair_model, "owner/new")


def test_training_does_not_start_without_a_token(hub, encoders, train_file, tmp_path, refusal, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert "no token" in refusal(*tiny.training_flags(encoders["bert"], train_file, tmp_path / "run", "--push_to_hub"))
    assert not (tmp_path / "run").exists()
