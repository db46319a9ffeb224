"""Follows each page of the manual as a new user would, with tiny models and corpora in place of the real ones."""

import re
import shlex
import shutil
from dataclasses import replace
from io import BytesIO, TextIOWrapper
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants
from markdown_it import MarkdownIt
from openpyxl import Workbook

import cisan
from cisan.cli import main, make_parser
from cisan.corpora.catalogue import CORPORA
from cisan.runtime.builtin import BUILT_IN
from cisan.runtime.checkpoints import load_model
from cisan.runtime.packing import pack
from tests import tiny
from tests.stand_in_hub import snippets_of, standing_in

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "datasets/README.md"]
CODE, DATA = {"sh", "python"}, {"text", "json", "xml"}
PROGRAMS = {"cisan": "", "python run_ner.py": "train", "python prepare_ngrams.py": "ngrams"}
NOT_RUN = {
    r"pip install ": "test_install.py installs the package",
    r"hf (auth login|upload) ": "needs an account on the Hub",
    r"ray start |cisan extract .*--ray ": "test_cluster.py starts a cluster",
    r"cisan demo ": "serves until it is stopped, as in test_demo.py",
    r"make |python (-m )?(benchmarks|experiments)[./]": "takes minutes or hours",
}
ENCODERS = {
    "FacebookAI/roberta-base": "roberta",
    "google-bert/bert-base-uncased": "bert",
    "sentence-transformers/all-MiniLM-L6-v2": "bert",
}
# The models that a page expects its reader to have already.
TRAINED = {"extraction.md": "out", "publishing.md": "out", "model.md": "DIR"}
# A page's runs are alternatives, so they may share a folder.
BRIEFLY = ["--max_steps", "2", "--use_cpu", "--bf16", "false", "--disable_tqdm"]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def tokens_of(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def blocks_of(page):
    return [token for token in tokens_of(page) if token.type == "fence" and token.info not in DATA]


def commands_in(script):
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", " ").splitlines())
    return [command for words in lines if words for command in shlex.join(words).split(" '&&' ")]


def arguments_of(command):
    """What `main` gets for a command, or `None` if it is another program's."""
    for program, subcommand in PROGRAMS.items():
        if command.startswith(f"{program} "):
            return shlex.split(subcommand + command.removeprefix(program))
    return None


def run(command, monkeypatch):
    if piped := re.fullmatch(r"cat (\S+) '\|' (.+)", command):
        monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(Path(piped[1]).read_bytes())))
        command = piped[2]
    words = arguments_of(command)
    if any(re.match(pattern, f"{command} ") for pattern in NOT_RUN):
        assert words is None or make_parser().parse_args(words).run
        return
    assert words, f"{command}: run it here, or say in NOT_RUN why that cannot be done"
    if words[0] == "train":
        words += BRIEFLY + ["--folds", "2"] * ("--folds" in words)
    assert main(words) == 0, command
    for output in re.findall(r"--(?:out|output|output_dir) (\S+)", command):
        assert Path(output).exists(), command


def posts():
    """Each effect is a reason for its cause, which stands for a brand."""
    return [
        cisan.Document(
            document.text, (replace(pair.effect, label="consumer use"),), subject=pair.cause.text.split()[-1]
        )
        for document in tiny.documents(60, seed=2, templates=tiny.PLAIN[:2])
        for pair in document.pairs
    ]


@pytest.fixture(scope="module")
def belongings(encoders, tmp_path_factory):
    """The files that the pages mention. A folder wins over a Hub id of the same name, which swaps the encoders."""
    folder = tmp_path_factory.mktemp("belongings")
    for name, family in ENCODERS.items():
        shutil.copytree(encoders[family], folder / name)
    for name in "examples", "cisan/training":
        shutil.copytree(ROOT / name, folder / name)
    documents = list({document.text: document for document in tiny.documents(90, seed=3)}.values())
    for name in "mine.jsonl", "labelled.jsonl", "texts.jsonl", "causes.jsonl":
        cisan.write(documents, folder / name)
    for name, part in {"train": documents[20:], "dev": documents[10:20], "test": documents[:10]}.items():
        cisan.write(part, folder / f"{name}.jsonl")
        cisan.write(part, folder / f"{name}.json", "label-studio")
    cisan.write(documents, folder / "export.json", "label-studio")
    for seed, name in enumerate(["report.txt", "reports/may.txt", "reports/june.md", "notes/call.txt"]):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("\n\n".join(document.text for document in tiny.documents(6, seed)))
    (folder / "causes.txt").write_text("heavy rain\na strike\n")
    (folder / "effects.txt").write_text("a flood\nlong delays\n")
    vocabulary = sorted({word.lower() for document in documents for word in re.findall(r"\w+|\S", document.text)})
    (folder / "glove.txt").write_text("".join(f"{word} {at % 7} {at % 5} 1\n" for at, word in enumerate(vocabulary)))
    survey = Workbook()
    for row in [("id", "comment"), *enumerate(document.text for document in documents[:5])]:
        survey.active.append(row)
    survey.save(folder / "survey.xlsx")
    return folder


