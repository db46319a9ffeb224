"""The tables of the page, in Markdown."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from . import plan, published
from .findings import Result, Results, by_seed, f1, gain

NOT_RUN = "not run"
EARLY_EPOCH = 2
ARMS = {
    "random": "Random filters (`csnn`)",
    "infused": "Infused filters (`cisan`)",
    "no-attention": "Without attention (`cisan-no-attention`)",
    "no-encoder": "Without the encoder (`cisan-static`)",
}
VARIANTS = {
    "unranked": "No ranking",
    "half-seeded": "Half of the filters seeded",
    "scaled": "Seeds three times as long",
    "biased": "A negative bias",
    "slow": "A tenth of the rate",
    "in-context": "Contextual vectors",
}
LEARNERS = {
    "linear": "Linear tagger",
    "random": "Random filters",
    "infused": "Infused filters",
    "base": "From base, the default",
    "large-linear": "Linear tagger, roberta-base",
}


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def _beside_the_paper(first: str) -> list[str]:
    return [first, *(title for corpus in plan.ENCODERS for title in (f"`{corpus}`", "Paper"))]


def comparison(results: Results) -> str:
    def cells(row: str) -> Iterator[str]:
        yield f"`{re.sub(r'-([0-9])$', '', row)}`" + (f", n = {row[-1]}" if row[-1].isdigit() else "")
        for at, corpus in enumerate(plan.ENCODERS):
            result = results.get(f"table/{corpus}/{row}")
            mark = "†" if result and row in plan.STATIC_ROWS and "word_vectors" not in result["settings"] else ""
            yield f"{f1(result, 'test'):.1f}{mark}" if result else NOT_RUN
            yield f"{published.F1[row][at]:.2f}" if row in published.F1 else ""

    table = markdown(_beside_the_paper("Preset"), ([*cells(row)] for row in plan.ROWS))
    return table + "\n† An encoder's word-embedding table stands in for GloVe.\n" * ("†" in table)


def corpora(statistics: Mapping[str, Result]) -> str:
    def cells(name: str) -> Iterator[str]:
        yield name.capitalize()
        for at, corpus in enumerate(plan.ENCODERS):
            figure = statistics[corpus][name]
            yield f"{figure:,}" if isinstance(figure, int) else f"{figure:.1f}"
            yield published.STATISTICS[name][at] if name in published.STATISTICS else ""

    return markdown(_beside_the_paper(""), ([*cells(name)] for name in next(iter(statistics.values()))))


def _arm(results: Results, arm: str) -> list[object]:
    runs = by_seed(results, f"infusion/{arm}").values()
    return [len(runs), f"{100 * fmean(run['curve'][-1] for run in runs):.1f}" if runs else NOT_RUN]


def ablation(results: Results) -> str:
    rows = (
        [title, *_arm(results, arm), "" if arm == "infused" else gain(results, arm, "infused") or ""]
        for arm, title in ARMS.items()
    )
    return markdown(["Model", "Seeds", "F1", "Against `cisan`"], rows)


def infusion(results: Results) -> str:
    titles = {"infused": "The paper's method"} | {arm: f"{VARIANTS[arm]}: `{it}`" for arm, it in plan.VARIANTS.items()}
    rows = (
        [title, *_arm(results, arm), *(gain(results, arm, "random", epoch) or "" for epoch in (EARLY_EPOCH, None))]
        for arm, title in titles.items()
    )
    return markdown(["Infusion", "Seeds", "F1", f"Gain over random, epoch {EARLY_EPOCH}", "Gain at the end"], rows)


def defaults(results: Results) -> str:
    arms = {
        "`cisan`, scale 3 against 1": ("scaled", "infused"),
        "`pairs`, scale 3 against 1": ("pairs-scaled", "pairs"),
        "`tags` against `cisan` at scale 3": ("tags", "scaled"),
    }
    rows = (
        [title, *_arm(results, arm), *(gain(results, arm, over, epoch) or "" for epoch in (EARLY_EPOCH, None))]
        for title, (arm, over) in arms.items()
    )
    return markdown(["", "Seeds", "F1", f"Gain, epoch {EARLY_EPOCH}", "Gain at the end"], rows)


def few_shot(results: Results) -> str:
    points = [(corpus, size) for corpus in plan.FEW_CORPORA for size in plan.SIZES]

    def cell(learner: str, corpus: str, size: int) -> str:
        runs = by_seed(results, f"few-shot/{corpus}/{learner}/{size}").values()
        if not runs:
            return NOT_RUN
        spans, pairs = (fmean(f1(run, "test", score) for run in runs) for score in ("exact_span_f1", "overlap_pair_f1"))
        return f"{spans:.1f} / {pairs:.1f} ({len(runs)})"

    rows = ([title, *(cell(learner, *point) for point in points)] for learner, title in LEARNERS.items())
    return markdown(["", *(f"{corpus}, {size}" for corpus, size in points)], rows)


def all_tables(results: Results, statistics: Mapping[str, Result]) -> dict[str, str]:
    made = {table.__name__: table(results) for table in (comparison, ablation, infusion, defaults, few_shot)}
    return made | {"corpora": corpora(statistics)}


def filled(page: str, tables: Mapping[str, str]) -> str:
    """Each table stands between `<!-- its name -->` and `<!-- end -->`."""
    place = re.compile(r"<!-- (\w+) -->.*?<!-- end -->", re.DOTALL)
    return place.sub(lambda found: f"<!-- {found[1]} -->\n\n{tables[found[1]]}\n<!-- end -->", page)
