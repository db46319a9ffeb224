"""The three plots."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from . import plan
from .findings import Results, by_seed, f1
from .tables import LEARNERS

COLOURS = {"random": "C0", "infused": "C1", "scaled": "C2", "base": "C3", "linear": "C7", "large-linear": "black"}
FILTERS = {"random": "Random filters", "infused": "Infused filters", "scaled": "Infused, three times as long"}
# The table's rows that have those filters, where n is the commonest event length.
TABLE_ROWS = {"semeval2010": {"random": "csnn", "infused": "cisan-1"}, "cec": {"random": "csnn", "infused": "cisan-2"}}
ABLATED = {"infused": "cisan", "random": "− infusion", "no-attention": "− attention", "no-encoder": "− encoder"}


def _line(axes: Axes, steps: Sequence[int], scores: Sequence[Sequence[float]], arm: str, label: str) -> None:
    """At each step the mean, in a band from the worst seed to the best."""
    axes.plot(steps, list(map(fmean, scores)), marker="o", markersize=4, color=COLOURS[arm], label=label)
    axes.fill_between(steps, list(map(min, scores)), list(map(max, scores)), color=COLOURS[arm], alpha=0.15, lw=0)


def by_epoch(results: Results) -> Figure:
    panels = {"semeval2010, MiniLM": {arm: [*by_seed(results, f"infusion/{arm}").values()] for arm in FILTERS}}
    for corpus, rows in TABLE_ROWS.items():
        names = {arm: f"table/{corpus}/{row}" for arm, row in rows.items()}
        panels[f"{corpus}, BERT"] = {arm: [results[name]] for arm, name in names.items() if name in results}
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    for axes, (title, arms) in zip(figure.subplots(1, len(panels), sharey=True), panels.items(), strict=True):
        for arm, runs in arms.items():
            if runs:
                scores = 100 * np.array([run["curve"] for run in runs]).T  # (epochs, seeds)
                _line(axes, range(1, len(scores) + 1), scores.tolist(), arm, FILTERS[arm])
        axes.set(title=title, xlabel="Epoch", ylim=(0, 90))
    figure.axes[0].set_ylabel("Exact span F1, development")
    return figure


def ablation(results: Results) -> Figure:
    arms = {title: runs for arm, title in ABLATED.items() if (runs := by_seed(results, f"infusion/{arm}"))}
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for at, seed in enumerate(sorted({seed for runs in arms.values() for seed in runs})):
        scores = [100 * runs[seed]["curve"][-1] if seed in runs else np.nan for runs in arms.values()]
        axes.plot(list(arms), scores, marker="o", markersize=4, color="0.75", lw=0.8, label=None if at else "One seed")
    means = [100 * fmean(run["curve"][-1] for run in runs.values()) for runs in arms.values()]
    axes.plot(list(arms), means, "D", color="C1", label="Mean")
    axes.set(title="semeval2010, MiniLM", ylabel="Exact span F1, development")
    return figure


def few_shot(results: Results) -> Figure:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, corpus in zip(figure.subplots(1, len(plan.FEW_CORPORA)), plan.FEW_CORPORA, strict=True):
        for learner, label in LEARNERS.items():
            runs = {size: by_seed(results, f"few-shot/{corpus}/{learner}/{size}").values() for size in plan.SIZES}
            if scores := {size: [f1(run, "test") for run in seeds] for size, seeds in runs.items() if seeds}:
                _line(axes, list(scores), list(scores.values()), learner, label)
        axes.set(title=corpus, xlabel="Labelled texts", ylabel="Exact span F1, test", xscale="log", ylim=(0, None))
        axes.set_xticks(plan.SIZES, map(str, plan.SIZES))
        axes.minorticks_off()
    return figure


def draw(results: Results, folder: Path) -> None:
    for name, plot in {"epochs": by_epoch, "ablation": ablation, "few-shot": few_shot}.items():
        figure = plot(results)
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        lines = {line.get_label(): line for axes in figure.axes for line in axes.get_legend_handles_labels()[0]}
        figure.legend(handles=lines.values(), loc="outside lower center", ncols=5, frameon=False)
        figure.savefig(folder / f"paper-{name}.png", dpi=110)
