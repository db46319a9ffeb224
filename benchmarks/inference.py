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
BATCH_SIZES = (1, 2, 4, 8, 32)
LEAST_SECONDS = 1.5

Reader = Callable[[Sequence[str]], Iterable[Document]]


def seconds(read: Reader, texts: Sequence[str]) -> float:
    """The fastest of as many runs as fill `LEAST_SECONDS`."""
    times: list[float] = []
    while sum(times) < LEAST_SECONDS:
        start = perf_counter()
        [document.to_record() for document in read(texts)]
        times.append(perf_counter() - start)
    return min(times)


def at_its_best(tagger: Tagger, texts: Sequence[str]) -> Reader:
    def time_with(batch_size: int) -> float:
        tagger.batch_size = batch_size
        return seconds(tagger.stream, texts)

    tagger.batch_size = min(BATCH_SIZES, key=time_with)
    print(f"{type(tagger).__name__} is fastest in batches of {tagger.batch_size}")
    return tagger.stream


def through(cause_effect: Any, texts: Sequence[str]) -> Iterable[Document]:
    return map(Document.from_record, cause_effect(list(texts)))


def train_peer() -> None:
    if not (PEER / "config.json").exists():
        flags = {"bf16": True, "use_cpu": True, "train_sampling_strategy": "group_by_length", "save_strategy": "no"}
        train_stock(BERT, load_references("cnc", "train", Options()), PEER, per_device_train_batch_size=16, **flags)


def readers(trial: Sequence[str]) -> Iterable[tuple[str, Reader]]:
    yield "bert-base tagger, int8", at_its_best(Int8Tagger(PEER), trial)
    for name in "base", "small":
        yield f"{name}, Python", cisan.load(name, "cpu").stream
    yield "bert-base tagger, stock pipeline", at_its_best(StockPipeline(PEER), trial)
    for name in "base", "small":
        yield f"{name}, cause-effect", partial(through, pipeline("cause-effect", resolve(name), trust_remote_code=True))
        yield f"{name}, token-classification", at_its_best(StockPipeline(resolve(name)), trial)


def main() -> None:
    logging.getLogger("cisan").setLevel(logging.ERROR)
    train_peer()
    loads, gold = {name: texts for name, texts in workloads().items() if texts}, labelled()
    rows: list[list[str]] = []
    yardstick: dict[str, float] = {}
    for name, read in readers(loads["passages"][:24]):
        cells = []
        for load, texts in loads.items():
            speed = sum(len(text.split()) for text in texts) / seconds(read, texts)
            cells.append(f"{speed:,.0f} ({speed / yardstick.setdefault(load, speed):.2f}×)")
        for references in gold.values():
            figures = score(list(read([reference.text for reference in references])), references)
            cells.append(f"{100 * figures['exact_pair_f1']:.1f}, {100 * figures['overlap_pair_f1']:.1f}")
        rows.append([name, *cells])
    header = ["Words a second", *loads, *(f"F1 on {name}" for name in gold)]
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
