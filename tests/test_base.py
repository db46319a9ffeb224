"""The built-in models, as users get them."""

import re
import subprocess
import sys
from pathlib import Path
from textwrap import fill

import pytest

import cisan
from cisan import CisanError
from cisan.cli import main
from cisan.runtime.builtin import BUILT_IN
from cisan.training.evaluation import measure
from experiments.base.figures import is_right
from experiments.base.sources import DATASETS, load_sources, read_marked
from tests.test_remote_code import without_cisan
from tests.tiny import said

EXAMPLE = Path(__file__).parents[1] / "examples/incident-report.txt"
CHECKS = read_marked(DATASETS / "checks.txt")


@pytest.fixture(scope="module")
def base():
    return cisan.load()


def test_the_weights_stay_small():
    assert sum(path.stat().st_size for path in BUILT_IN.values()) < 30e6


def test_sentences_written_after_training(base):
    trained_on = {each.text.lower() for path in DATASETS.glob("sentences/*.txt") for each in read_marked(path)}
    assert not trained_on & {check.text.lower() for check in CHECKS}
    assert sum(map(is_right, base.stream(CHECKS), CHECKS)) >= 0.9 * len(CHECKS)


def test_small_finds_most_of_them_too():
    assert sum(map(is_right, cisan.load("small").stream(CHECKS), CHECKS)) >= 0.8 * len(CHECKS)


def test_the_scout_and_int8_cost_little(base, corpora):
    references = load_sources()["semeval2010-dense"][::3]
    fast, plain = (measure(list(each.stream(references)), references) for each in (base, cisan.load(engine="torch")))
    assert fast["overlap_pair_f1"] > plain["overlap_pair_f1"] - 0.015


def test_a_users_folder_named_small_is_not_the_scout(pair_model, tmp_path, monkeypatch):
    (tmp_path / "small").symlink_to(pair_model)
    monkeypatch.chdir(tmp_path)
    assert cisan.load().scout.config.fills_windows
    assert not cisan.load("small").config.fills_windows


def test_a_warm_start_imports_neither_torch_nor_transformers(base):
    code = "import sys; from cisan.cli import main; main(['extract', '--text', 'Frost killed the seedlings.']);"
    code += "sys.exit(bool({'torch', 'transformers'} & set(sys.modules)))"
    assert b'"killed the seedlings"' in subprocess.check_output([sys.executable, "-c", code])


def test_a_document_gives_the_same_pairs_however_it_is_wrapped_or_cut(base):
    def flat(document):
        return [tuple(" ".join(side.split()) for side in pair) for pair in said(document)]

    text = EXAMPLE.read_text("utf-8")
    whole, paragraphs = flat(base(text)), text.split("\n\n")
    assert ("the inlet air passed 35 °C", "Forty racks shut down") in whole
    assert [pair for document in base.stream(paragraphs) for pair in flat(document)] == whole
    rewrapped = (part if part.startswith("-") else fill(part, 50) for part in paragraphs)
    assert flat(base("\n\n".join(rewrapped).replace("\n", "\r\n"))) == whole


def test_a_long_run_without_a_full_stop_is_read_to_its_end(base):
    filler = "and then we walked along the quay and looked at the boats "
    text = (filler * 8 + "and the ferry was cancelled because of the fog ") * 8
    found = [pair for pair in base(text).pairs if "fog" in pair.cause.text and "cancelled" in pair.effect.text]
    assert len(found) == 8


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Der Sturm verursachte einen Stromausfall.", "German"),
        ("La tempête a causé une panne de courant.", "French"),
        ("暴雨导致矿井被淹，产量因此下降。", "Chinese"),
        ("大水", "(Chinese|another script)"),
        ("大雨で電車が止まった。", "Japanese"),
        ("Сильный дождь затопил шахту, и добыча упала.", "Russian"),
        ("Сильный дождь затопил шахту.".encode("cp1251").decode("cp1252"), "another script"),
        ("Η βροχή πλημμύρισε το ορυχείο.".encode("cp1253").decode("cp1252"), "another script"),
    ],
)
def test_another_language_is_named(base, text, language, caplog):
    with pytest.raises(CisanError, match=f"in {language}, and this model reads only English"):
        base(text)
    mixed = base(f"{text}\n\nFrost killed the seedlings.")
    assert ([span.text for span in mixed.unread], len(mixed.pairs)) == ([text], 1)
    assert re.search(language, caplog.text)


def test_short_english_is_never_taken_for_another_language(base):
    texts = [
        "Sun glare masked",
        "The mere rumour",
        "Arthritis",
        "Blubber insulates walruses",
        "Mandatory minimums",
        "José Núñez left 😤😤",
        "£5 → €6",
    ]
    assert not any(document.unread for document in base.stream(texts))


def test_the_command_line_says_so_too(refusal):
    assert "German" in refusal("extract", "--text", "Der Sturm verursachte einen Stromausfall.")


def test_the_export_runs_without_cisan(base, tmp_path):
    assert main(["export", "--model", "base", "--format", "hf", "--out", str(tmp_path / "hf")]) == 0
    texts = ["Frost killed the seedlings.", EXAMPLE.read_text("utf-8")]
    found = without_cisan("use", tmp_path / "hf", tmp_path / "saved", texts)
    assert found["records"] == [document.to_record() for document in cisan.load(engine="torch").stream(texts)]
    assert found["entities"] == [[["cause", 0, 5], ["effect", 6, 26]]]


def test_fine_tuning_from_base(tmp_path):
    cisan.write(CHECKS[:20], tmp_path / "export.json", "label-studio")
    flags = ["--train_file", tmp_path / "export.json", "--output_dir", tmp_path / "mine", "--max_steps", 1]
    assert main(["train", "--model_name_or_path", "base", "--save_strategy", "no", *map(str, flags)]) == 0
    assert said(cisan.load(tmp_path / "mine", engine="torch")("Frost killed the seedlings.")) == [
        ("Frost", "killed the seedlings")
    ]


def test_other_peoples_labels(base, corpora):
    references = list(cisan.read(corpora / "tool-exports/brat"))
    assert measure(list(base.stream(references)), references)["overlap_pair_f1"] > 0.3


def test_the_recipe_reads_its_data(corpora):
    sources = load_sources()
    assert sum(map(len, sources.values())) == 3069 + 3629 + 5720
    assert all(span.text == span.text.strip() for each in sources["fincausal2020"] for span in each.spans)
