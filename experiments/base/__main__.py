"""Trains `base` and packs it into the package."""

import logging
from argparse import ArgumentParser
from pathlib import Path
from random import Random

from cisan.corpora.splitting import hold_out
from cisan.runtime.builtin import BUILT_IN
from cisan.runtime.packing import pack
from cisan.training.arguments import ModelArguments, RecipeArguments
from cisan.training.data import Splits
from cisan.training.fitting import fit
from cisan.training.output import save_model

from .augmentation import one_pass
from .sources import load_sources

ENCODER, REVISION = "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
LORA_RANK = 32
DEVELOPMENT_SHARE = 0.07
PASSES, MORE_PASSES = 5, {"cnc": 7, "contrasts": 7}


def make_splits() -> Splits:
    """Each pass is augmented afresh, so the training split holds them all and is read once."""
    random = Random(0)
    train, validation = [], []
    for name, documents in load_sources().items():
        kept, held = hold_out(documents, DEVELOPMENT_SHARE, salt="development")
        train += [document for _ in range(MORE_PASSES.get(name, PASSES)) for document in one_pass(kept, random)]
        validation += held
    random.shuffle(train)
    return Splits(train, validation)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--output_dir", type=Path, default=Path("out/base"), help="for checkpoints, to resume from")
    parser.add_argument("--weights", type=Path, default=BUILT_IN["base"], help="the file to write")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cisan").setLevel(logging.INFO)

    recipe = RecipeArguments(
        str(arguments.output_dir), num_train_epochs=1, warmup_steps=0.05, eval_strategy="steps", eval_steps=0.125
    )
    model, tokenizer = fit(make_splits(), ModelArguments(ENCODER, lora_rank=LORA_RANK, max_seq_length=192), recipe)
    save_model(model, tokenizer, arguments.output_dir)
    pack(model.cpu(), ENCODER, REVISION, LORA_RANK, arguments.weights)


if __name__ == "__main__":
    main()
