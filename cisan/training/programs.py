"""What `run_ner.py` and `prepare_ngrams.py` do."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

from cisan.formats.writing import write
from cisan.model.errors import CisanError
from cisan.runtime.loading import load

from .arguments import ModelArguments, RecipeArguments
from .building import load_encoder
from .centroids import Centroids, NgramArguments, make_centroids
from .data import DataArguments, flag, load_splits
from .distilling import with_lessons
from .encoders import check_legible, default_encoder, load_tokenizer
from .evaluation import measure
from .fitting import fit
from .folds import train_folds
from .negatives import stranger_rate
from .ngrams import statistics
from .output import refuse_to_overwrite, save_model

logger = logging.getLogger("cisan")


def run_ner(options: ModelArguments, data: DataArguments, arguments: RecipeArguments) -> dict[str, dict[str, float]]:
    """Train, evaluate and predict, as far as asked. Gives the scores of each split that has labels."""
    folder = Path(arguments.output_dir or "")
    if arguments.do_train and not arguments.overwrite_output_dir:
        refuse_to_overwrite(folder)
    files = (Path(file).resolve() for file in (data.train_file, data.validation_file, data.test_file) if file)
    if (folder / "predictions.jsonl").resolve() in files:
        raise CisanError(f"the run would replace its input {folder / 'predictions.jsonl'}; choose another --output_dir")
    splits, results = load_splits(data), {}
    if arguments.do_train and options.folds > 1:
        results["folds"] = train_folds(with_lessons(splits, data, str(arguments.device)), options, arguments)
    elif arguments.do_train:
        model, tokenizer = fit(with_lessons(splits, data, str(arguments.device)), options, arguments)
        if arguments.should_save:
            save_model(model, tokenizer, folder)
            logger.info(f"saved the model in {folder}")
    elif not (arguments.do_eval and splits.validation) and not (arguments.do_predict and splits.test):
        raise CisanError("there is nothing to score; give --validation_file, or --test_file with --do_predict")
    if not arguments.should_save:
        return {}

    source = folder if arguments.do_train else options.model_name_or_path or folder
    extractor = load(source, str(arguments.device), "torch" if arguments.do_train else None)
    folder.mkdir(parents=True, exist_ok=True)
    for name, is_asked, references in [
        ("eval", arguments.do_eval, splits.validation),
        ("predict", arguments.do_predict, splits.test),
    ]:
        if is_asked and references:
            predictions = list(extractor.stream(references))
            if name == "predict":
                write(predictions, folder / "predictions.jsonl")
            if any(reference.spans for reference in references):
                results[name] = measure(predictions, references) | stranger_rate(extractor, references)
                (folder / f"{name}_results.json").write_text(json.dumps(results[name], indent=2))
    return results


@dataclass
class CentroidArguments:
    model_name_or_path: str | None = flag(None, "The encoder that will be trained. Default: by the data's language.")
    output: str = flag("centroids.safetensors", "The file to write.")


def prepare_ngrams(
    options: CentroidArguments, data: DataArguments, arguments: NgramArguments
) -> tuple[dict[str, float], Centroids]:
    """Write the centroids of the training split, without the part that `run_ner` holds out for development."""
    if Path(options.output).suffix != ".safetensors":
        raise CisanError(f"{options.output}: centroids are written as safetensors; end --output in .safetensors")
    documents = load_splits(data).train
    if not any(document.spans for document in documents):
        raise CisanError("there are no labelled training texts; give --train_file or --dataset_name")
    name = options.model_name_or_path or default_encoder(documents)
    tokenizer = load_tokenizer(name)
    check_legible(documents, tokenizer, name)
    centroids = make_centroids(documents, load_encoder(name), tokenizer, arguments)
    centroids.save(Path(options.output))
    return statistics(documents), centroids
