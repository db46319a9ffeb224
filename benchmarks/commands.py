"""The command line, with its start: time and peak memory as the input grows. python -m benchmarks.commands"""

import os
import subprocess
import sys
from itertools import count, cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import cisan
from cisan.model.document import Document
from cisan.model.sentences import Sentences

from .texts import SENTENCE, passages

# A fresh process, since a child's peak memory starts from its parent's.
WATCHER = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def measure(title: str, *words: object, runs: int = 1) -> None:
    command, times = [sys.executable, "-S", "-c", WATCHER, Path(sys.executable).with_name("cisan"), *words], []
    for _ in range(runs):
        start = perf_counter()
        kibibytes = int(subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout)
        times.append(perf_counter() - start)
    if "--out" in words:  # the exit status is no guide, as a few of these texts are not English
        Path(str(words[-1])).unlink()
    print(f"| {title} | {min(times):.2f} s | {kibibytes / 1024:,.0f} MiB |", flush=True)


def main() -> None:
    texts = passages()
    sentences = [text[start:end].strip() for text in texts for start, end in Sentences(text).ranges if end - start < 90]
    measure("`--help`", "--help", runs=5)
    for model in "small", "base":
        measure(f"`{model}`, one sentence", "extract", "--model", model, "--text", SENTENCE, runs=5)
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        cisan.write(map(Document, texts[::10]), "passages.jsonl")
        for model in "small", "base":
            title = f"`{model}`, {sum(len(text.split()) for text in texts[::10]):,} words of passages"
            measure(title, "extract", "passages.jsonl", "--model", model, "--out", "out.jsonl")
        # Numbered, since a window that repeats is read once.
        for size in 10_000, 100_000:
            numbered = map("{}: {}".format, count(), islice(cycle(sentences), size))
            cisan.write(map(Document, numbered), "texts.jsonl")
            measure(
                f"`small`, {size:,} short texts", "extract", "texts.jsonl", "--model", "small", "--out", "out.jsonl"
            )
        prose = "\n\n".join(map("{}: {}".format, range(30_000), cycle(texts)))
        for size in 500_000, 5_000_000:
            Path("long.txt").write_text(prose[:size], "utf-8")
            title = f"`small`, a document of {size / 1e6:g} MB"
            measure(title, "extract", "long.txt", "--model", "small", "--out", "out.jsonl")


if __name__ == "__main__":
    main()
