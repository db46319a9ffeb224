import json
import os
import re
import socket
import subprocess
import sys
from random import Random

import datasets
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoTokenizer, HfArgumentParser, Trainer, TrainingArguments

import cisan
from cisan import CisanConfig, Document
from cisan.cli import main
from cisan.formats.markup import from_markup
from cisan.model.tags import bio_tags
from cisan.training.arguments import RecipeArguments
from cisan.training.data import DataArguments, load_splits
from cisan.training.encoders import default_encoder
from cisan.training.features import featurise
from tests import tiny
from tests.tiny import said, training_flags


def results(folder, split="eval"):
    return json.loads((folder / f"{split}_results.json").read_text())


def weights(folder):
    return load_file(folder / "model.safetensors")


def config(folder):
    return CisanConfig.from_pretrained(folder)


def test_data_with_links_gets_the_pair_head(pair_model):
    assert results(pair_model)["exact_pair_f1"] > 0.95
    assert config(pair_model).pair_size and config(pair_model).reach == 2
    assert config(pair_model).calibration != [1, 0] and config(pair_model).threshold > 0


def test_the_papers_model_learns(tag_model):
    assert results(tag_model)["exact_span_f1"] > 0.95


@pytest.mark.parametrize("kind", ["conll", "parquet"])
def test_tags_with_other_labels(encoders, tmp_path, kind):
    random, names = Random(0), bio_tags(["Hazard"])
    rows = [["we", "had", "a", *random.sample(tiny.NOUNS, 2), "near", random.choice(tiny.NOUNS)] for _ in range(200)]
    tags, path = [0, 0, 0, 1, 2, 0, 0], tmp_path / f"data.{kind}"
    if kind == "conll":
        lines = ("".join(f"{word}\t{names[tag]}\n" for word, tag in zip(row, tags, strict=True)) for row in rows)
        path.write_text("\n".join(lines))
    else:
        table = datasets.Dataset.from_dict({"tokens": rows, "ner_tags": [tags] * len(rows)})
        table.cast_column("ner_tags", datasets.List(datasets.ClassLabel(names=names))).to_parquet(path)
    assert main(training_flags(encoders["xlm-roberta"], path, tmp_path / "out", "--test_file", path)) == 0
    assert results(tmp_path / "out", "predict")["Hazard_exact_span_f1"] > 0.9
    assert len(list(cisan.read(tmp_path / "out/predictions.jsonl"))) == 200


def test_any_dataset_by_name(tmp_path):
    table = datasets.Dataset.from_dict({"words": [["rain", "fell"], ["so", "what"]], "bio": [[1, 0], [0, 0]]})
    table = table.cast_column("bio", datasets.List(datasets.ClassLabel(names=bio_tags(["cause"]))))
    for split in "train", "validation":
        table.to_parquet(tmp_path / f"{split}.parquet")
    splits = load_splits(DataArguments(str(tmp_path), text_column_name="words", label_column_name="bio"))
    assert [[span.text for span in document.spans] for document in splits.validation] == [["rain"], []]


def test_an_interrupted_run_resumes_and_ends_as_an_unbroken_one(encoders, train_file, tmp_path, monkeypatch, capfd):
    def run(name, *more):
        flags = ["--max_train_samples", 64, "--num_train_epochs", 3, "--load_best_model_at_end", "false", *more]
        flags += ["--per_device_train_batch_size", 16]
        return main(training_flags(encoders["modernbert"], train_file, tmp_path / name, *flags))

    def interrupted(trainer, *arguments, step=Trainer.training_step):
        if trainer.state.global_step == 6:
            raise KeyboardInterrupt
        return step(trainer, *arguments)

    assert run("whole") == 0
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "training_step", interrupted)
        assert run("broken") == 130
    (tmp_path / "broken/checkpoint-8").mkdir()  # as a kill during a save leaves it
    assert run("broken", "--seed", 1) == 1
    assert "other data or settings" in capfd.readouterr().err
    assert run("broken") == 0
    assert re.search(r"resuming from .*checkpoint-4", capfd.readouterr().err)
    torch.testing.assert_close(weights(tmp_path / "broken"), weights(tmp_path / "whole"))


def test_the_best_epoch_is_kept(encoders, plain_file, tmp_path):
    flags = ["--metric_for_best_model", "loss", "--greater_is_better", "true", "--max_train_samples", 32]
    flags += ["--per_device_train_batch_size", 16, "--load_best_model_at_end"]
    assert main(training_flags(encoders["bert"], plain_file, tmp_path, *flags)) == 0
    torch.testing.assert_close(weights(tmp_path), weights(tmp_path / "checkpoint-2"))


def test_every_stock_switch_needs_no_value():
    def switches(arguments):
        return {action.dest for action in HfArgumentParser(arguments)._actions if action.const is True}

    assert {"bf16", "load_best_model_at_end"} <= switches(TrainingArguments) <= switches(RecipeArguments)


def test_a_finished_model_is_replaced_only_when_asked(encoders, plain_file, tmp_path, refusal):
    flags = training_flags(encoders["bert"], plain_file, tmp_path, "--max_steps", 1)
    assert main(flags) == 0
    assert "--overwrite_output_dir" in refusal(*flags, "--preset", "linear")
    assert config(tmp_path).use_crf
    assert main([*flags, "--preset", "linear", "--overwrite_output_dir"]) == 0
    assert not config(tmp_path).use_crf


