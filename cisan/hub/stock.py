"""Writes a model's stock twin, which the Hub's widget can run, and measures what it loses."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cisan.corpora.splitting import hold_out
from cisan.formats.markup import from_markup
from cisan.formats.options import Options
from cisan.formats.reading import read_with
from cisan.formats.writing import need_free_folder
from cisan.model.document import Document
from cisan.model.errors import CisanError
from cisan.model.extractor import Extractor
from cisan.runtime.loading import load
from cisan.runtime.locating import Model
from cisan.training.scores import score

from .cards import CardOptions, Comparison, twin_card
from .export import checkpoints_of, filling, save_checkpoint, tokenizer_of
from .resources import resource
from .twin import fitted_twin, tagged

STEPS = 300
HELD_SHARE, MOST_HELD = 0.1, 300
OWN_TEXTS = "datasets/sentences", "datasets/unlabelled"

logger = logging.getLogger("cisan")


@dataclass(frozen=True)
class TwinOptions:
    data: str | None = None  # the texts to fit on, in place of the project's own
    test: str | None = None  # labelled data to score on, in place of a held-out part of those
    steps: int | None = None
    reading: Options = Options()

    def __post_init__(self) -> None:
        if self.steps is not None and self.steps < 1:
            raise CisanError("--steps must be 1 or more")


def export_stock(
    model: Model,
    folder: Path,
    options: TwinOptions,
    card: CardOptions,
    name: str | None = None,
    full_name: str | None = None,
) -> None:
    """`name` and `full_name` are the Hub ids of the twin and of the model. Of a vote, the first member is copied."""
    need_free_folder(folder)
    texts, held = _texts(options)
    extractor = load(model, engine="torch")
    if extractor.config.reads_subject:
        raise CisanError("a widget takes no subject, so this model can have no stock twin; publish with --space")
    windows = [window.ids for text in texts for window in extractor.cut(text)[0]]
    if len(windows) < len(texts) / 2:
        raise CisanError("the model cannot read most of the texts for its twin; give --data in its language")

    first: Any = getattr(extractor, "members", [extractor])[0]
    network, tokenizer = first.engine.model, tokenizer_of(checkpoints_of(model)[0])
    tokenizer.model_max_length = min(tokenizer.model_max_length, network.config.window_length)
    twin = fitted_twin(network, windows, options.steps or STEPS)
    comparison = _compare(extractor, tagged(twin, tokenizer, held), held, options.test)

    def tag(text: str) -> Document:
        return tagged(twin, tokenizer, [Document(text)])[0]

    text = twin_card(model, extractor, tag, comparison, card, name or folder.resolve().name, full_name)
    with filling(folder) as partial:
        save_checkpoint(twin, tokenizer, partial)
        (partial / "README.md").write_text(text, "utf-8")
    logger.info(comparison)


def _texts(options: TwinOptions) -> tuple[Sequence[Document], Sequence[Document]]:
    """Those to fit on, and those to score on."""
    if options.data:
        texts = [text for text in read_with(options.data, options.reading) if text.text.strip()]
    else:
        files = (file for folder in OWN_TEXTS for file in sorted(resource(folder).glob("*.txt")))
        texts = [Document(from_markup(it).text) for file in files for it in file.read_text("utf-8").splitlines() if it]
    if options.test:
        from cisan.training.data import load_references

        held = [text for text in load_references(options.test, "test", options.reading) if text.text.strip()]
        tested = {text.text for text in held}
        texts = [text for text in texts if text.text not in tested]
    else:
        texts, held = hold_out(texts, min(HELD_SHARE, MOST_HELD / max(len(texts), 1)), salt="twin")
    if not texts or not held:
        raise CisanError("a twin needs some texts to fit on and others to score on; give --data with more")
    return texts, held


def _compare(extractor: Extractor, twins: Sequence[Document], held: Sequence[Document], test: str | None) -> Comparison:
    def f1(found: Sequence[Document], references: Sequence[Document]) -> float:
        return 100 * score(found, references)["overlap_span_f1"]

    found = list(extractor.stream(held))
    if not any(document.spans for document in found):
        raise CisanError("the model finds nothing in the texts that score its twin; give --data like its training data")
    is_gold = any(span.score is None for document in held for span in document.spans)
    return Comparison(len(held), test, f1(twins, found), (f1(found, held), f1(twins, held)) if is_gold else None)
