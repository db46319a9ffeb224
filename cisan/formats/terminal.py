"""Results as a person reads them on a terminal. Users' text is never taken for markup or control codes."""

import re
from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from cisan.model.document import CAUSE, EFFECT, Document, role

STYLES = {CAUSE: "bold dodger_blue2", EFFECT: "bold dark_orange3"}
OTHER_STYLE, SIGNAL_STYLE = "bold magenta", "underline"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """The same length, so that offsets hold."""
    return CONTROL.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def one_line(text: object) -> str:
    return printable(" ".join(str(text).split()))


def show_document(document: Document, console: Console) -> None:
    if heading := ": ".join(filter(None, (document.place, document.subject))):
        console.rule(Text(one_line(heading)), align="left", style="dim")
    text = Text(printable(document.text.rstrip()))
    for span in document.spans:
        text.stylize(STYLES.get(role(span.label), OTHER_STYLE), span.start, span.end)
    for signal in filter(None, (pair.signal for pair in document.pairs)):
        text.stylize(SIGNAL_STYLE, signal.start, signal.end)
    console.print(text, end="\n\n")

    findings = Table.grid(padding=(0, 2))
    for pair in document.pairs:
        cause, effect = (one_line(pair.cause.text), STYLES[CAUSE]), (one_line(pair.effect.text), STYLES[EFFECT])
        findings.add_row(Text(f"{pair.score:.2f}", "dim"), Text.assemble(cause, " → ", effect))
    for span in document.unpaired_spans:
        styled = one_line(span.text), STYLES.get(role(span.label), OTHER_STYLE)
        findings.add_row(Text(f"{span.score:.2f}", "dim"), Text.assemble(f"{one_line(span.label)}: ", styled))
    console.print(findings if document.spans else Text("Nothing found.", "dim"))
    console.print()


def show_scores(figures: Mapping[str, Any], title: str, console: Console) -> None:
    table = Table("", box=None, title=Text(title, "bold"), title_justify="left")
    for heading in "precision", "recall", "F1":
        table.add_column(heading, justify="right")
    for name in (key.removesuffix("_f1") for key in figures if key.endswith(("span_f1", "pair_f1"))):
        cells = (f"{100 * figures[f'{name}_{measure}']:.1f}" for measure in ("precision", "recall", "f1"))
        table.add_row(Text(one_line(name.replace("_", " "))), *cells)
    console.print(table)
    if "contest_f1" in figures:
        console.print(f" contest F1: {figures['contest_f1']:.3f}")
    if "stranger_rate" in figures:
        console.print(f" texts that got a span for a subject they do not speak of: {figures['stranger_rate']:.1%}")
    for name, spread in figures.get("spread", {}).items():
        console.print(f" {name.replace('_', ' ')} over the folds: {spread['mean']:.3f} ± {spread['deviation']:.3f}")
    if "calibration_error" in figures:
        console.print(f" expected calibration error: {figures['calibration_error']:.3f}")
    if "false_alarm_rate" in figures:
        console.print(f" texts without gold that got a pair: {figures['false_alarm_rate']:.1%}")
    for kind, errors in figures.get("errors", {}).items():
        console.print(Text(f"\n{kind}: {errors['count']}", "bold"))
        for example in errors["examples"]:
            console.print(Text(f"  {one_line(example['context'])}", "dim"))
            for side in "gold", "predicted":
                if example[side]:
                    console.print(Text(f"    {side + ':':<11}{one_line(example[side])}"))


def show_findings(counts: Mapping[str, Mapping[str, Any]], problems: Mapping[str, list[str]], console: Console) -> None:
    for title, lines in [
        *((name, [f"{key}: {value}" for key, value in figures.items()]) for name, figures in counts.items()),
        *((f"{kind}: {len(lines)}", lines) for kind, lines in problems.items()),
    ]:
        console.print(Text(one_line(title), "bold"), soft_wrap=True)
        for line in lines:
            console.print(Text(f"  {one_line(line)}"), soft_wrap=True)
