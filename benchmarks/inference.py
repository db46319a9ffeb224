"""Text in to records out, for cisan's interfaces and its peers, in one run: python -m benchmarks.inference"""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from transformers import pipeline

import cisan
import cisan.auto
from cisan.formats.options import Options
from cisan.model.document import Document
from cisan.runtime.locating import resolve
from cisan.training.data import load_references
from cisan.training.presets import BERT
from cisan.training.scores import score

from .peers import Int8Tagger, StockPipeline, Tagger, train_stock
from .texts import labelled, workloads

PEER = Path("out/peer")
BATCH_SIZES = (1, 4, 8, 16)
LEAST_SECONDS = 1.0

Reader = Callable[[Sequence[str]], Iterable[Document]]


def seconds(read: Reader, texts: Sequence[str]) -> float:
    """The fastest of as many runs as fill `LEAST_SECONDS`."""
    times: list[float] = []
    while sum(times) < LEAST_SECONDS:
        start = perf_counter()
        [document.to_record() for document in read(texts)]
        times.append(perf_counter() - start)
    return min(times)


def batched(tagger: Tagger, batch_size: int, texts: Sequence[str]) -> Iterable[Document]:
    tagger.batch_size = batch_size
    return tagger.stream(texts)


def settings_of(tagger: Tagger) -> list[Reader]:
    return [partial(batched, tagger, batch_size) for batch_size in BATCH_SIZES]


def through(cause_effect: Any, texts: Sequence[str]) -> Iterable[Document]:
    return map(Document.from_record, cause_effect(list(texts)))


def train_peer() -> None:
    if not (PEER / "config.json").exists():
        flags = {"bf16": True, "use_cpu": True, "train_sampling_strategy": "group_by_length", "save_strategy": "no"}
        train_stock(BERT, load_references("cnc", "train", Options()), PEER, per_device_train_batch_size=16, **flags)


def readers(trial: Sequence[str]) -> Iterable[tuple[str, list[Reader]]]:
    """Each with its settings. The yardstick tries them all on every workload; slow readers keep the trial's best."""

    def best_pipeline(folder: str | Path) -> list[Reader]:
        return [min(settings_of(StockPipeline(folder)), key=lambda read: seconds(read, trial))]

    yield "bert-base tagger, int8", settings_of(Int8Tagger(PEER))
    for name in "base", "small":
        yield f"{name}, Python", [cisan.load(name, "cpu").stream]
    yield "bert-base tagger, stock pipeline", best_pipeline(PEER)
    for name in "base", "small":
        cause_effect = pipeline("cause-effect", resolve(name), trust_remote_code=True)
        yield f"{name}, cause-effect", [partial(through, cause_effect)]
        yield f"{name}, token-classification", best_pipeline(resolve(name))


def main() -> None:
    logging.getLogger("cisan").setLevel(logging.ERROR)
    train_peer()
    loads, gold = {name: texts for name, texts in workloads().items() if texts}, labelled()
    rows: list[list[str]] = []
    yardstick: dict[str, float] = {}
    for name, settings in readers(loads["passages"][:24]):
        cells = []
        for load, texts in loads.items():
            speed = sum(len(text.split()) for text in texts) / min(seconds(read, texts) for read in settings)
            cells.append(f"{speed:,.0f} ({speed / yardstick.setdefault(load, speed):.2f}×)")
        for references in gold.values():
            figures = score(list(settings[-1]([reference.text for reference in references])), references)
            cells.append(f"{100 * figures['exact_pair_f1']:.1f}, {100 * figures['overlap_pair_f1']:.1f}")
        rows.append([name, *cells])
    header = ["Words a second", *loads, *(f"F1 on {name}" for name in gold)]
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
