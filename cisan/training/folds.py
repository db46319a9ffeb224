"""Cross-validation: one model for each fold, their out-of-fold scores, and the votes that a finding needs."""

import json
import logging
import shutil
from collections.abc import Sequence
from copy import copy
from dataclasses import asdict, replace
from math import sqrt
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from cisan.corpora.splitting import cut_folds
from cisan.formats.writing import replacing
from cisan.model.document import Document
from cisan.model.errors import FORMAT_VERSION, CisanError
from cisan.model.extractor import Extractor
from cisan.runtime.loading import load
from cisan.runtime.locating import VOTE_FILE
from cisan.runtime.voting import Voters

from .arguments import ModelArguments, RecipeArguments
from .data import Splits
from .evaluation import measure
from .fitting import fit
from .output import checkpoints_in, claim, clear_results, fingerprint_of, save_model
from .presets import default_preset
from .scores import deciding_scores, score

logger = logging.getLogger("cisan")


def train_folds(splits: Splits, options: ModelArguments, arguments: RecipeArguments) -> dict[str, Any]:
    """Write the voted model, and give the out-of-fold scores. A fold's own texts choose nothing, not even its epoch."""
    folder = Path(arguments.output_dir or "")
    folds = cut_folds(splits.train, options.folds)
    if not all(any(document.spans for document in rest) for rest, _ in folds):
        raise CisanError("one fold holds all the labelled texts; give more of them, or leave out --folds")
    options = replace(options, preset=options.preset or default_preset(splits.train))
    data = fingerprint_of([each.to_record() for each in splits.train])
    identity = {"data": data, **asdict(replace(options, votes=None)), **arguments.identity()}
    # The folds gather apart, so that a model already in the folder stays whole until the new one is.
    workshop = folder / "unfinished"
    with arguments.main_process_first(local=False):
        if arguments.should_save:
            if arguments.overwrite_output_dir:
                shutil.rmtree(workshop, ignore_errors=True)
            claim(workshop, identity, is_used=any(workshop.glob("fold-*")))
    names = [f"fold-{number + 1}" for number in range(options.folds)]
    for number, (name, (rest, _)) in enumerate(zip(names, folds, strict=True)):
        if not (workshop / name / "config.json").exists():
            logger.info(f"fold {number + 1} of {options.folds}")
            recipe = copy(arguments)
            recipe.output_dir, recipe.seed = str(workshop / name), arguments.seed + number
            model, tokenizer = fit(Splits(rest, splits.validation), options, recipe)
            if arguments.should_save:
                save_model(model, tokenizer, workshop / name)
                for checkpoint in checkpoints_in(workshop / name):
                    shutil.rmtree(checkpoint)
    if not arguments.should_save:
        return {}

    members = [load(workshop / name, str(arguments.device), engine="torch") for name in names]
    figures = _out_of_fold(members, [held for _, held in folds])
    votes = options.votes or choose_votes(members, splits.validation)
    logger.info(f"a finding needs {votes} of {options.folds} votes")
    clear_results(folder)
    for name in names:
        shutil.rmtree(folder / name, ignore_errors=True)
        (workshop / name).rename(folder / name)
    (folder / "folds_results.json").write_text(json.dumps(figures, indent=2))
    with replacing(folder / VOTE_FILE) as partial:
        partial.write_text(json.dumps({"format_version": FORMAT_VERSION, "members": names, "votes": votes}, indent=2))
    shutil.rmtree(workshop)
    return figures


def _out_of_fold(members: Sequence[Extractor], folds: Sequence[Sequence[Document]]) -> dict[str, Any]:
    found = [list(member.stream(fold)) for member, fold in zip(members, folds, strict=True)]
    figures = measure(*([document for part in parts for document in part] for parts in (found, folds)))
    each = list(map(score, found, folds))
    spread = {
        name: {"mean": fmean(values), "deviation": stdev(values), "folds": values}
        for name in deciding_scores(figures, members[0].config)
        for values in [[scores.get(name, 0.0) for scores in each]]
    }
    return {**figures, "spread": spread}


def choose_votes(members: Sequence[Extractor], references: Sequence[Document]) -> int:
    """The best number on these texts if it beats a majority by more than chance, and else a majority."""
    ballots = list(zip(*(member.stream(references) for member in members), strict=True))
    majority = len(members) // 2 + 1

    def merit(votes: int) -> float:
        figures = score(list(map(Voters(members, votes).count, ballots)), references)
        return fmean(deciding_scores(figures, members[0].config).values())

    merits = {votes: merit(votes) for votes in range(1, len(members) + 1)}
    best = max(merits, key=merits.__getitem__)
    standard_error = sqrt(merits[best] * (1 - merits[best]) / len(references))
    return best if merits[best] - merits[majority] > standard_error else majority
