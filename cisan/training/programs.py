"""What `run_ner.py` and `prepare_ngrams.py` do."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from cisan.corpora.catalogue import CORPORA
from cisan.formats.writing import write
from cisan.hub.origin import ORIGIN_FILE, OWN_DATA, Origin, Result, origin_of
from cisan.hub.publishing import Publication
from cisan.model.errors import CisanError
from cisan.runtime.loading import load

from .arguments import ModelArguments, RecipeArguments
from .building import load_encoder
from .centroids import Centroids, NgramArguments, make_centroids
from .data import DataArguments, Splits, flag, load_splits
from .distilling import with_lessons
from .encoders import check_legible, default_encoder, load_tokenizer
from .evaluation import measure
from .fitting import fit
from .folds import train_folds
from .negatives import stranger_rate
from .ngrams import statistics
from .output import refuse_to_overwrite, save_model
from .presets import PRESETS, default_preset

logger = logging.getLogger("cisan")


def run_ner(options: ModelArguments, data: DataArguments, arguments: RecipeArguments) -> dict[str, dict[str, float]]:
    """Train, evaluate and predict, as far as asked. Gives the scores of each split that has labels."""
    folder = Path(arguments.output_dir or "")
    if arguments.do_train and not arguments.overwrite_output_dir:
        refuse_to_overwrite(folder)
    files = (Path(file).resolve() for file in (data.train_file, data.validation_file, data.test_file) if file)
    if (folder / "predictions.jsonl").resolve() in files:
        raise CisanError(f"the run would replace its input {folder / 'predictions.jsonl'}; choose another --output_dir")
    publication = _publication(arguments) if arguments.publishes else None
    splits, results = load_splits(data), {}
    origin = None
    if arguments.do_train:
        splits = with_lessons(splits, data, str(arguments.device))
        origin = _origin(splits, options, data)  # now, since training may replace the very model that it starts from
    if arguments.do_train and options.folds > 1:
        results["folds"] = train_folds(splits, options, arguments)
    elif arguments.do_train:
        model, tokenizer = fit(splits, options, arguments)
        if arguments.should_save:
            save_model(model, tokenizer, folder)
            logger.info(f"saved the model in {folder}")
    elif not (arguments.do_eval and splits.validation) and not (arguments.do_predict and splits.test):
        raise CisanError("there is nothing to score; give --validation_file, or --test_file with --do_predict")
    if not arguments.should_save:
        return {}

    source = folder if arguments.do_train else options.model_name_or_path or folder
    if origin:
        origin.save(folder)  # now, so that the credit is right even if scoring is cut short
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
    if Path(source).resolve() == folder.resolve() and (folder / ORIGIN_FILE).exists():
        _note_results(folder, results, splits, data)
    if publication:
        try:
            publication.publish(source)
        except CisanError as error:
            raise CisanError(f"{error}. The model is whole: cisan publish {source} {publication.repo_id}") from None
    return results


def _publication(arguments: RecipeArguments) -> Publication:
    """Checked now, so that a bad token does not cost a run."""
    if arguments.hub_revision:
        raise CisanError("cisan publishes to the main branch; leave out --hub_revision")
    repo_id = arguments.hub_model_id or Path(arguments.output_dir or "").resolve().name
    publication = Publication(repo_id, public=arguments.hub_private_repo is False, token=arguments.hub_token)
    publication.check()
    return publication


def _public_name(data: DataArguments, file: str | None) -> str:
    """That of the dataset which gave a split, unless it is local or the file took its place."""
    name = data.dataset_name
    return name if name and not file and (name in CORPORA or not Path(name).exists()) else OWN_DATA


def _origin(splits: Splits, options: ModelArguments, data: DataArguments) -> Origin:
    preset = PRESETS[options.preset or default_preset(splits.train)]
    start = origin_of(options.model_name_or_path or default_encoder(splits.train, preset.english_encoder))
    origin = Origin(start.base_model, datasets=(_public_name(data, data.train_file),)).with_credit_for(start)
    if data.teacher:
        origin = origin.with_credit_for(origin_of(data.teacher))
        origin = origin.with_credit_for(Origin(datasets=(OWN_DATA,), is_distilled=True))
    return origin


def _note_results(
    folder: Path, results: Mapping[str, Mapping[str, float]], splits: Splits, data: DataArguments
) -> None:
    sources = {
        "folds": (data.train_file, splits.train),
        "eval": (data.validation_file or data.train_file, splits.validation),
        "predict": (data.test_file, splits.test),
    }
    origin = origin_of(folder)
    noted = {
        split: Result(_public_name(data, file), len(texts), results[split])
        for split, (file, texts) in sources.items()
        if split in results
    }
    replace(origin, results={**origin.results, **noted}).save(folder)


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