def test_lora_is_merged_into_an_ordinary_checkpoint(encoders, plain_file, tmp_path):
    assert main(training_flags(encoders["bert"], plain_file, tmp_path, "--lora_rank", 2)) == 0
    assert results(tmp_path)["exact_pair_f1"] > 0.8
    key = "encoder.layer.0.attention.self.query.weight"
    change = weights(tmp_path)[f"cisan.encoder.{key}"] - load_file(f"{encoders['bert']}/model.safetensors")[key]
    assert torch.linalg.matrix_rank(change, atol=1e-5) == 2


@pytest.mark.parametrize("preset", ["pairs", "cisan"])
def test_fine_tuning_starts_from_the_trained_heads(pair_model, plain_file, tmp_path, preset):
    data = tmp_path / "shouted.jsonl"
    data.write_text(re.sub(r'"label": "(\w+)"', lambda match: f'"label": "{match[1].upper()}"', plain_file.read_text()))
    flags = ["--max_steps", 1, "--preset", preset, "--learning_rate", 1e-6, "--head_learning_rate", 1e-6]
    assert main(training_flags(pair_model, data, tmp_path / "out", *flags)) == 0
    document = cisan.load(tmp_path / "out")("The storm caused the leak.")
    assert said(document) == [("The storm", "the leak")]
    assert [span.label for span in document.spans] == ["CAUSE", "EFFECT"]


def test_evaluation_alone_from_a_json_file_of_flags(tag_model, plain_file, tmp_path):
    flags = {"model_name_or_path": tag_model, "validation_file": plain_file, "output_dir": tmp_path / "out"}
    (tmp_path / "flags.json").write_text(json.dumps(flags | {"do_eval": True}, default=str))
    assert main(["train", str(tmp_path / "flags.json")]) == 0
    assert results(tmp_path / "out")["exact_span_f1"] > 0.95
    assert not (tmp_path / "out/config.json").exists()


def test_long_texts_are_windowed_and_unreachable_gold_is_counted(encoders):
    tokenizer = AutoTokenizer.from_pretrained(encoders["bert"]).backend_tokenizer
    far = from_markup("The fire was seen. " * 300 + "<c>The storm</c> caused <e>the leak</e>.")
    beyond = ["<c>The sto</c>rm caused <e>the leak</e>.", "<c>The storm</c>.\n\n<e>The leak</e>."]
    features = featurise([far, *map(from_markup, beyond)], tokenizer, CisanConfig(pair_size=8))
    assert (features.gold, len(features.unreachable)) == (3, 2)
    assert [index for index, example in enumerate(features.examples[:301]) if example["pair_positions"]] == [300]


@pytest.mark.parametrize(
    ("text", "encoder"),
    [
        ("The river rose and the town was flooded.", "roberta-base"),
        ("暴雨导致矿井被淹，产量因此下降。", "bert-base-chinese"),
        ("Der Sturm verursachte einen Stromausfall.", "xlm-roberta-base"),
    ],
)
def test_the_default_encoder_follows_the_language(text, encoder):
    assert default_encoder([Document(text)]).endswith(f"/{encoder}")


def test_an_encoder_that_cannot_read_the_data_is_refused(encoders, tmp_path, refusal):
    cisan.write([from_markup(f"<c>暴雨</c>导致<e>{n}个矿井被淹</e>。") for n in range(9)], tmp_path / "zh.jsonl")
    assert "bert-base-chinese" in refusal(*training_flags(encoders["bert"], tmp_path / "zh.jsonl", tmp_path / "out"))


def test_a_real_encoder_learns_a_real_corpus(corpora, tmp_path):
    flags = ["--dataset_name", "semeval2010", "--model_name_or_path", "sentence-transformers/all-MiniLM-L6-v2"]
    assert main(["train", *flags, "--output_dir", str(tmp_path), "--num_train_epochs", "2", "--do_train"]) == 0
    assert results(tmp_path)["exact_span_f1"] > 0.55


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def test_training_in_bf16(encoders, plain_file, tmp_path, device):
    flags = ["--bf16", "true", "--use_cpu", device == "cpu"]
    assert main(training_flags(encoders["bert"], plain_file, tmp_path, *flags)) == 0
    assert said(cisan.load(tmp_path, device)("The storm caused the leak.")) == [("The storm", "the leak")]
    assert {weight.dtype for weight in weights(tmp_path).values()} == {torch.float32, torch.uint8}


def test_a_student_learns_from_a_teacher_alone(encoders, pair_model, tmp_path, refusal):
    (texts := tmp_path / "texts").mkdir()
    tiny.write_lines(texts / "a.jsonl", *({"text": each.text} for each in tiny.documents(400, 7, tiny.PLAIN)))
    flags = tiny.training_flags(encoders["bert"], "", tmp_path / "out", "--teacher", pair_model)
    assert "go together" in refusal(*flags)
    assert main([*flags, "--unlabelled_file", str(texts), "--preset", "plain-pairs", "--num_train_epochs", "6"]) == 0
    student = cisan.load(tmp_path / "out", engine="torch")
    assert tiny.said(student("The storm caused the leak.")) == [("The storm", "the leak")]


def test_two_processes_train_one_model_with_centroids_made_once(encoders, plain_file, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # Without MPI, --multi_gpu is accelerate's only way to start several processes, on a CPU too.
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port {port} run_ner.py"
    flags = tiny.training_flags(encoders["bert"], plain_file, tmp_path, "--per_device_train_batch_size", 8)[1:]
    flags += ["--num_clusters", "120", "--ngram_size", "3"]  # each process must size the filters alike
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    run = subprocess.run([sys.executable, *launch.split(), *flags], capture_output=True, text=True, env=environment)
    assert run.returncode == 0, run.stderr[-3000:]
    assert (run.stderr.count("training on"), run.stderr.count("clustering")) == (2, 1)
    assert json.loads((tmp_path / "eval_results.json").read_text())["exact_pair_f1"] > 0.9
