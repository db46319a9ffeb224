import json
import shutil
from collections import Counter

import pytest
from filelock import FileLock
from scipy import stats

from cisan.cli import _parse_flags, main
from cisan.training.arguments import ModelArguments, RecipeArguments
from cisan.training.data import DataArguments, Splits
from experiments.base.sources import load_sources
from experiments.paper import __main__ as paper
from experiments.paper import plan, samples, tables
from experiments.paper.findings import gain
from experiments.paper.running import Run, finish
from tests import tiny

RUNS = [*plan.table(), *plan.infusion(), *plan.few_shot()]


def test_the_page_shows_the_stored_results_and_no_result_is_stale():
    results = {run.name: result for run in RUNS if (result := run.stored(paper.RESULTS))}
    assert len(results) == len(list(paper.RESULTS.glob("*/**/*.json")))
    page, made = paper.PAGE.read_text("utf-8"), tables.all_tables(results, paper.corpus_statistics(paper.RESULTS))
    assert tables.filled(page, made) == page and all(table in page for table in made.values())


def test_every_run_is_a_command_of_run_ner(tmp_path):
    for flags in {run.flags for run in [*RUNS, *plan.table(True, {"cec": "my vectors.txt"})] if run.name[-1] != "0"}:
        words = [*flags, "--output_dir", str(tmp_path)]
        assert _parse_flags("", words, ModelArguments, DataArguments, RecipeArguments)


def test_a_run_is_trained_once_for_its_flags_and_by_one_process(encoders, tmp_path, capfd):
    def attempt(*more):
        flags = ("--model_name_or_path", encoders["bert"], "--num_train_epochs", "2", "--preset", "linear", *more)
        run = Run("a/b", flags, lambda: Splits(tiny.documents(40, 0), (), tiny.documents(9, 1)))
        finish(run, tmp_path / "out", tmp_path / "results")
        return "training on" in capfd.readouterr().err, run.stored(tmp_path / "results")

    was_trained, result = attempt("--seed", "3")
    assert was_trained and result["settings"]["seed"] == 3 and len(result["curve"]) == 2
    assert result.keys() >= {"hardware", "seconds", "development", "test"}
    assert attempt("--seed", "3") == (False, result)
    with FileLock(tmp_path / "out/a/b.lock"):
        assert attempt("--seed", "4") == (False, None)
    assert attempt("--seed", "4")[0]


def test_your_own_results_get_their_own_tables_and_plots(tmp_path):
    for part in "corpora.json", "table/semeval2010/csnn.json":
        (tmp_path / part).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(paper.RESULTS / part, tmp_path / part)
    paper.main(["--draw", "--results", str(tmp_path)])
    [row] = [line for line in (tmp_path / "tables.md").read_text("utf-8").splitlines() if line.startswith("| `csnn` ")]
    assert row.count("not run") == 2 and len(list(tmp_path.glob("*.png"))) == 3
    with pytest.raises(SystemExit):
        paper.main(["--draw", "--paper_settings"])


def test_gains_are_paired_by_seed():
    scores = {"a": {"0": 0.5, "1": 0.9, "2": 0.7, "3": 0.1}, "b": {"2": 0.68, "1": 0.89, "0": 0.47}}
    results = {f"infusion/{arm}/{seed}": {"curve": [it]} for arm in scores for seed, it in scores[arm].items()}
    low, high = stats.ttest_rel([50, 90, 70], [47, 89, 68]).confidence_interval()
    assert gain(results, "a", "b") == pytest.approx((2, low, high))


def test_the_papers_settings_yield_to_explicit_flags(encoders, plain_file, tmp_path):
    flags = ["--model_name_or_path", encoders["bert"], "--train_file", plain_file, "--output_dir", tmp_path]
    assert main(["train", *map(str, flags), "--paper_settings", "--max_steps", "1", "--learning_rate", "0.5"]) == 0
    settings, config = (json.loads((tmp_path / name).read_text()) for name in ("run.json", "config.json"))
    assert [settings[name] for name in ("num_train_epochs", "head_learning_rate", "learning_rate")] == [100, 1e-5, 0.5]
    assert (settings["per_device_train_batch_size"], config["dropout"], config["window_length"]) == (8, 0.5, 100)


@pytest.mark.parametrize("corpus", plan.FEW_CORPORA)
def test_few_examples_are_new_to_base_and_apart_from_the_test(corpora, corpus):
    small, large = (samples.few_examples(corpus, size, seed=0) for size in (16, 256))
    assert Counter(bool(each.pairs) for each in small.train) == {True: 8, False: 8} and len(large.train) == 256
    train, test = ({each.text for each in part} for part in (large.train, large.test))
    assert not train & test and not (train | test) & {each.text for it in load_sources().values() for each in it}