@pytest.fixture(scope="module")
def packed(pair_model, encoders, tmp_path_factory):
    path = tmp_path_factory.mktemp("built-in") / "tiny.safetensors"
    pack(load_model(str(pair_model)), encoders["roberta"], "main", None, path)
    return path


@pytest.fixture
def tiny_built_ins(packed, monkeypatch):
    """In a cache of their own, or they would evict the real ones."""
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(packed.with_name("cache")))
    for name in BUILT_IN:
        monkeypatch.setitem(BUILT_IN, name, packed)


@pytest.fixture
def tiny_corpora(tmp_path, monkeypatch):
    def read_toy(path):
        return posts()[path.stem == "dev" :: 2] if path.parent.name == "icdm2020" else tiny.documents(40, path.name)

    monkeypatch.setenv("CISAN_CORPORA", str(tmp_path / "corpora"))
    for name, corpus in CORPORA.items():
        monkeypatch.setitem(CORPORA, name, replace(corpus, reader=read_toy))
        (folder := tmp_path / "corpora" / name).mkdir(parents=True)
        for source in corpus.splits.values():
            (folder / Path(source.path).name).write_text("toy")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    for library in "datasets", "evaluate":  # or they would report each load to a server of their own
        monkeypatch.setattr(f"{library}.config.HF_UPDATE_DOWNLOAD_COUNTS", False)
    with standing_in(tmp_path / "hub") as hub:
        yield hub


@pytest.mark.usefixtures("tiny_built_ins", "tiny_corpora")
@pytest.mark.parametrize("page", list(filter(blocks_of, MANUAL)), ids=name_of)
def test_a_page_can_be_followed(page, belongings, pair_model, hub, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(belongings, tmp_path / "desk"))
    monkeypatch.setattr("cisan.hub.stock.STEPS", 2)
    if page.name in TRAINED:
        shutil.copytree(pair_model, TRAINED[page.name])
    names = {}
    for block in blocks_of(page):
        assert block.info in CODE, f"line {block.map[0] + 1}: mark the block as one of {sorted(CODE | DATA)}"
        if block.info == "python":
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), names)
        else:
            for command in commands_in(block.content):
                run(command, monkeypatch)
    assert bool(hub.repositories) == (page.name == "publishing.md")


def test_the_first_snippet_prints_what_the_readme_shows(capsys):
    code, shown = snippets_of(MANUAL[0].read_text("utf-8"))[0]
    exec(code, {})
    assert shown and capsys.readouterr().out == shown


def test_every_flag_in_the_prose_exists(capsys):
    for command in re.findall(r"^    (\w+) ", make_parser().format_help(), re.MULTILINE):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    flag = re.compile(r"--[\w-]+")
    spans = [token.content for page in MANUAL for token in tokens_of(page) if token.type == "code_inline"]
    ours = [span for span in spans if span.startswith("--") or arguments_of(span)]
    assert set(flag.findall(" ".join(ours))) - set(flag.findall(capsys.readouterr().out)) == set()


def anchors_of(page):
    """As GitHub makes them."""
    tokens = tokens_of(page)
    titles = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_every_relative_link_leads_somewhere():
    def is_broken(page, link):
        target = page.parent / unquote(link.path) if link.path else page
        return not target.exists() or (link.fragment and link.fragment not in anchors_of(target))

    links = [
        (page, urlsplit(address))
        for page in sorted({*MANUAL, *ROOT.glob("*.md"), *ROOT.glob("model_cards/*.md")})
        for token in tokens_of(page)
        if (address := token.attrs.get("href") or token.attrs.get("src"))
    ]
    broken = [f"{name_of(page)}: {link.geturl()}" for page, link in links if not link.scheme and is_broken(page, link)]
    assert links and broken == []
