"""The command line. Each command imports what it needs, so that help and simple mistakes are answered at once."""

import json
import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from io import TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import cisan
from cisan.formats.options import Options, parse_label_map
from cisan.formats.reading import STANDARD_INPUT, files_of, read_with
from cisan.formats.writing import FORMATS, choose_format, refuse_to_overwrite, to_line
from cisan.model.document import Document
from cisan.model.errors import CisanError

if TYPE_CHECKING:
    from cisan.hub.cards import CardOptions
    from cisan.hub.stock import TwinOptions

MODEL_HELP = "base (the default), small, a folder, or a Hub id"
TWIN_FLAGS = ["data", "text_column", "test", "steps"]


class OneLineErrors(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise CisanError(f"{message}; see {self.prog} --help")


class OneLineFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        from cisan.formats.terminal import one_line

        return f"cisan: {one_line(record.getMessage())}"


def make_parser() -> ArgumentParser:
    parser = OneLineErrors(prog="cisan", description="Finds what causes what in text.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("extract", help="find causes and effects")
    command.set_defaults(run=extract)
    command.add_argument("inputs", nargs="*", metavar="INPUT", help="documents, tables, folders, or - for stdin")
    command.add_argument("--text", help="read this text instead")
    command.add_argument("--out", type=Path, help="a .jsonl, .parquet, .csv or .xlsx file")
    command.add_argument("--subject", action="append", help="read for this brand or other subject; may be repeated")
    command.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster; --out is then a folder of parts")
    _add_model_flags(command)
    _add_reading_flags(command)

    command = commands.add_parser("report", help="draw results as a causal map")
    command.set_defaults(run=report)
    command.add_argument("inputs", nargs="+", metavar="RESULTS", help="a .jsonl or .parquet file from extract")
    command.add_argument("--out", type=Path, required=True, help="a .html or .graphml file")
    command.add_argument("--title", help="the page's heading")

    command = commands.add_parser("check", help="count labelled data, and list its problems")
    command.set_defaults(run=check)
    command.add_argument("inputs", nargs="+", metavar="DATA", help="the training data, then any held-out data")
    command.add_argument("--preset", help="default: as in training")
    command.add_argument("--model", help="the encoder or model that will be trained; default: by the language")
    _add_reading_flags(command)

    command = commands.add_parser("convert", help="write data or results in another format")
    command.set_defaults(run=convert)
    command.add_argument("inputs", nargs="+", metavar="INPUT")
    command.add_argument("--to", choices=FORMATS, help="default: by the suffix of --out")
    command.add_argument("--out", type=Path, required=True, help="a file or, for brat and dataset, a folder")
    _add_reading_flags(command)

    command = commands.add_parser("evaluate", help="score a model, and sort its errors")
    command.set_defaults(run=evaluate)
    command.add_argument("data", metavar="DATA", help="a labelled file or folder, or a corpus's name")
    command.add_argument("--split", choices=["train", "validation", "test"], default="test", help="of a corpus")
    command.add_argument("--examples", type=int, default=3, help="errors to show of each kind")
    command.add_argument("--json", action="store_true", help="print the report as JSON")
    _add_model_flags(command)
    _add_reading_flags(command)

    command = commands.add_parser("export", help="write a model as a folder that stands alone")
    command.set_defaults(run=export)
    command.add_argument("--model", help=MODEL_HELP)
    command.add_argument("--format", choices=["hf", "onnx", "stock"], default="hf")
    command.add_argument("--out", type=Path, required=True, metavar="DIR")
    _add_hub_flags(command)

    command = commands.add_parser("publish", help="upload a model and its card to the Hub")
    command.set_defaults(run=publish)
    command.add_argument("model", metavar="MODEL", help="base, small or a folder")
    command.add_argument("repo_id", metavar="REPO_ID", help="owner/name")
    command.add_argument("--public", action="store_true", help="default: private")
    command.add_argument("--dry-run", action="store_true", help="list the files, and upload nothing")
    command.add_argument("--widget", action="store_true", help="also upload the stock twin, as REPO_ID-stock")
    command.add_argument("--space", action="store_true", help="also upload the demo, as a Space")
    _add_hub_flags(command)

    command = commands.add_parser("demo", help="try a model on a local web page")
    command.set_defaults(run=demo)
    command.add_argument("--model", help=MODEL_HELP)
    command.add_argument("--port", type=int, help="default: the first free one from 7860")

    commands.add_parser("train", help="train a model, as run_ner.py does")
    commands.add_parser("ngrams", help="make centroids, as prepare_ngrams.py does")
    return parser


def _add_model_flags(command: ArgumentParser) -> None:
    command.add_argument("--model", help=MODEL_HELP)
    command.add_argument("--threshold", type=float, help="the lowest score to report; default: the model's own")
    command.add_argument("--engine", choices=["onnx", "torch"], help="default: onnx on a CPU, torch on a GPU")
    command.add_argument("--device", help="cpu, cuda, ...; default: a GPU if there is one")


def _add_reading_flags(command: ArgumentParser) -> None:
    command.add_argument("--text-column", help="default: the one that plainly holds the text")
    command.add_argument("--id-column", help="default: id")
    command.add_argument("--subject-column", help="the column with each text's brand or other subject")
    command.add_argument("--label-map", help="other names for labels, as in Reason=cause,Outcome=effect")


def _add_hub_flags(command: ArgumentParser) -> None:
    card = command.add_argument_group("the card")
    card.add_argument("--license", metavar="ID", help="of the weights, such as apache-2.0")
    card.add_argument("--example", metavar="TEXT", help="the text of its worked example")
    card.add_argument("--subject", help="that example's subject, for a model that takes one")
    twin = command.add_argument_group("the stock twin")
    twin.add_argument("--data", help="texts to fit it on; default: cisan's own English sentences")
    twin.add_argument("--text-column", help="default: the one that plainly holds the text")
    twin.add_argument("--test", metavar="DATA", help="a labelled file or a corpus to score it on")
    twin.add_argument("--steps", type=int, help="of its fitting; fewer are faster and worse")


def _options(arguments: Namespace, labelled: bool = False) -> Options:
    label_map = parse_label_map(arguments.label_map)
    return Options(arguments.text_column, arguments.id_column, None, label_map, labelled, arguments.subject_column)


def _protect(inputs: Sequence[str], output: Path) -> None:
    refuse_to_overwrite((file for source in inputs if source != STANDARD_INPUT for file in files_of(source)), output)


def extract(arguments: Namespace) -> int:
    from cisan.runtime.job import Job

    inputs = arguments.inputs or ([] if arguments.text is not None or sys.stdin.isatty() else [STANDARD_INPUT])
    if bool(inputs) == bool(arguments.text and arguments.text.strip()):
        raise CisanError("give either files to read or --text with some words")
    if arguments.subject and arguments.subject_column:
        raise CisanError("give --subject or --subject-column, not both")
    job = Job(arguments.model, arguments.device, arguments.engine, arguments.threshold, arguments.subject or ())
    job.needs_subject_model = bool(arguments.subject or arguments.subject_column)
    if arguments.ray:
        from cisan.runtime.cluster import run_on_ray

        return run_on_ray(job, inputs, _options(arguments), arguments.out, arguments.ray)
    if arguments.out:
        _protect(inputs, arguments.out)
        choose_format(arguments.out)
    with job.spooled(job.read(inputs, _options(arguments)) if inputs else [Document(arguments.text)]) as documents:
        if arguments.out:
            job.write(documents, arguments.out)
        elif sys.stdout.isatty():
            from rich.console import Console

            from cisan.formats.terminal import show_document

            console = Console()
            for document in job.results(documents, shows_progress=False):
                show_document(document, console)
        else:
            sys.stdout.buffer.writelines(map(to_line, job.results(documents, shows_progress=True)))
            sys.stdout.flush()
    return 1 if job.left_out else 0


def report(arguments: Namespace) -> int:
    from cisan.report.writing import write_report

    _protect(arguments.inputs, arguments.out)
    write_report(chain.from_iterable(map(cisan.read, arguments.inputs)), arguments.out, arguments.title)
    return 0


def check(arguments: Namespace) -> int:
    from rich.console import Console

    from cisan.formats.terminal import show_findings
    from cisan.training import checking

    model = checking.ModelArguments(arguments.model, arguments.preset)
    findings = checking.check(arguments.inputs, _options(arguments, labelled=True), model)
    show_findings(findings.counts, findings.errors | findings.warnings, Console())
    return 1 if any(findings.errors.values()) else 0


def convert(arguments: Namespace) -> int:
    _protect(arguments.inputs, arguments.out)
    documents = chain.from_iterable(read_with(source, _options(arguments)) for source in arguments.inputs)
    cisan.write(documents, arguments.out, arguments.to)
    return 0


def evaluate(arguments: Namespace) -> int:
    from rich.console import Console

    from cisan.formats.terminal import show_scores
    from cisan.training import evaluation
    from cisan.training.data import load_references
    from cisan.training.negatives import stranger_rate

    references = load_references(arguments.data, arguments.split, _options(arguments, labelled=True))
    extractor = cisan.load(arguments.model, arguments.device, arguments.engine)
    predictions = list(extractor.stream(references, arguments.threshold))
    figures = evaluation.report(predictions, references, max(arguments.examples, 0))
    figures |= stranger_rate(extractor, references, arguments.threshold)
    if arguments.json:
        print(json.dumps(figures, indent=2))
    else:
        show_scores(figures, f"{len(references)} texts", Console(highlight=False))
    return 0


def export(arguments: Namespace) -> int:
    from cisan.hub.export import export_hf, export_onnx

    if arguments.format == "stock":
        from cisan.hub.stock import export_stock

        export_stock(arguments.model, arguments.out, _twin_options(arguments), _card_options(arguments))
    else:
        _refuse_flags(arguments, [*TWIN_FLAGS, "license", "example", "subject"], "--format stock")
        {"hf": export_hf, "onnx": export_onnx}[arguments.format](arguments.model, arguments.out)
    return 0


def publish(arguments: Namespace) -> int:
    _refuse_flags(arguments, [] if arguments.widget else TWIN_FLAGS, "--widget")
    from cisan.hub.publishing import Publication

    twin = _twin_options(arguments) if arguments.widget else None
    publication = Publication(arguments.repo_id, arguments.public, twin, arguments.space, _card_options(arguments))
    if arguments.dry_run:
        print(*publication.listing(arguments.model), sep="\n")
    else:
        publication.publish(arguments.model)
    return 0


def _refuse_flags(arguments: Namespace, names: Sequence[str], needed: str) -> None:
    if given := [name for name in names if getattr(arguments, name) is not None]:
        raise CisanError(f"--{given[0].replace('_', '-')} goes with {needed}; add that, or leave it out")


def _twin_options(arguments: Namespace) -> "TwinOptions":
    from cisan.hub.stock import TwinOptions

    return TwinOptions(arguments.data, arguments.test, arguments.steps, Options(arguments.text_column))


def _card_options(arguments: Namespace) -> "CardOptions":
    from cisan.hub.cards import CardOptions

    return CardOptions(arguments.license, arguments.example, arguments.subject)


def demo(arguments: Namespace) -> int:
    from cisan.hub.demo import serve

    serve(arguments.model, arguments.port)
    return 0


def train(words: Sequence[str]) -> int:
    from rich.console import Console

    from cisan.formats.terminal import show_scores
    from cisan.training.programs import DataArguments, ModelArguments, RecipeArguments, run_ner

    results = run_ner(*_parse_flags("cisan train", words, ModelArguments, DataArguments, RecipeArguments))
    for name, figures in results.items():
        show_scores(
            figures, {"folds": "Out of fold", "eval": "Development", "predict": "Test"}[name], Console(highlight=False)
        )
    return 0


def ngrams(words: Sequence[str]) -> int:
    from cisan.formats.terminal import one_line
    from cisan.training.programs import CentroidArguments, DataArguments, prepare_ngrams

    figures, centroids = prepare_ngrams(*_parse_flags("cisan ngrams", words, CentroidArguments, DataArguments))
    for name, figure in (figures | {"n-gram size": centroids.vectors.shape[1]}).items():
        print(f"{name}: {figure:.4g}" if isinstance(figure, float) else f"{name}: {figure}")
    print("\ncluster  nearest n-grams")
    for cluster, nearest in enumerate(centroids.nearest):
        print(f"{cluster:7}  {one_line(' | '.join(nearest))}")
    return 0


def _parse_flags(program: str, words: Sequence[str], *groups: Any) -> Sequence[Any]:
    """Flags, or one JSON file of them, as the transformers examples take."""
    from transformers import HfArgumentParser

    parser = type("Parser", (OneLineErrors, HfArgumentParser), {})(groups, prog=program, allow_abbrev=False)
    if len(words) == 1 and words[0].endswith(".json"):
        try:
            return parser.parse_json_file(words[0])
        except (ValueError, TypeError, AttributeError) as error:
            raise CisanError(f"{words[0]}: {error}") from None
    *parsed, unknown = parser.parse_args_into_dataclasses(
        words, return_remaining_strings=True, look_for_args_file=False
    )
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return parsed


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # some terminals cannot show every character
    logger = logging.getLogger("cisan")
    handler = logging.StreamHandler()
    handler.setFormatter(OneLineFormatter())
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        if words and (program := {"train": train, "ngrams": ngrams}.get(words[0])):
            return program(words[1:])
        arguments = make_parser().parse_args(words)
        return int(arguments.run(arguments))
    except BrokenPipeError:  # the reader has seen enough, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (CisanError, ImportError, OSError) as error:
        logger.error(error)
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        logger.removeHandler(handler)
