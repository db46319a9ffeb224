"""Prints the figures of the card of a built-in model, on texts that took no part in training it."""

import os
import sys
from pathlib import Path

import cisan
from cisan.formats.options import Options
from cisan.model.document import Document
from cisan.training.data import load_references
from cisan.training.evaluation import measure
from cisan.training.scores import match_at

from .sources import DATASETS, read_marked

SHOWN = ("exact_pair_f1", "overlap_pair_precision", "overlap_pair_recall", "overlap_pair_f1")
SHOWN_IF_KNOWN = ("calibration_error", "false_alarm_rate")


def is_right(prediction: Document, reference: Document) -> bool:
    """Every pair is found, by overlap, and no other."""
    return len(match_at(prediction.pairs, reference.pairs, "overlap")) == len(reference.pairs) == len(prediction.pairs)


def main(model: str = "base", engine: str | None = None) -> None:
    extractor = cisan.load(model, engine=engine)
    tests = {"cnc": load_references("cnc", "test", Options()), "checks": read_marked(DATASETS / "checks.txt")}
    for export in sorted(Path(os.environ.get("CISAN_CORPORA", "")).glob("tool-exports/*")):
        tests[export.name] = list(cisan.read(export, labelled=True))
    for name, references in tests.items():
        predictions = list(extractor.stream(references))
        figures = measure(predictions, references)
        print(f"{name}: {sum(map(is_right, predictions, references))} of {len(references)} texts wholly right")
        for key in filter(figures.__contains__, SHOWN + SHOWN_IF_KNOWN):
            print(f"  {key}: {figures[key]:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
