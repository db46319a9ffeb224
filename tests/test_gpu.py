"""What users get by default on a machine with a GPU."""

import json
from dataclasses import replace
from random import Random

import pytest
import torch
from transformers import pipeline

import cisan
from cisan.cli import main
from cisan.training.presets import PRESETS
from tests import tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")

TEXTS = [each.text for each in tiny.documents(50, seed=9, templates=tiny.PLAIN)]
ASKS_FOR_A_SUBJECT = {"reasons", "bert-crf", "mrc"}


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


def train(encoder, data, folder, *more):
    flags = tiny.training_flags(encoder, data, folder, "--num_train_epochs", 20, *more)
    del flags[flags.index("--bf16") : flags.index("--bf16") + 2], flags[flags.index("--use_cpu")]
    before = allocations()
    assert main(flags) == 0
    assert allocations() > before + 10_000


def span_f1(folder, split="eval"):
    return json.loads((folder / f"{split}_results.json").read_text())["exact_span_f1"]


def spans(extractor, documents):
    return [[(span.start, span.end, span.label) for span in each.spans] for each in extractor.stream(documents)]


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_learns_and_reads_alike_on_a_cpu(encoders, plain_file, tmp_path, preset):
    documents = list(cisan.read(plain_file))
    if preset in ASKS_FOR_A_SUBJECT:
        documents = [replace(each, pairs=(), subject=each.text.split()[1]) for each in documents]
    cisan.write(documents, data := tmp_path / "data.jsonl")
    train(encoders["bert"], data, out := tmp_path / "out", "--preset", preset)
    assert span_f1(out) > 0.8
    assert spans(cisan.load(out), documents[:50]) == spans(cisan.load(out, "cpu", "torch"), documents[:50])


@pytest.mark.parametrize("family", tiny.FAMILIES)
@pytest.mark.parametrize("flags", ["--fp16", "--bf16 false", "--lora_rank 2", "--in_context"])
def test_each_family_learns_with_other_settings(encoders, plain_file, tmp_path, family, flags):
    train(encoders[family], plain_file, tmp_path, *flags.split())
    assert span_f1(tmp_path) > 0.8


def test_folds_vote(encoders, plain_file, tmp_path):
    train(encoders["bert"], plain_file, tmp_path, "--folds", 2)
    assert tiny.said(cisan.load(tmp_path)("The storm caused the leak.")) == [("The storm", "the leak")]


def test_a_student_learns_from_a_teacher(encoders, pair_model, tmp_path):
    texts = tiny.write_lines(
        tmp_path / "a.jsonl", *({"text": each.text} for each in tiny.documents(400, 7, tiny.PLAIN))
    )
    train(encoders["bert"], "", tmp_path / "out", "--teacher", pair_model, "--unlabelled_file", texts)
    assert tiny.said(cisan.load(tmp_path / "out")("The storm caused the leak.")) == [("The storm", "the leak")]


@pytest.mark.parametrize("model", ["pair_model", "tag_model"])
def test_extraction_takes_the_gpu_and_finds_what_the_cpu_does(request, model):
    folder = request.getfixturevalue(model)
    on_gpu, on_cpu, before = cisan.load(folder), cisan.load(folder, "cpu", "torch"), allocations()
    found = list(map(tiny.said, on_gpu.stream(TEXTS)))
    assert allocations() > before and any(found)
    assert found == list(map(tiny.said, on_cpu.stream(TEXTS)))
    for document in on_gpu.stream(tiny.odd_text(Random(seed), words=600) for seed in range(20)):
        assert all(document.text[span.start : span.end] == span.text for span in document.spans)


def test_the_stock_twin_runs_in_a_pipeline(tag_model, plain_file, tmp_path):
    flags = ["--model", tag_model, "--format", "stock", "--data", plain_file, "--out", tmp_path / "twin"]
    assert main(["export", *map(str, flags)]) == 0
    tagger = pipeline("ner", str(tmp_path / "twin"), aggregation_strategy="simple", device=0)
    assert [span["entity_group"] for span in tagger("The storm caused the flood.")] == ["cause", "effect"]
