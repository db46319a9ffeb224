"""Makes a checkpoint's ONNX engine: in int8 where that agrees with torch on sample sentences, and else in float."""

import json
import logging
import shutil
import warnings
from collections import Counter
from collections.abc import Sequence
from inspect import signature
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cisan.auto import CisanConfig
from cisan.model.decoding import Scores
from cisan.model.document import Document
from cisan.model.errors import gist
from cisan.model.extractor import Extractor
from cisan.model.torch_engine import pad_windows
from cisan.model.words import SPECIAL

from .checkpoints import load_model, torch_extractor
from .onnx_engine import ENGINE_FILE, GRAPH_FILE, INPUTS, OUTPUTS, NoEngine, OnnxEngine
from .operators import fuse_attention, quantise

SAMPLES = Path(__file__).with_name("samples.tsv")
FEWEST_SAMPLES = 6
OWN_SETTINGS = set(signature(CisanConfig.__init__).parameters) - {"encoder_config"}
# The least share of score that both engines give to the same findings, and the most relative error in tag scores.
LEAST_AGREEMENT, MOST_ERROR = 0.85, 0.1

logger = logging.getLogger("cisan")


class _Graph(nn.Module):
    """The network up to where NumPy takes over."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> tuple[Tensor, ...]:
        words, states, features = self.model.cisan.read(input_ids, attention_mask, None)
        pairs = self.model.pair_table(torch.cat([states, features], dim=-1), words)
        return self.model.tag_head(features), words.first_token, words.last_token, words.lengths, pairs


def compile_engine(checkpoint: Path, folder: Path, source: str) -> None:
    """Fill `folder` with all that the engine needs. `source` is the checkpoint's digest."""
    reference: Any = torch_extractor(str(checkpoint), "cpu")
    model, windows = reference.engine.model, _sample_windows(reference)
    expected, emissions = reference.engine(windows), _emissions(model, windows)
    folder.mkdir(parents=True)
    shutil.copyfile(checkpoint / "tokenizer.json", folder / "tokenizer.json")
    settings = {key: value for key, value in model.config.to_dict().items() if key in OWN_SETTINGS}
    settings["pad_id"] = model.config.encoder_config.pad_token_id or 0
    settings |= {"tags": model.config.tags, "transitions": [part.tolist() for part in model.tag_head.transitions()]}

    for precision in "int8", "float32":
        (folder / ENGINE_FILE).write_text(json.dumps(settings | {"source": source, "precision": precision}, indent=2))
        try:
            _export(model, windows, folder / GRAPH_FILE, precision)
            engine = OnnxEngine(folder)
            found = np.concatenate([engine.run([window])[0][0] for window in windows])
        except Exception as failure:  # the exporter and ONNX Runtime each lack operators that some encoders use
            raise NoEngine(f"{checkpoint}: this model has no ONNX form ({gist(failure)})") from failure
        error = np.linalg.norm(found - emissions) / np.linalg.norm(emissions - emissions.mean(0))
        agreement = _agreement(engine(windows), expected, engine.needs_tags)
        logger.debug(f"{precision}: agreement {agreement:.3f}, error {error:.3f}")
        if error <= MOST_ERROR and agreement >= LEAST_AGREEMENT:
            return
        logger.warning(f"{checkpoint}: in {precision}, ONNX Runtime strays too far from torch, so that is not used")
        model = load_model(str(checkpoint)).eval()
    raise NoEngine(f"{checkpoint}: this model has no faithful ONNX form")


def read_samples() -> list[Document]:
    rows = (line.split("\t") for line in SAMPLES.read_text("utf-8").splitlines())
    return [Document(text, subject=subject) for subject, text in rows]


def _sample_windows(extractor: Extractor) -> list[tuple[int, ...]]:
    """Those that the model can read or, if it reads too few of their languages, all."""
    documents = read_samples()
    extractor.checks_language = sum(not extractor.cut(document)[1] for document in documents) >= FEWEST_SAMPLES
    return [window.ids for document in documents for window in extractor.cut(document)[0]]


@torch.no_grad()
def _emissions(model: Any, windows: Sequence[tuple[int, ...]]) -> np.ndarray:
    return np.concatenate([_Graph(model)(torch.tensor([window]))[0][0].numpy() for window in windows])


def _calibration(model: Any, windows: Sequence[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """Two samples in three, so that the check has unseen ones, and random tokens to stand for all other scripts."""
    random, kinds = Random(0), model.cisan.token_kinds.tolist()
    tokens, frame = [token for token, kind in enumerate(kinds) if kind != SPECIAL], max(windows, key=len)
    room = model.config.window_length - len(frame)
    noise = [(*frame[:-1], *random.choices(tokens, k=min(room, 60)), frame[-1]) for _ in range(4)]
    return [window for at, window in enumerate(windows) if at % 3] + noise


def _export(model: Any, windows: Sequence[tuple[int, ...]], path: Path, precision: str) -> None:
    if precision == "int8":
        quantise(model, lambda: _emissions(model, _calibration(model, windows)))
    fuse_attention(model.cisan.encoder)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():  # tracing warns of every shape that it sees
        # The tracer, since torch.export refuses sizes that depend on the data, as the number of words does.
        torch.onnx.export(
            _Graph(model).eval(),
            tuple(pad_windows([max(windows, key=len), min(windows, key=len)], pad_id=0).values()),
            path,
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in INPUTS},
            opset_version=20,
            dynamo=False,
        )


def _agreement(found: Sequence[Scores], expected: Sequence[Scores], with_spans: bool) -> float:
    def weights(results: Sequence[Scores]) -> Counter[Any]:
        table: dict[Any, Any] = {}
        for at, scores in enumerate(results):
            table |= {(at, *row[:4]): 1 / (1 + np.exp(-row[6])) for row in scores.pairs.tolist() if row[0] >= 0}
            table |= {(at, *row[:3]): row[3] for row in scores.spans.tolist() if row[0] >= 0 and with_spans}
        return Counter(table)

    mine, theirs = weights(found), weights(expected)
    return (2 * (mine & theirs).total() + 1) / (mine.total() + theirs.total() + 1)
