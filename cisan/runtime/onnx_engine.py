"""Scores windows with ONNX Runtime. It imports neither torch nor transformers."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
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
from cisan.model.windows import batches_by_length

ENGINE_FILE, GRAPH_FILE = "engine.json", "model.onnx"
OUTPUTS = ["emissions", "first_token", "last_token", "lengths", "pairs"]
NO_SPANS = np.zeros((0, 4))


class NoEngine(CisanError):
    """The model is sound, but only torch can run it."""


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(asked) or cores if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit() else cores


class OnnxEngine:
    """Each window runs alone: nothing is padded, and int8 takes its ranges from no other text."""

    def __init__(self, folder: Path) -> None:
        self.config: Any = SimpleNamespace(**json.loads((folder / ENGINE_FILE).read_text("utf-8")))
        check_format(self.config.format_version)
        self.config.tags = tuple(self.config.tags)
        self.scheme = tag_scheme(self.config.tags)
        labels = set(map(role, self.scheme.labels))
        self.needs_tags = not (self.config.pair_size and labels == {"", CAUSE, EFFECT})
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        options.enable_mem_pattern = False  # it would keep a plan for each length of window
        self.session = onnxruntime.InferenceSession(folder / GRAPH_FILE, options, ["CPUExecutionProvider"])

    def run(self, window: tuple[int, ...]) -> list[np.ndarray]:
        return self.session.run(OUTPUTS, {"input_ids": np.array([window], dtype=np.int64)})

    def __call__(self, windows: Sequence[tuple[int, ...]]) -> list[Scores]:
        if len(windows) < 2:
            outputs = list(map(self.run, windows))
        else:
            with ThreadPoolExecutor(thread_count()) as pool:
                outputs = list(pool.map(self.run, windows))
        spans: dict[int, np.ndarray] = {}
        for batch in batches_by_length(windows) if self.needs_tags else ():
            spans.update(zip(batch, self._spans([outputs[index] for index in batch]), strict=True))
        return [Scores(spans.get(index, NO_SPANS), output[-1][0]) for index, output in enumerate(outputs)]

    def _spans(self, outputs: Sequence[list[np.ndarray]]) -> np.ndarray:
        emissions, first, last = (_padded([output[at][0] for output in outputs]) for at in range(3))
        lengths = np.concatenate([output[3] for output in outputs])
        start, step, end = map(np.array, self.config.transitions)
        lattice = Lattice(emissions, lengths, (start, step, end), self.scheme)
        return span_table(find_spans(lattice, self.config.decoding), first, last)


def _padded(rows: Sequence[np.ndarray]) -> np.ndarray:
    batch = np.zeros((len(rows), max(map(len, rows)), *rows[0].shape[1:]), rows[0].dtype)
    for index, row in enumerate(rows):
        batch[index, : len(row)] = row
    return batch


def onnx_extractor(folder: Path) -> Extractor:
    engine = OnnxEngine(folder)
    return Extractor(engine.config, Tokenizer.from_file(str(folder / "tokenizer.json")), engine)
