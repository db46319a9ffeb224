"""The demo page and the Space, each in a process of its own and in real Chromium."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from random import Random
from subprocess import PIPE

import pytest
from huggingface_hub import SpaceCard
from openpyxl import load_workbook
from packaging.requirements import Requirement
from playwright.sync_api import expect

import cisan
from cisan import CisanError
from cisan.hub.demo import MOST_CHARACTERS, MOST_SHOWN, Upload, answer
from cisan.hub.space import write_space
from tests.test_map_page import browser  # noqa: F401

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
CISAN = Path(sys.executable).with_name("cisan")
STORM, FIRE = "The storm caused the flood.", "The fire caused the delay."
BOTH = f"{STORM}\n\n{FIRE}"

expect.set_options(timeout=20_000)  # the model answers slowly on a busy machine


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(words, folder, **variables):
    """The address of a page. Ctrl+C must stop it quietly, and leave none of its files."""
    (scratch := folder / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), **variables}
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # the children of a background job ignore Ctrl+C
    options = {"cwd": folder, "env": environment, "stdout": PIPE, "stderr": PIPE, "preexec_fn": heed}
    with subprocess.Popen(list(map(str, words)), text=True, **options) as server:
        try:
            line = server.stdout.readline()
            assert line.startswith("The page is at "), line or server.stderr.read()
            yield line.split()[4]
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=60)[1]
        finally:
            server.kill()
    assert list(scratch.glob("cisan-demo-*")) == []


@pytest.fixture(scope="module")
def extractor(pair_model):
    return cisan.load(pair_model)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@pytest.fixture(scope="module")
def address(pair_model, extractor, home):
    """The variables ask for another address, an open folder and a code editor. `extractor` has built the engine."""
    (home / "private.txt").write_text("private")
    variables = {"GRADIO_SERVER_NAME": "127.0.0.2", "GRADIO_ALLOWED_PATHS": str(home), "GRADIO_VIBE_MODE": "1"}
    port = free_port()
    with running([CISAN, "demo", "--model", pair_model, "--port", port], home, **variables) as address:
        assert address == f"http://127.0.0.1:{port}/"
        yield address


@pytest.fixture
def visit(browser):  # noqa: F811
    """Opens the page as a new visitor. A script error, a dialog or a request to anywhere else fails the test."""
    pages, trouble = [], []

    def open_page(address):
        pages.append(page := browser.new_page())
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog) or dialog.dismiss())
        page.route(lambda url: not url.startswith(address), lambda out: trouble.append(out.request) or out.abort())
        page.goto(address)
        expect(page.get_by_role("button", name="Find causes")).to_be_visible()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert trouble == []


def paste(page, text):
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_role("button", name="Find causes").click()


def drop(page, name, content):
    page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "", "buffer": content.encode()})


def download(page, title, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=title).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_pasted_text_is_highlighted_and_downloaded(visit, address, extractor, tmp_path):
    page = visit(address)
    paste(page, BOTH)
    expect(page.locator("article li mark")).to_have_text(["The storm", "the flood", "The fire", "the delay"])
    expect(page.locator("article div > mark[title=cause]")).to_have_text(["The storm", "The fire"])
    expect(page.get_by_label("Subject")).to_have_count(0)
    assert [row["effect"] for row in rows(download(page, "CSV", tmp_path))] == ["the flood", "the delay"]
    assert load_workbook(download(page, "Excel", tmp_path)).active["A2"].value == "The storm"
    assert json.loads(download(page, "JSON Lines", tmp_path).read_text()) == extractor(BOTH).to_record()


def test_the_threshold_gives_what_extract_gives(visit, address, extractor):
    random, words = Random(0), ["The storm", "the fire", "a debt", "caused", "came from", ", which brought", "was seen"]
    text = "\n\n".join(" ".join([*random.sample(words, 5), "near fever"]) for _ in range(40))  # so that it is unsure
    counts = {threshold: len(extractor(text, threshold).pairs) for threshold in (0, 1, None)}
    assert counts[0] > counts[1]
    page = visit(address)
    paste(page, text)
    for key, threshold in ("Home", 0), ("End", 1):
        page.get_by_role("slider").press(key)
        expect(page.locator("article")).to_contain_text("near fever")
        expect(page.locator("article li")).to_have_count(counts[threshold])
    page.get_by_role("spinbutton").fill("7")
    expect(page.locator(".problem")).to_contain_text("between 0 and 1")
    page.get_by_role("spinbutton").fill("")
    expect(page.locator("article li")).to_have_count(counts[None])


def test_a_dropped_table_stays_with_its_visitor_and_off_the_disk(visit, address, home, tmp_path):
    page, other = visit(address), visit(address)
    drop(page, "survey.csv", f"why,how\n{STORM},{FIRE}\n{FIRE},{STORM}\n")
    expect(page.locator(".problem")).to_contain_text("name one of ['why', 'how'] under Text column")
    page.get_by_label("Text column").fill("how")
    page.keyboard.press("Enter")
    expect(page.locator("article h2")).to_have_text(["survey.csv, row 2", "survey.csv, row 3"])
    table = rows(download(page, "CSV", tmp_path))
    assert [(row["cause"], row["file"]) for row in table] == [("The fire", "survey.csv"), ("The storm", "survey.csv")]

    paste(other, "")
    expect(other.locator("#result .hint")).to_be_visible()
    assert [path for path in (home / "tmp").rglob("*") if path.is_file() and b"storm" in path.read_bytes()] == []

    drop(page, "photo.png", "\0")
    expect(page.locator(".problem")).to_contain_text("photo.png: .png files cannot be read")
    drop(page, "huge.txt", "x" * 11_000_000)
    expect(page.locator(".problem")).to_contain_text("huge.txt: this page takes up to 10 MB")
    paste(page, STORM)
    expect(page.locator("#result strong")).to_have_text("1 pair")


def test_text_stays_text(visit, address):
    text = "<img src=x onerror=alert(1)> ${alert(2)} {{value}} `@children` $$x$$ **b** &amp; 😤"
    page = visit(address)
    paste(page, text)
    expect(page.locator("article > div > div")).to_have_text(text)
    drop(page, "table.csv", f"why,{text}\n1,2\n3,4\n")
    page.get_by_label("Text column").fill("when")
    page.keyboard.press("Enter")
    expect(page.locator(".problem")).to_contain_text(text)


def test_gradios_variables_open_nothing(visit, address, home):
    page = visit(address)
    assert page.request.get(f"{address}gradio_api/file={home / 'private.txt'}").status == 403
    config = page.request.get(f"{address}config").json()
    assert not any(config[key] for key in ("analytics_enabled", "vibe_mode", "run_history"))


def test_limits_and_warnings_reach_the_visitor(extractor, caplog):
    def shown(text="", upload=None):
        return answer(extractor, text, upload, "", "", 0.5)

    assert "up to 100,000 characters" in shown("x" * (MOST_CHARACTERS + 1))
    assert "broken.docx: it is damaged" in shown(upload=Upload("broken.docx", b"PK"))
    many = shown(upload=Upload("many.csv", "\n".join(["text", *[STORM] * (MOST_SHOWN + 2)]).encode()))
    assert many.count("<article>") == MOST_SHOWN and "52 pairs in 52 texts" in many and "2 more texts" in many
    wide = shown(upload=Upload("wide.csv", f"text,other\n{STORM},{'x' * 40_000}".encode()))
    assert "causes.csv" in wide and "<s>Excel</s>" in wide
    assert "the text is in Russian" in shown("Сильный дождь затопил шахту, поэтому добыча упала.")
    assert "Russian" not in caplog.text


def test_a_bad_port_or_a_missing_extra_is_one_line(pair_model, refusal, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    assert "from 1 to 65535" in refusal("demo", "--model", pair_model, "--port", 70_000)
    monkeypatch.setitem(sys.modules, "gradio", None)
    assert "pip install gradio" in refusal("demo", "--model", pair_model)


def test_a_taken_port_is_one_line(pair_model, extractor):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        words = [CISAN, "demo", "--model", pair_model, "--port", str(holder.getsockname()[1])]
        done = subprocess.run(words, capture_output=True, text=True, timeout=120)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and "choose another --port" in line


def test_the_files_of_a_space(tmp_path):
    write_space("someone/causes", tmp_path)
    card = SpaceCard.load(tmp_path / "README.md")
    assert (card.data.sdk, card.data.app_file, card.data.models) == ("gradio", "app.py", ["someone/causes"])
    assert card.data.sdk_version in Requirement(PROJECT["optional-dependencies"]["demo"][0]).specifier
    assert card.data.python_version == "3.11" and "HF_TOKEN" in card.text
    requirements = set(map(Requirement, (tmp_path / "requirements.txt").read_text().splitlines()))
    assert requirements == set(map(Requirement, PROJECT["dependencies"]))
    assert "Apache License" in (tmp_path / "LICENSE").read_text()
    assert not {".safetensors", ".pyc"} & {path.suffix for path in tmp_path.rglob("*")}

    with pytest.raises(CisanError, match="is taken"):
        write_space("someone/causes", tmp_path)
    with pytest.raises(CisanError, match="no Hub id"):
        write_space('some"one', tmp_path / "other")


def test_a_space_runs_its_own_code_on_a_subject_model_from_the_hub(visit, tag_model, tmp_path):
    """The model lies in the Hub's cache, as after a download."""
    repository, commit = tmp_path / "hub" / "models--someone--causes", "0" * 40
    model = shutil.copytree(tag_model, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"reads_subject": True}))
    write_space("someone/causes", space := tmp_path / "space")

    variables = {"HF_HUB_CACHE": str(repository.parent), "HF_HUB_OFFLINE": "1", "PYTHONDONTWRITEBYTECODE": ""}
    variables |= {"GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(port := free_port())}
    with running([sys.executable, "app.py"], space, **variables) as address:
        assert address == f"http://127.0.0.1:{port}/"
        assert list(space.glob("cisan/hub/__pycache__/demo.*"))
        page = visit(address)
        paste(page, STORM)
        expect(page.locator(".problem")).to_contain_text("fill in Subject")
        page.get_by_label("Subject").fill("storm")
        page.keyboard.press("Enter")
        expect(page.locator("article h2")).to_have_text("storm")
        assert {row["subject"] for row in rows(download(page, "CSV", tmp_path))} == {"storm"}
        page.close()
