import json
import shutil

import pytest

import cisan
from cisan.cli import main
from cisan.model import extractor
from cisan.runtime.journal import journal_of
from cisan.runtime.onnx_engine import OnnxEngine
from tests import tiny


class Run:
    """`cisan extract` over about ten batches, which can be stopped after some of them."""

    def __init__(self, folder, model, monkeypatch):
        self.source, self.out, self.model = folder / "in.jsonl", folder / "out/causes.jsonl", model
        self.journal = self.out.with_name(".causes.jsonl.journal")
        cisan.write(tiny.documents(100, seed=4), self.source)
        monkeypatch.setattr(extractor, "READ_AHEAD", 400)
        cisan.load(model, "cpu")  # compiling the engine runs it too
        score = OnnxEngine.__call__

        def counted(engine, windows):
            if self.batches == self.stop_after:
                raise KeyboardInterrupt
            self.batches += 1
            return score(engine, windows)

        monkeypatch.setattr(OnnxEngine, "__call__", counted)

    def __call__(self, *more, stop_after=None):
        self.batches, self.stop_after = 0, stop_after
        flags = ["--out", self.out, "--model", self.model, "--device", "cpu", *more]
        return main(list(map(str, ["extract", self.source, *flags])))


@pytest.fixture
def run(tmp_path, pair_model, monkeypatch):
    return Run(tmp_path, shutil.copytree(pair_model, tmp_path / "model"), monkeypatch)


@pytest.mark.parametrize("lost_bytes", [0, 1, 500])
def test_a_stopped_run_carries_on_to_the_same_output(run, lost_bytes):
    assert run() == 0
    whole, batches = run.out.read_bytes(), run.batches
    run.out.unlink()
    assert run(stop_after=4) == 130
    assert not run.out.exists()
    run.journal.write_bytes(run.journal.read_bytes()[: -lost_bytes or None])  # as a kill during a write leaves it
    run.out.with_name(".causes.jsonl.1.partial").write_text("{")
    assert run() == 0
    assert (run.out.read_bytes(), run.batches) == (whole, batches - 4 + bool(lost_bytes))
    assert list(run.out.parent.iterdir()) == [run.out]


@pytest.mark.parametrize("change", ["input", "model", "threshold"])
def test_a_change_is_noticed(run, change, capfd):
    run(stop_after=4)
    flags = ["--threshold", 0.999] if change == "threshold" else []
    if change == "input":
        run.source.write_text('{"text": "The fire caused the debt."}\n' + run.source.read_text())
    if change == "model":
        config = json.loads((run.model / "config.json").read_text())
        (run.model / "config.json").write_text(json.dumps(config | {"calibration": [0.3, 0]}))
    assert run(*flags) == 0
    assert "has changed" in capfd.readouterr().err
    resumed = run.out.read_bytes()
    assert run(*flags) == 0
    assert run.out.read_bytes() == resumed


def test_two_runs_cannot_share_an_output(run, capfd):
    with journal_of(run.out):
        assert run() == 1
    assert "another run is writing" in capfd.readouterr().err


def test_an_unreadable_file_in_a_folder_is_named_and_the_rest_is_done(pair_model, tmp_path, refusal):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.pdf").write_text("no PDF")
    (tmp_path / "in/b.txt").write_text("The fire caused the debt.")
    assert "a.pdf: it is damaged" in refusal(
        "extract", tmp_path / "in", "--model", pair_model, "--out", tmp_path / "a.jsonl"
    )
    assert list(map(tiny.said, cisan.read(tmp_path / "a.jsonl"))) == [[("The fire", "the debt")]]
    assert main(["report", str(tmp_path / "a.jsonl"), "--out", str(tmp_path / "map.html")]) == 0
    assert "b.txt" in (tmp_path / "map.html").read_text("utf-8")
