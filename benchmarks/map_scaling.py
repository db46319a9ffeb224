"""Times building a map and opening it in Chromium, then again with ten times as many distinct pairs.

python benchmarks/map_scaling.py causes.jsonl
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from cisan.model.document import Document, Pair, Span
from cisan.report.writing import write_report

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


def reworded(document: Document, word: str) -> Document:
    """A copy with a word put in front of every span, so that its phrases are new ones."""
    starts = sorted({span.start for span in document.spans})
    text = f"{word} ".join(document.text[a:b] for a, b in zip([0, *starts], [*starts, None], strict=True))

    def moved(span: Span) -> Span:
        start, end = (at + (len(word) + 1) * sum(s < at for s in starts) for at in (span.start, span.end))
        return Span.of(text, start, end, span.label, span.score)

    pairs = (Pair(moved(p.cause), moved(p.effect), p.signal and moved(p.signal), p.score) for p in document.pairs)
    spans = tuple(map(moved, document.spans))
    return Document(text, spans, tuple(pairs), document.id, document.subject, source=document.source)


def tenfold(documents: Sequence[Document]) -> Iterator[Document]:
    yield from documents
    for word in "alpha", "bravo", "delta", "echo", "golf", "hotel", "lima", "oscar", "tango":
        yield from (reworded(document, word) for document in documents)


def measure(documents: Sequence[Document], browser: Browser, path: Path) -> tuple[float, float]:
    page = browser.new_page()
    began = time.perf_counter()
    write_report(documents, path)
    built = time.perf_counter()
    page.goto(path.as_uri())
    page.locator(".ranking").first.wait_for()
    building, opening = built - began, time.perf_counter() - built
    print(
        f"{sum(len(document.pairs) for document in documents):,} pairs: built in {building:.1f} s, "
        f"{path.stat().st_size / 1e6:.1f} MB, opened in {opening:.2f} s ({page.locator('#shown').text_content()})"
    )
    page.close()
    return building, opening


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="JSON Lines from `cisan extract`")
    with parser.parse_args().results.open("rb") as lines:
        documents = [Document.from_record(json.loads(line)) for line in lines]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "map.html")
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0, args=QUIET
        )
        # One-off imports would count against the small run only, and flatter the ratio.
        write_report([next(document for document in documents if document.pairs)], path)
        small, large = (measure(each, browser, path) for each in (documents, list(tenfold(documents))))
    print(f"ten times the pairs: {large[0] / small[0]:.1f} times as long to build, {large[1] / small[1]:.1f} to open")


if __name__ == "__main__":
    main()
