"""What the CRF's own learning rate does."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

TITLES = {"loss": "Training loss", "eval_contest_f1": "Contest F1, development split"}


def draw_rates(curves: Mapping[int, Mapping[str, Sequence[float]]], path: Path) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 2), TITLES.items(), strict=True):
        for times, run in curves.items():
            axes.plot(range(1, len(run[key]) + 1), run[key], marker="o", markersize=4, label=f"{times:,}×")
        axes.set(title=title, xlabel="Epoch", ylim=(0, None))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*axes.get_legend_handles_labels(), title="CRF rate", loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110)
