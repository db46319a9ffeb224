"""Trains the runs that have no result yet, then draws the tables and plots from all the results."""

import json
from argparse import ArgumentParser
from fnmatch import fnmatch
from pathlib import Path

from cisan.formats.options import Options
from cisan.training.data import open_dataset
from cisan.training.ngrams import statistics

from . import plan, plots, tables
from .findings import Result
from .running import finish, keep

RESULTS = Path(__file__).with_name("results")
PAGE = Path(__file__).parents[2] / "docs/paper.md"


def corpus_statistics(results: Path) -> dict[str, Result]:
    """Over all of a corpus's splits."""
    if not (path := results / "corpora.json").exists():
        splits = {corpus: open_dataset(corpus, None, Options()).values() for corpus in plan.ENCODERS}
        keep({name: statistics([each for split in it for each in split]) for name, it in splits.items()}, path)
    return json.loads(path.read_text("utf-8"))


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="python -m experiments.paper", description=__doc__)
    parser.add_argument("runs", nargs="*", default=["*"], metavar="PATTERN", help="of runs' names, as 'table/cec/*'")
    parser.add_argument("--list", action="store_true", help="show the runs and their flags, and do nothing else")
    parser.add_argument("--draw", action="store_true", help="train nothing")
    parser.add_argument("--paper_settings", action="store_true", help="train the table for 100 epochs at 1e-5")
    parser.add_argument("--word_vectors", nargs=2, action="append", default=[], metavar=("CORPUS", "FILE"))
    parser.add_argument("--output_dir", type=Path, default=Path("out/paper"), help="for unfinished runs")
    parser.add_argument("--results", type=Path, help="a folder of your own for the results, tables and plots")
    return parser


def main(words: list[str] | None = None) -> None:
    arguments = (parser := make_parser()).parse_args(words)
    vectors = dict(arguments.word_vectors)
    if not vectors.keys() <= plan.ENCODERS.keys():
        parser.error(f"--word_vectors takes one of {', '.join(plan.ENCODERS)}, and then a file")
    if (arguments.paper_settings or vectors) and not arguments.results:
        parser.error("these results would replace those in the docs; give --results a folder")
    folder = arguments.results or RESULTS
    runs = [*plan.table(arguments.paper_settings, vectors), *plan.infusion(), *plan.few_shot()]
    chosen = [run for pattern in arguments.runs for run in runs if fnmatch(run.name, pattern)]
    if unknown := [pattern for pattern in arguments.runs if not any(fnmatch(run.name, pattern) for run in chosen)]:
        parser.error(f"no run is named {unknown[0]}; see --list")
    if arguments.list:
        for run in chosen:
            print(f"{run.name:36} {'done' if run.stored(folder) else '':4}", *run.flags)
        return
    for run in () if arguments.draw else chosen:
        finish(run, arguments.output_dir, folder)

    results = {run.name: result for run in runs if (result := run.stored(folder))}
    made = tables.all_tables(results, corpus_statistics(folder))
    if arguments.results:
        page, text = folder / "tables.md", "\n".join(f"## {name}\n\n{table}" for name, table in made.items())
    else:
        page, text = PAGE, tables.filled(PAGE.read_text("utf-8"), made)
    page.write_text(text, "utf-8")
    plots.draw(results, page.parent)
    print(f"{len(results)} of {len(runs)} runs have results; see {page}")


if __name__ == "__main__":
    main()
