"""How a built-in model is stored and assembled, shown on a tiny one."""

import subprocess
import sys

import pytest
import torch
from huggingface_hub import constants

import cisan
from cisan import CisanError
from cisan.runtime import builtin
from cisan.runtime.checkpoints import load_model
from cisan.runtime.packing import pack, unpack
from tests.tiny import said


@pytest.fixture
def packed(pair_model, encoders, tmp_path, monkeypatch):
    path = tmp_path / "tiny.safetensors"
    pack(load_model(str(pair_model)), encoders["roberta"], "main", 32, path)
    monkeypatch.setitem(builtin.BUILT_IN, "base", path)
    monkeypatch.delitem(builtin.SCOUTS, "base")
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path / "cache"))
    return path


def test_packing_keeps_the_weights_in_a_fraction_of_the_space(packed, pair_model):
    torch.testing.assert_close(
        unpack(packed)[0].state_dict(), load_model(str(pair_model)).state_dict(), atol=5e-3, rtol=0
    )
    assert packed.stat().st_size < (pair_model / "model.safetensors").stat().st_size / 2


def test_an_interrupted_assembly_is_redone_and_a_whole_one_needs_no_encoder(packed, monkeypatch):
    def interrupted(model, folder):
        folder.mkdir()
        (folder / "config.json").write_text("{")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(cisan.CisanForTokenClassification, "save_pretrained", interrupted)
        cisan.load()
    assert said(cisan.load()("The storm caused the leak.")) == [("The storm", "the leak")]
    monkeypatch.delattr("cisan.runtime.packing.unpack")
    assert said(cisan.load("base")("The storm caused the leak.")) == [("The storm", "the leak")]


def test_two_processes_assemble_it_once(packed):
    code = (
        "import pathlib, sys, cisan.runtime.loading as loading, cisan.runtime.builtin as builtin\n"
        f"builtin.SCOUTS.clear(); builtin.BUILT_IN['base'] = pathlib.Path({str(packed)!r})\n"
        "print(flush=True); input()\n"
        "print(len(loading.load()('The storm caused the leak.').pairs))"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    runs = [subprocess.Popen([sys.executable, "-c", code], text=True, bufsize=1, **pipes) for _ in range(2)]
    for run in runs:
        run.stdout.readline()
    for run in runs:  # both have imported, and now start together
        run.stdin.write("\n")
    outputs, errors = zip(*(run.communicate() for run in runs), strict=True)
    assert outputs == ("1\n", "1\n"), errors
    assert "".join(errors).count("first use of base") == 1


def test_an_encoder_that_cannot_be_had_is_named(pair_model, encoders, tmp_path):
    (tmp_path / "encoder").symlink_to(encoders["roberta"])
    pack(load_model(str(pair_model)), str(tmp_path / "encoder"), "main", 4, tmp_path / "tiny.safetensors")
    (tmp_path / "encoder").unlink()
    with pytest.raises(CisanError, match="encoder: there is no such model"):
        unpack(tmp_path / "tiny.safetensors")
