"""Scores windows with ONNX Runtime. It imports neither torch nor transformers."""

import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, repeat
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from cisan.model.decoding import Scores
from cisan.model.document import CAUSE, EFFECT, role
from cisan.model.errors import CisanError, check_format
from cisan.model.extractor import Extractor
from cisan.model.lattice import Lattice
from cisan.model.tagging import find_spans, span_table
from cisan.model.tags import tag_scheme
from cisan.model.windows import batches_by_length, padded

ENGINE_FILE, GRAPH_FILE = "engine.json", "model.onnx"
INPUTS = ["input_ids", "attention_mask"]
OUTPUTS = ["emissions", "first_token", "last_token", "lengths", "pairs"]
BATCH_TOKENS = 128  # int8 products are at full speed from here, and more would only add padding
NO_SPANS = np.zeros((0, 4))


class NoEngine(CisanError):
    """The model is sound, but only torch can run it."""


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(asked) or cores if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit() else cores


class OnnxEngine:
    """Batches run side by side, one on each core, which scales better than threads that share each product."""

    def __init__(self, folder: Path) -> None:
        self.config: Any = SimpleNamespace(**json.loads((folder / ENGINE_FILE).read_text("utf-8")))
        check_format(self.config.format_version)
        self.config.tags = tuple(self.config.tags)
        self.scheme = tag_scheme(self.config.tags)
        labels = set(map(role, self.scheme.labels))
        self.needs_tags = not (self.config.pair_size and labels == {"", CAUSE, EFFECT})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = False  # it would keep a plan for each shape
        self.session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, ["CPUExecutionProvider"])

    def run(self, windows: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
        return self.session.run(OUTPUTS, padded(windows, self.config.pad_id))

    def __call__(self, windows: Sequence[tuple[int, ...]]) -> list[Scores]:
        # The longest first, so that threads end together.
        batches = list(batches_by_length(windows, BATCH_TOKENS))[::-1]
        inputs = [[windows[index] for index in batch] for batch in batches]
        with ThreadPoolExecutor(thread_count()) as pool:
            outputs = (pool.map if len(inputs) > 1 else map)(self.run, inputs)
            scores = dict(zip(chain(*batches), chain.from_iterable(map(self._scores, outputs)), strict=True))
        return [scores[index] for index in range(len(windows))]

    def _scores(self, output: Sequence[np.ndarray]) -> Iterator[Scores]:
        emissions, first, last, lengths, pairs = output
        if not self.needs_tags:
            return map(Scores, repeat(NO_SPANS), pairs)
        start, step, end = map(np.array, self.config.transitions)
        lattice = Lattice(emissions, lengths, (start, step, end), self.scheme)
        return map(Scores, span_table(find_spans(lattice, self.config.decoding), first, last), pairs)


def onnx_extractor(folder: Path) -> Extractor:
    engine = OnnxEngine(folder)
    return Extractor(engine.config, Tokenizer.from_file(str(folder / "tokenizer.json")), engine)
