"""Distils `small` from `base`, and packs it into the package."""

from pathlib import Path
from random import Random

import cisan
from cisan.corpora.builder import load_corpus
from cisan.corpora.splitting import hold_out
from cisan.model.document import Document
from cisan.runtime.checkpoints import load_model
from cisan.runtime.packing import pack
from cisan.training.arguments import ModelArguments, RecipeArguments
from cisan.training.data import Splits
from cisan.training.distilling import taught
from cisan.training.fitting import fit
from cisan.training.output import save_model
from experiments.base.augmentation import one_pass
from experiments.base.sources import DATASETS, DEVELOPMENT_SHARE, PUBLIC_TEXT, load_sources, public_texts
from experiments.recipe_flags import start_recipe

ENCODER, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
LABELLED_PASSES = 5
PASSES = {"cnc": 10, "news-protest": 8, "news-unrest": 8, "reports": 6, "discussion": 6, "semeval": 3, "fin": 2}
# Its windows are filled with sentences, so it must have seen many that are.
JOINED_SHARE, MOST_JOINED = 0.25, 5


def unlabelled(known: set[str]) -> dict[str, list[str]]:
    known |= {row["text"].strip() for row in load_corpus("fincausal2020")["test"]}
    semeval, fincausal = (
        [text for text in dict.fromkeys(texts.values()) if text not in known] for texts in public_texts().values()
    )
    own = {path.stem: path.read_text("utf-8").splitlines() for path in sorted((DATASETS / "unlabelled").glob("*.txt"))}
    return {"semeval": semeval, "fin": fincausal[::2], **own}


def make_splits(folder: Path) -> Splits:
    """The development split is that of `base`, so the teacher has not seen it either."""
    sources, validation, random = load_sources(), [], Random(0)
    texts = unlabelled({document.text for documents in sources.values() for document in documents})
    for name, documents in sources.items():
        sources[name], held = hold_out(documents, DEVELOPMENT_SHARE, salt="development")
        validation += held if name.startswith(PUBLIC_TEXT) else []
    for name, lines in texts.items():
        if not (lessons := folder / f"{name}.jsonl").exists():
            cisan.write(taught(cisan.load("base", engine="torch"), map(Document, lines)), lessons)
        sources[name] = list(cisan.read(lessons))
    train = [
        document
        for name, documents in sources.items()
        for _ in range(PASSES.get(name, LABELLED_PASSES))
        for document in one_pass(documents, random, JOINED_SHARE, MOST_JOINED)
    ]
    random.shuffle(train)
    return Splits(train, validation)


def main() -> None:
    arguments = start_recipe("small", __doc__)
    folder = arguments.output_dir
    if not (folder / "config.json").exists():
        recipe = RecipeArguments(
            output_dir=str(folder), learning_rate=2.5e-4, num_train_epochs=1, warmup_steps=0.05, eval_steps=1 / 5
        )
        options = ModelArguments(ENCODER, "plain-pairs", max_seq_length=160)
        save_model(*fit(make_splits(folder / "lessons"), options, recipe), folder)
    pack(load_model(str(folder)), ENCODER, REVISION, None, arguments.weights)


if __name__ == "__main__":
    main()
