"""What a user would build instead: a stock token classifier, its training script, and two ways to run it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from onnxruntime.quantization import quantize_dynamic
from sentencex import get_sentence_boundaries
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    Trainer,
    TrainingArguments,
    pipeline,
)

from cisan.model.decoding import pair_by_position
from cisan.model.document import CAUSE, EFFECT, Document, Span, without_overlaps
from cisan.model.tags import IGNORED, bio_tags
from cisan.runtime.onnx_engine import thread_count

TAGS = bio_tags([CAUSE, EFFECT])
Found = list[tuple[int, int, str, float]]


def train_stock(encoder: str, documents: Sequence[Document], folder: Path, **flags: Any) -> float:
    """As the transformers example does, with every default but `flags`. Gives the samples a second."""
    tokenizer = AutoTokenizer.from_pretrained(encoder)

    def example(document: Document) -> dict[str, Any]:
        encoding = tokenizer(document.text, truncation=True, return_offsets_mapping=True)
        starts, ends = np.array(encoding.pop("offset_mapping")).T
        labels = np.where(ends > 0, 0, IGNORED)
        for span in without_overlaps(document.spans):
            tokens = np.flatnonzero((starts < span.end) & (ends > span.start))
            labels[tokens] = TAGS.index(f"I-{span.label}")
            labels[tokens[:1]] = TAGS.index(f"B-{span.label}")
        return {**encoding, "labels": labels.tolist()}

    trainer = Trainer(
        AutoModelForTokenClassification.from_pretrained(encoder, id2label=dict(enumerate(TAGS))),
        TrainingArguments(str(folder), **flags),
        DataCollatorForTokenClassification(tokenizer),
        list(map(example, documents)),
        processing_class=tokenizer,
    )
    speed = trainer.train().metrics["train_samples_per_second"]
    trainer.save_model()
    return float(speed)


class Tagger:
    """Reads each sentence once, and pairs spans by position."""

    batch_size = 1

    def tag(self, sentences: list[str]) -> Sequence[Found]:
        raise NotImplementedError

    def stream(self, texts: Sequence[str]) -> Iterator[Document]:
        cuts = [[each for each in get_sentence_boundaries("en", text) if each["text"].strip()] for text in texts]
        tagged = iter(self.tag([sentence["text"] for cut in cuts for sentence in cut]))
        for text, cut in zip(texts, cuts, strict=True):
            starts = [sentence["start_index"] for sentence in cut]
            spans = [Span.of(text, at + start, at + end, *rest) for at in starts for start, end, *rest in next(tagged)]  # type: ignore[arg-type]
            yield Document(text, tuple(spans)).with_pairs(pair_by_position(spans, starts))


class StockPipeline(Tagger):
    def __init__(self, folder: str | Path) -> None:
        self.pipeline = pipeline("token-classification", str(folder), aggregation_strategy="simple", stride=32)

    def tag(self, sentences: list[str]) -> Sequence[Found]:
        return [
            [(span["start"], span["end"], span["entity_group"], float(span["score"])) for span in spans]
            for spans in self.pipeline(sentences, batch_size=self.batch_size)
        ]


class Int8Tagger(Tagger):
    """Dynamic int8 in ONNX Runtime, with batches sorted by length."""

    def __init__(self, folder: Path) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        if not (graph := folder / "int8.onnx").exists():
            inputs = self.tokenizer(["Rain fell.", "The mine was shut."], padding=True, return_tensors="pt")
            names = ["input_ids", "attention_mask"]
            torch.onnx.export(
                AutoModelForTokenClassification.from_pretrained(folder),
                tuple(inputs[name] for name in names),
                folder / "float.onnx",
                input_names=names,
                dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
                dynamo=False,
            )
            quantize_dynamic(folder / "float.onnx", graph)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = thread_count()
        self.session = onnxruntime.InferenceSession(graph, options)

    def tag(self, sentences: list[str]) -> Sequence[Found]:
        encodings = self.tokenizer(sentences, truncation=True).encodings
        order = sorted(range(len(encodings)), key=lambda index: len(encodings[index]))
        found = {}
        for at in range(0, len(order), self.batch_size):
            batch = order[at : at + self.batch_size]
            inputs = self.tokenizer.pad({"input_ids": [encodings[index].ids for index in batch]}, return_tensors="np")
            for index, tags in zip(batch, self.session.run(None, dict(inputs))[0].argmax(-1), strict=True):
                found[index] = list(_runs(tags.tolist()[1:], encodings[index].offsets[1:-1]))
        return [found[index] for index in range(len(sentences))]


def _runs(tags: Sequence[int], offsets: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int, str, float]]:
    for label, run in groupby(zip(tags, offsets, strict=False), key=lambda token: TAGS[token[0]][2:]):
        if label:
            edges = [edge for _, token in run for edge in token]
            yield edges[0], edges[-1], label, 1.0
