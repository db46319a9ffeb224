import json
from dataclasses import replace
from random import Random

import pytest
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

import cisan
from cisan import CisanConfig, CisanError, Document, Span
from cisan.cli import main
from cisan.model.subjects import mentioned, windows_of
from cisan.model.windows import Windower
from cisan.training.features import may_thin_hashtags
from cisan.training.negatives import stranger_rate, strangers
from tests import tiny

BRANDS = ["storm", "fire", "flood", "leak"]
REASONS = {"caused": "consumer use", "brought": "consumer needs"}


def post(brand, verb, noun):
    text = f"The {brand} {verb} a {noun}."
    reason = Span.of(text, text.index(verb), len(text) - 1, REASONS[verb])
    return Document(text, (reason,), subject=brand)


@pytest.fixture(scope="module")
def posts_file(tmp_path_factory):
    random, path = Random(0), tmp_path_factory.mktemp("posts") / "posts.jsonl"
    posts = [post(random.choice(BRANDS), random.choice([*REASONS]), random.choice(tiny.NOUNS[4:])) for _ in range(300)]
    cisan.write(posts, path)
    return path


@pytest.fixture(scope="module")
def subject_model(encoders, posts_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("subjects")
    flags = ["--load_best_model_at_end", "false", "--num_train_epochs", 8]
    assert main(tiny.training_flags(encoders["bert"], posts_file, folder, *flags)) == 0
    return folder


def found(document):
    return [(span.text, span.label) for span in document.spans]


@pytest.mark.parametrize(
    ("subject", "yes", "no"),
    [
        ("Estée Lauder", ["@esteelauder", "ESTEE-LAUDER!", "#esteelauderuk", "Este\u0301e Lauder's"], ["Lauder"]),
        ("MAC", ["my M.A.C. lipstick", "#mac", "two macs"], ["stomach", "#stomach", "machine", "ma cherie"]),
        ("coke", ["#instacoke", "Coke😍"], ["taco kept", "cokehead"]),
        ("H&M", ["h & m haul", "#hm"], ["ohm"]),
        ("可口可乐", ["喝可口可乐吗"], ["可乐"]),
        ("C++ (.*)", ["I like c"], ["anything"]),
    ],
)
def test_mentions(subject, yes, no):
    assert [text for text in yes + no if mentioned(text, [subject])] == yes


@pytest.mark.parametrize("family", tiny.FAMILIES[:3])
def test_every_window_starts_with_the_subject_and_together_they_hold_the_text(encoders, family):
    tokenizer, random = AutoTokenizer.from_pretrained(encoders[family]).backend_tokenizer, Random(0)
    windower, config = Windower(tokenizer, 24, reach=1, fills=True), CisanConfig(reads_subject=True)
    prefix = tuple(tokenizer.encode("storm").ids)
    for _ in range(40):
        paragraphs = list(windower.paragraphs(text := tiny.odd_text(random)))
        windows = windows_of(Document(text, subject="storm"), paragraphs, windower, config)
        assert all(window.ids[: len(prefix)] == prefix and len(window.ids) <= 24 for window in windows)
        assert not any(window.offsets[: len(prefix)].any() for window in windows)
        read = {at for window in windows for start, end in window.offsets for at in range(start, end)}
        assert read >= {at for paragraph in paragraphs for start, end in paragraph.offsets for at in range(start, end)}


def test_hashtags_are_thinned_only_where_the_data_shows_no_reasons_in_them(encoders):
    text = "Nice. #a #b #c #mystorm #d #stormy Bye"
    plain, tagged = (Document(text, (Span.of(text, at, at + 2, "x"),), subject="storm") for at in (0, 12))
    assert may_thin_hashtags([plain] * 30)
    assert not may_thin_hashtags([plain] * 30 + [tagged])
    windower = Windower(AutoTokenizer.from_pretrained(encoders["roberta"]).backend_tokenizer, 64, 1, fills=True)
    config = CisanConfig(reads_subject=True, thins_hashtags=True)
    [window] = windows_of(plain, list(windower.paragraphs(text)), windower, config)
    assert windower.tokenizer.decode(list(window.ids)).replace(" ", "") == "stormNice.#a#b#mystormBye"


def test_a_stranger_is_neither_mentioned_nor_labelled():
    posts = [post("storm", "caused", "fire"), post("fire", "caused", "debt"), post("leak", "caused", "debt")]
    posts.append(replace(posts[1], subject="leak"))
    pairings = {(each.text, each.subject) for seed in range(9) for each in strangers(posts, 1, seed)}
    expected = [(0, "leak"), (1, "storm"), (2, "storm"), (2, "fire")]
    assert pairings == {(posts[at].text, subject) for at, subject in expected}


@pytest.mark.parametrize("engine", ["onnx", "torch"])
def test_reasons_follow_the_subject(subject_model, engine):
    extractor = cisan.load(subject_model, engine=engine)
    document = extractor("The leak caused a debt.", subject="leak")
    assert (found(document), document.pairs, document.subject) == ([("caused a debt", "consumer use")], (), "leak")
    assert not extractor("The leak caused a debt.", subject="flood").spans
    assert json.loads((subject_model / "eval_results.json").read_text())["stranger_rate"] < 0.1


def test_a_model_that_ignores_its_subject_still_gives_strangers_little(encoders, posts_file, tmp_path):
    assert main(tiny.training_flags(encoders["bert"], posts_file, tmp_path, "--negatives", 0.01)) == 0
    extractor, posts = cisan.load(tmp_path, engine="torch"), list(cisan.read(posts_file))
    assert all(document.spans for document in extractor.stream(posts))
    assert stranger_rate(extractor, posts)["stranger_rate"] < 0.5
    extractor.config.stranger_threshold = 0
    assert stranger_rate(extractor, posts)["stranger_rate"] > 0.9


def test_several_subjects(subject_model, tmp_path, capfd):
    texts = ["The FIRE brought a delay. The leak caused a debt.", "2020, what a year", "The leak caused a debt."]
    source, out = tiny.write_lines(tmp_path / "in.jsonl", *({"text": text} for text in texts)), tmp_path / "out.jsonl"
    flags = ["--model", subject_model, "--subject", "Leak", "--subject", "fire", "--subject", "LEAK", "--out", out]
    assert main(list(map(str, ["extract", source, *flags]))) == 0
    expected = [(texts[0], "Leak"), (texts[0], "fire"), (texts[1], None), (texts[2], "Leak")]
    assert [(document.text, document.subject) for document in cisan.read(out)] == expected
    assert "1 text(s) mention none" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text;Brand\nThe leak caused a debt.;leak\n"),
        ("a.jsonl", '{"text": "The leak caused a debt.", "brand": " leak"}'),
    ],
)
def test_a_subject_column(subject_model, tmp_path, name, content):
    (source := tmp_path / name).write_text(content)
    flags = ["--model", subject_model, "--subject-column", "brand", "--out", tmp_path / "out.jsonl"]
    assert main(list(map(str, ["extract", source, *flags]))) == 0
    [document] = cisan.read(tmp_path / "out.jsonl")
    assert (document.subject, found(document)) == ("leak", [("caused a debt", "consumer use")])


