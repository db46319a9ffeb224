"""Model cards, from the templates in `model_cards/`. Each output that a card shows is the model's own."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pycld2
from huggingface_hub import EvalResult, ModelCard, ModelCardData
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cisan.corpora.catalogue import CORPORA
from cisan.formats.dataset import escaped
from cisan.model.document import Document, whole_characters
from cisan.model.errors import CisanError
from cisan.model.extractor import Extractor
from cisan.runtime.compiling import read_samples
from cisan.runtime.loading import load
from cisan.runtime.locating import Model, built_in_name

from .origin import OWN_DATA, Origin, origin_of
from .resources import resource

TASK = "token-classification"
PACKAGES = ["transformers", "pytorch-crf", "sentencex", "pycld2"]  # what a checkpoint's code needs beside torch
SPLITS = {"folds": "out-of-fold", "eval": "validation", "predict": "test"}
METRICS = {
    "exact_span_f1": "Exact span F1",
    "overlap_span_f1": "Overlap span F1",
    "exact_pair_f1": "Exact pair F1",
    "overlap_pair_f1": "Overlap pair F1",
    "contest_f1": "Contest F1",
}
MOST_EXAMPLES = 3
LINK_IN_CHECKOUT = re.compile(r"\[([^]]*)\]\((?!https?:)[^)]*\)")


@dataclass(frozen=True)
class CardOptions:
    licence: str | None = None
    example: str | None = None
    subject: str | None = None

    def __post_init__(self) -> None:
        if self.licence is not None and not re.fullmatch(r"[a-z0-9][a-z0-9._-]*", self.licence):
            raise CisanError(f"the Hub has no licence {self.licence!r}; give its id, such as apache-2.0 or cc-by-4.0")
        if self.subject and not self.example:
            raise CisanError("--subject is that of the card's example; give --example too")


class Sisters(NamedTuple):
    twin: str | None = None
    space: str | None = None


class Comparison(NamedTuple):
    """Overlap span F1, in points, on texts that the twin was not fitted on."""

    texts: int
    source: str | None
    agreement: float  # the twin's, with the model's spans as gold
    against_labels: tuple[float, float] | None  # the model's and the twin's

    def __str__(self) -> str:
        where = (
            f"the {self.texts} test texts of {self.source}"
            if self.source in CORPORA
            else f"{self.texts} held-out texts"
        )
        if not self.against_labels:
            return (
                f"On {where}, with the model's spans as gold, the twin's overlap span F1 is {self.agreement:.1f}: "
                f"it loses {100 - self.agreement:.1f} points."
            )
        model, twin = (round(figure, 1) for figure in self.against_labels)
        change = f"{'loses' if twin <= model else 'gains'} {abs(model - twin):.1f} points"
        return f"On {where}, overlap span F1 is {model} for the model and {twin} for the twin, which {change}."


def model_card(model: Model, name: str, options: CardOptions, sisters: Sisters) -> str:
    extractor, origin = load(model, engine="torch"), origin_of(model)
    examples = _examples(extractor, options)
    settings = _settings(model, extractor, origin, options, examples)
    built_in = built_in_name(model)
    results = _built_in_card(built_in).data.eval_results if built_in else list(_eval_results(origin))
    settings.model_name, settings.eval_results = name.rpartition("/")[2], results or None
    metrics = [key for key in METRICS if any(key in result.figures for result in origin.results.values())]
    return _render(
        "model.md",
        settings,
        model,
        extractor,
        origin,
        name=name,
        sisters=sisters,
        packages=PACKAGES,
        example=examples[0],
        metrics={key: METRICS[key] for key in metrics},
        splits=SPLITS,
    )


def twin_card(
    model: Model,
    extractor: Extractor,
    tag: Callable[[str], Document],
    comparison: Comparison,
    options: CardOptions,
    name: str,
    full_name: str | None,
) -> str:
    origin, examples = origin_of(model), _examples(extractor, options)
    settings = _settings(model, extractor, origin, options, examples)
    settings.base_model = full_name or settings.base_model
    facts = {"name": name, "full_name": full_name, "comparison": comparison, "example": tag(examples[0].text)}
    return _render("twin.md", settings, model, extractor, origin, **facts)


def _examples(extractor: Extractor, options: CardOptions) -> list[Document]:
    """The user's own, or samples on which the model finds something. Never training text, which may be private."""
    if options.example:
        return [extractor(" ".join(whole_characters(options.example).split()), subject=options.subject)]
    samples = [each if extractor.config.reads_subject else replace(each, subject=None) for each in read_samples()]
    readable = [sample for sample in extractor.extract(samples, None) if not sample.unread]
    readable.sort(key=lambda sample: (not sample.pairs, not sample.spans))
    return readable[:MOST_EXAMPLES] or [Document("…", subject=samples[0].subject)]


def _settings(
    model: Model, extractor: Extractor, origin: Origin, options: CardOptions, examples: list[Document]
) -> ModelCardData:
    codes = {language.title(): code for language, code in pycld2.LANGUAGES}
    languages = [
        codes[language].partition("-")[0] for language in extractor.config.languages or () if language in codes
    ]
    return ModelCardData(
        language=languages or "multilingual",
        license=options.licence or _licence(model, origin),
        library_name="transformers",
        pipeline_tag=TASK,
        base_model=origin.base_model,
        datasets=[name for name in origin.datasets if name not in (*CORPORA, OWN_DATA)] or None,
        tags=["cisan", "causality"],
        widget=[{"text": example.text} for example in examples],
    )


def _licence(model: Model, origin: Origin) -> str:
    """None is granted on the owner's behalf, but data for non-commercial use passes its terms on."""
    if name := built_in_name(model):
        return _built_in_card(name).data.license
    terms = [CORPORA[name].licence for name in origin.datasets if name in CORPORA]
    return "cc-by-nc-4.0" if "CC BY-NC 4.0" in terms else "unknown"


def _eval_results(origin: Origin) -> Iterator[EvalResult]:
    for split, result in origin.results.items():
        for key in (key for key in METRICS if key in result.figures):
            yield EvalResult(
                task_type=TASK,
                dataset_type=result.dataset or "own-data",
                dataset_name=result.dataset or "The author's own data",
                dataset_split=SPLITS[split],
                metric_type=key,
                metric_name=METRICS[key],
                metric_value=round(100 * result.figures[key], 1),
            )


def _built_in_card(name: str) -> Any:
    return ModelCard(resource(f"model_cards/{name}.md").read_text("utf-8"))


def _sections(name: str) -> dict[str, str]:
    """Those of a built-in model's card, by heading. Links into the checkout would be dead on the Hub."""
    _, *parts = re.split(r"^## (.+)$", LINK_IN_CHECKOUT.sub(r"\1", _built_in_card(name).text), flags=re.MULTILINE)
    return dict(zip(parts[::2], map(str.strip, parts[1::2]), strict=True))


def _render(
    template: str, settings: ModelCardData, model: Model, extractor: Extractor, origin: Origin, **facts: Any
) -> str:
    loader = FileSystemLoader(resource("model_cards/templates"))
    environment = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"escaped": escaped, "repr": repr}
    text = environment.get_template(template).render(
        extractor=extractor,
        config=extractor.config,
        labels=list(filter(None, dict.fromkeys(extractor.config.questions or extractor.labels))),
        origin=origin,
        licence=settings.license,
        corpora=CORPORA,
        built_in=built_in_name(model),
        sections=_sections,
        **facts,
    )
    return str(ModelCard(f"---\n{settings.to_yaml()}\n---\n\n{text.strip()}\n"))
