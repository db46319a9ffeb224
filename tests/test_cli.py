import io
import json
import sys

import pytest

from cisan.cli import main
from tests.tiny import write_lines

SENTENCE = "The storm caused the leak."


def records(capfd):
    return list(map(json.loads, capfd.readouterr().out.splitlines()))


def test_piped_output_is_one_record_for_each_input(pair_model, tmp_path, capfd):
    (tmp_path / "a.txt").write_text(SENTENCE)
    write_lines(tmp_path / "b.jsonl", {"id": 7, "text": "", "site": "A"}, {"text": SENTENCE})
    capfd.readouterr()
    assert main(["extract", str(tmp_path), "--model", str(pair_model)]) == 0
    text, empty, last = records(capfd)
    assert (text["id"], text["pairs"]) == (str(tmp_path / "a.txt"), last["pairs"])
    assert (empty["id"], empty["pairs"], empty["metadata"]) == (7, [], {"site": "A"})
    assert last["source"] == {"file": str(tmp_path / "b.jsonl"), "line": 2}
    assert last["pairs"][0]["effect"] == {"start": 17, "end": 25, "text": "the leak"}


@pytest.mark.parametrize("content", [SENTENCE, json.dumps({"text": SENTENCE})])
def test_standard_input(pair_model, content, capfd, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert main(["extract", "--model", str(pair_model)]) == 0
    assert [(record["text"], len(record["pairs"])) for record in records(capfd)] == [(SENTENCE, 1)]


def test_named_columns_and_an_output_file(pair_model, tmp_path):
    source, out = write_lines(tmp_path / "a.jsonl", {"key": "007", "body": SENTENCE}), tmp_path / "new/out.jsonl"
    flags = ["--text-column", "body", "--id-column", "key", "--out", out, "--model", pair_model]
    assert main(list(map(str, ["extract", source, *flags]))) == 0
    record = json.loads(out.read_text())
    assert (record["id"], record["text"], len(record["pairs"])) == ("007", SENTENCE, 1)


def test_a_terminal_gets_highlights_and_the_users_text_stays_text(pair_model, capfd, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm-256color")
    assert main(["extract", "--model", str(pair_model), "--text", f"[red]\x1b[2J\n\n{SENTENCE}"]) == 0
    shown = capfd.readouterr().out
    assert "[red]" in shown and "\x1b[2J" not in shown
    assert "mThe storm\x1b[0m → " in shown


def test_evaluate(tag_model, train_file, capfd):
    capfd.readouterr()
    assert main(["evaluate", str(train_file), "--model", str(tag_model), "--json"]) == 0
    figures = json.loads(capfd.readouterr().out)
    assert figures["texts"] == 400 and 0.3 < figures["exact_pair_f1"] < 0.9
    assert main(["evaluate", str(train_file), "--model", str(tag_model)]) == 0
    shown, missed = capfd.readouterr().out, figures["errors"]["missed"]
    assert f"{100 * figures['exact_pair_f1']:.1f}" in shown
    assert f"missed: {missed['count']}" in shown and missed["examples"][0]["gold"] in shown


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("extract empty.txt", "empty.txt: there is no text"),
        ("extract absent.txt", "absent.txt: there is no such file"),
        ("extract binary.txt", "binary.txt: this is not text"),
        ("extract fine.jsonl --out fine.jsonl", "is an input"),
        ("extract fine.jsonl --text rain", "either"),
        ("extract --text rain --model ./absent", "./absent: there is no such model"),
        ("extract --text rain --model .", "config.json is missing"),
        ("extract --txet rain", "see cisan --help"),
        ("extract fine.jsonl --out out.doc", "end its name in .jsonl"),
        ("convert . --out fine.jsonl", "is an input"),
        ("convert fine.jsonl --to brat --out .", "is taken"),
        ("convert fine.jsonl --out a.csv --label-map cause", "Reason=cause"),
        ("report fine.jsonl --out fine.jsonl", "is an input"),
        ("evaluate fine.jsonl", "no text has labels"),
        ("train --train_file empty.txt --output_dir out", "empty.txt: there is no text"),
        ("train --train_file outside.jsonl --output_dir out", "outside.jsonl: line 1: the span 0-9"),
        ("train --train_file fine.jsonl --output_dir out", "no text has labels"),
        ("train --train_file fine.jsonl --output_dir out --preset big", "no preset 'big'; choose one of pairs"),
        ("train --train_file fine.jsonl --output_dir out --epoch 3", "unrecognized arguments: --epoch"),
        ("train --train_file fine.jsonl", "--output_dir"),
        ("train --train_file predictions.jsonl --output_dir .", "would replace its input"),
        ("train --output_dir out", "there is no data"),
        ("train --train_file {data} --output_dir out --model_name_or_path ./absent", "no such model"),
        ("ngrams --train_file {data} --output fine.jsonl", ".safetensors"),
        ("export --out .", "is taken"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(command, complaint, refusal, train_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.txt").write_text("\n")
    (tmp_path / "binary.txt").write_bytes(bytes(range(256)))
    write_lines(tmp_path / "fine.jsonl", {"text": "rain"})
    write_lines(tmp_path / "outside.jsonl", {"text": "rain", "spans": [{"start": 0, "end": 9, "label": "cause"}]})
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert complaint in refusal(*command.format(data=train_file).split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
