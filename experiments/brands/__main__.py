"""Trains the named runs, or all that have no result yet, then prints the table and draws the plot from the results."""

import json
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

import cisan
from cisan import cli
from cisan.model.document import Document
from cisan.runtime.locating import holds_model
from cisan.training.data import DataArguments, Splits, load_splits
from cisan.training.negatives import stranger_rate
from cisan.training.scores import score

from .plot import draw_rates

RESULTS = Path(__file__).with_name("results")
MINI = "--model_name_or_path sentence-transformers/all-MiniLM-L6-v2"
ASTE = "--dataset_name aste-14res --model_name_or_path google-bert/bert-base-uncased"
ICDM = "--dataset_name icdm2020"
MULTIPLIERS = (1, 10, 100, 1000)
RUNS = {
    "default": f"{ICDM} --folds 5",
    "bert-crf": f"{ICDM} --preset bert-crf",
    "mrc": f"{ICDM} --preset mrc",
    "aste": ASTE,
    **{f"crf-{times}": f"{ICDM} {MINI} --preset bert-crf --crf_rate_multiplier {times}" for times in MULTIPLIERS},
}
SHOWN = ("contest_f1", "overlap_span_f1", "exact_span_f1")
NEUTRAL_WORD = "it"
RESAMPLES = 500


def with_intervals(predictions: Sequence[Document], references: Sequence[Document]) -> dict[str, Any]:
    """Each score, and its 95% bootstrap interval over the texts."""
    random, both = Random(0), list(zip(predictions, references, strict=True))
    samples = [score(*zip(*random.choices(both, k=len(both)), strict=True)) for _ in range(RESAMPLES)]
    figures = score(predictions, references)
    return {name: [figures[name], *np.quantile([sample[name] for sample in samples], [0.025, 0.975])] for name in SHOWN}


def tested(folder: Path, splits: Splits, name: str) -> dict[str, Any]:
    extractor = cisan.load(folder)
    rows = {"voted": extractor, "single": extractor.members[0]} if hasattr(extractor, "members") else {"": extractor}
    results = {
        f"{name} {kind}".strip(): with_intervals(list(model.stream(splits.test)), splits.test)
        | stranger_rate(model, splits.test)
        for kind, model in rows.items()
    }
    if name == "aste":
        # Or the model would be told outright that there is nothing to find.
        extractor.config.absence_mark, extractor.config.stranger_threshold = "", 0
        blind = extractor.stream(replace(document, subject=NEUTRAL_WORD) for document in splits.test)
        results["aste, neutral subject"] = with_intervals(list(blind), splits.test)
    return results


def run(name: str, folder: Path) -> dict[str, Any]:
    flags = RUNS[name].split()
    more = ["--do_train", "--do_eval", "--save_total_limit", "2"]  # the last checkpoint holds the whole history
    if not holds_model(folder) and cli.main(["train", *flags, *more, "--output_dir", str(folder)]):
        sys.exit(1)
    if name.startswith("crf-"):  # a matter of training, so the test split stays out of it
        states = (json.loads(path.read_text())["log_history"] for path in folder.glob("*/trainer_state.json"))
        history = max(states, key=len)
        curves = {key: [step[key] for step in history if key in step] for key in ("loss", "eval_contest_f1")}
        return {"flags": RUNS[name], "curves": curves}
    result = {"flags": RUNS[name], "test": tested(folder, load_splits(DataArguments(flags[1])), name)}
    if (folder / "vote.json").exists():
        result["votes"] = json.loads((folder / "vote.json").read_text())["votes"]
        result["out_of_fold"] = json.loads((folder / "folds_results.json").read_text())["spread"]
    return result


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=", ".join(RUNS))
    parser.add_argument("--output_dir", type=Path, default=Path("out/brands"))
    arguments = parser.parse_args()
    for name in arguments.runs or [name for name in RUNS if not (RESULTS / f"{name}.json").exists()]:
        text = json.dumps(run(name, arguments.output_dir / name))
        rounded = json.loads(text, parse_float=lambda number: round(float(number), 4))
        (RESULTS / f"{name}.json").write_text(json.dumps(rounded) + "\n")

    results = {name: json.loads(path.read_text()) for name in RUNS if (path := RESULTS / f"{name}.json").exists()}
    for result in results.values():
        for title, figures in result.get("test", {}).items():
            cells = ["{:.3f} ({:.2f}–{:.2f})".format(*figures[name]) for name in SHOWN]
            strangers = f"{figures['stranger_rate']:.0%}" if "stranger_rate" in figures else ""
            print(f"| {title} | {' | '.join(cells)} | {strangers} |")
    if curves := {times: results[f"crf-{times}"]["curves"] for times in MULTIPLIERS if f"crf-{times}" in results}:
        draw_rates(curves, Path("docs/crf-rate.png"))


if __name__ == "__main__":
    main()
