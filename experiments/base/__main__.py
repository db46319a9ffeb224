"""Trains `base` and packs it into the package."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

from cisan.corpora.splitting import hold_out
from cisan.model.document import Document
from cisan.runtime.checkpoints import load_model
from cisan.runtime.packing import pack
from cisan.training.arguments import ModelArguments, RecipeArguments
from cisan.training.data import Splits
from cisan.training.fitting import fit
from cisan.training.output import save_model
from experiments.recipe_flags import start_recipe

from .augmentation import one_pass
from .sources import DEVELOPMENT_SHARE, PUBLIC_TEXT, load_sources

ENCODER, REVISION = "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
# The sources that are closest to papers and argument. The second round dwells on them.
DENSE = ("semeval2010-dense", "fincausal2020-dense", "argument", "papers-results", "papers-theory")


@dataclass(frozen=True)
class Round:
    lora_rank: int
    rates: tuple[float, float]  # the encoder's and the heads'
    passes: int
    other_passes: Mapping[str, int]
    scored_on: tuple[str, ...]  # how the names of the development sources begin
    scorings: int


ROUNDS = [
    Round(32, (6e-4, 1e-3), 5, {"cnc": 7, "contrasts": 7} | dict.fromkeys(DENSE, 0), ("",), 8),
    # Model-written text is too easy to calibrate on.
    Round(16, (4e-4, 4e-4), 1, {"cnc": 2} | dict.fromkeys(DENSE, 3), PUBLIC_TEXT, 2),
]


def make_splits(sources: Mapping[str, list[Document]], this: Round, random: Random) -> Splits:
    """Each pass is augmented afresh, so the training split holds them all and is read once."""
    train, validation = [], []
    for name, documents in sources.items():
        kept, held = hold_out(documents, DEVELOPMENT_SHARE, salt="development")
        passes = this.other_passes.get(name, this.passes)
        train += [document for _ in range(passes) for document in one_pass(kept, random)]
        validation += held if passes and name.startswith(this.scored_on) else []
    random.shuffle(train)
    return Splits(train, validation)


def main() -> None:
    arguments = start_recipe("base", __doc__)
    sources, start = load_sources(), ENCODER
    for number, this in enumerate(ROUNDS):
        folder = arguments.output_dir / f"round-{number + 1}"
        if not (folder / "config.json").exists():
            recipe = RecipeArguments(
                output_dir=str(folder),
                learning_rate=this.rates[0],
                head_learning_rate=this.rates[1],
                num_train_epochs=1,
                warmup_steps=0.05,
                eval_steps=1 / this.scorings,
            )
            options = ModelArguments(start, lora_rank=this.lora_rank, max_seq_length=192)
            model, tokenizer = fit(make_splits(sources, this, Random(number)), options, recipe)
            save_model(model, tokenizer, folder)
        start = str(folder)
    pack(load_model(start), ENCODER, REVISION, sum(this.lora_rank for this in ROUNDS), arguments.weights)


if __name__ == "__main__":
    main()
