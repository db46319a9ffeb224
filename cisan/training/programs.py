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

from .arguments import EncoderArguments, ModelArguments, RecipeArguments
from .centroids import Centroids, make_centroids
from .data import DataArguments, Splits, flag, load_splits
from .distilling import with_lessons
from .encoders import load_encoder, load_tokenizer
from .evaluation import measure
from .fitting import fit
from .folds import train_folds
from .negatives import stranger_rate
from .ngrams import statistics
from .output import refuse_to_overwrite, save_model
from .start import check_start, locate_start, title_of_start, with_warm_start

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
        options = with_warm_start(splits.train, options)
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
    start = Origin() if options.word_vectors else origin_of(title_of_start(splits.train, options))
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
class CentroidArguments(EncoderArguments):
    output: str = flag("centroids.safetensors", "The file to write.")


def prepare_ngrams(options: CentroidArguments, data: DataArguments) -> tuple[dict[str, float], Centroids]:
    """Write the centroids of the user's phrases and of the training split, less what `run_ner` holds out of it."""
    if Path(options.output).suffix != ".safetensors":
        raise CisanError(f"{options.output}: centroids are written as safetensors; end --output in .safetensors")
    phrases = options.phrases()
    documents = [] if phrases and not (data.train_file or data.dataset_name) else load_splits(data).train
    if not (texts := documents or phrases):
        raise CisanError("there are no labelled training texts; give --train_file, --dataset_name or --cause_phrases")
    title = title_of_start(texts, options)
    name = locate_start(title, options)
    tokenizer = load_tokenizer(name)
    check_start(texts, tokenizer, title, options)
    centroids = make_centroids(documents, load_encoder(name), tokenizer, options)
    replace(centroids, encoder=title).save(Path(options.output))
    return statistics(texts), centroids
