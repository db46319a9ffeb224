"""cisan's trainer against a stock Trainer script, each at its defaults: python -m benchmarks.training [ENCODER]"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from cisan.model.extractor import Extractor
from cisan.model.torch_engine import TorchEngine
from cisan.training.arguments import ModelArguments, RecipeArguments
from cisan.training.data import DataArguments, load_splits
from cisan.training.fitting import fit
from cisan.training.presets import BERT
from cisan.training.scores import score

from .peers import StockPipeline, train_stock


def main(encoder: str = BERT) -> None:
    splits = load_splits(DataArguments(dataset_name="semeval2010"))
    with TemporaryDirectory() as stock, TemporaryDirectory() as own:
        speeds = {"stock": train_stock(encoder, splits.train, Path(stock))}
        found = {"stock": list(StockPipeline(stock).stream([document.text for document in splits.test]))}
        start = perf_counter()  # centroids, scoring each epoch and checkpoints all count against cisan
        model, tokenizer = fit(splits, ModelArguments(encoder), RecipeArguments(output_dir=own))
        seconds = perf_counter() - start
        epochs = max(json.loads(path.read_text())["epoch"] for path in Path(own).glob("*/trainer_state.json"))
        speeds["cisan"] = epochs * len(splits.train) / seconds
    found["cisan"] = list(Extractor(model.config, tokenizer.backend_tokenizer, TorchEngine(model)).stream(splits.test))
    for name, speed in speeds.items():
        f1 = score(found[name], splits.test)["exact_span_f1"]
        print(f"| {name} | {speed:.1f} samples a second ({speed / speeds['stock']:.2f}×) | {100 * f1:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