def test_subjects_that_are_missing_or_unwanted(subject_model, pair_model, encoders, posts_file, tmp_path, refusal):
    (table := tmp_path / "posts.csv").write_text("text,brand\nThe leak caused a debt.,leak\nThe fire caused a debt.,\n")
    assert "posts.csv, row 3" in refusal("extract", table, "--model", subject_model, "--subject-column", "brand")
    assert "--subject" in refusal("extract", "--text", "The leak.", "--model", subject_model)
    assert "fill the window" in refusal("extract", "--text", "Hi", "--model", subject_model, "--subject", "a " * 99)
    assert "no subject" in refusal("extract", table, "--model", pair_model, "--subject-column", "brand")
    lessons = ["--teacher", pair_model, "--unlabelled_file", table]
    assert "teacher of its kind" in refusal(*tiny.training_flags(encoders["bert"], posts_file, tmp_path, *lessons))
    mixed = [post("leak", "caused", noun).to_record() for noun in tiny.NOUNS] + [{"text": "Hello"}]
    flags = tiny.training_flags(encoders["bert"], tiny.write_lines(tmp_path / "mixed.jsonl", *mixed), tmp_path / "out")
    assert "line 13" in refusal(*flags)
    model, tokenizer = (
        kind.from_pretrained(subject_model) for kind in (AutoModelForTokenClassification, AutoTokenizer)
    )
    with pytest.raises(CisanError, match="subject"):
        model(**tokenizer("The leak caused a debt.", return_tensors="pt"))


def test_both_pipelines_take_a_subject(subject_model):
    reasons = pipeline("cause-effect", model=str(subject_model), trust_remote_code=True)
    assert reasons("The leak caused a debt.", subject="leak")["spans"][0]["text"] == "caused a debt"
    assert [
        bool(record["spans"])
        for record in reasons(["The leak caused a debt.", "The fire caused a debt."], subject="fire")
    ] == [False, True]
    tagger = pipeline("token-classification", model=str(subject_model), aggregation_strategy="simple")
    assert [span["word"] for span in tagger("leak </s> The leak caused a debt.")] == ["caused a debt"]


@pytest.mark.parametrize("preset", ["bert-crf", "mrc"])
def test_the_papers_presets(encoders, posts_file, tmp_path, preset):
    flags = [
        "--preset",
        preset,
        "--negatives",
        0,
        "--num_train_epochs",
        12,
        "--eval_strategy",
        "no",
        "--save_strategy",
        "no",
    ]
    assert main(tiny.training_flags(encoders["bert"], posts_file, tmp_path, *flags)) == 0
    document = cisan.load(tmp_path)("The fire brought a delay.", subject="fire", threshold=0.5)
    assert found(document) == [("brought a delay", "consumer needs")]
