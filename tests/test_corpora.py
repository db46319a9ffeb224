import hashlib
import json
import subprocess
import sys
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from zipfile import ZipFile

import datasets
import pytest

import cisan
from cisan import CisanError, Document
from cisan.corpora import fetching
from cisan.corpora.builder import load_corpus
from cisan.corpora.catalogue import CORPORA, Source
from cisan.corpora.reviews import read_aste, read_icdm
from cisan.corpora.splitting import hold_out
from tests.tiny import said

SEMEVAL = '1\t"The <e1>mud</e1> came from <e2>{}</e2>."\r\nCause-Effect(e2,e1)\r\nComment:\r\n\r\n'
OTHER = '2\t"A <e1>cup</e1> of <e2>tea</e2>."\r\nOther\r\nComment:\r\n'
CEC = """<Body><Content><Sentence>
  <Event eid="e1">昨夜<Object>山洪</Object>突然
    <Denoter>暴发</Denoter></Event>，
  <Event eid="e2"><Object>{}</Object><Denoter>中断</Denoter></Event>，
  <Event eid="e3"><Denoter>停课</Denoter></Event>。
</Sentence></Content><eRelation relType="Causal" cause_eid="1e" effect_eid="e2-e3"/></Body>"""


def pairs_of(split):
    return [said(Document.from_record(row)) for row in split]


def sha256(content):
    return hashlib.sha256(content.encode()).hexdigest()


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that stands in for the corpora's host, on loopback."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.delenv("CISAN_CORPORA", raising=False)
    monkeypatch.setattr(fetching, "FILE_URL", f"http://127.0.0.1:{server.server_port}/{{path}}")
    monkeypatch.setattr(fetching, "ARCHIVE_URL", f"http://127.0.0.1:{server.server_port}/{{commit}}.zip")
    yield tmp_path
    server.shutdown()


def test_a_download_is_checked_and_a_bad_one_is_not_kept(served, monkeypatch):
    files = {"train": SEMEVAL.format("rain") + OTHER, "test": SEMEVAL.format("snow")}
    sources = {name: Source(name, sha256(content)) for name, content in files.items()}
    monkeypatch.setitem(CORPORA, "semeval2010", replace(CORPORA["semeval2010"], splits=sources))
    with pytest.raises(CisanError, match="cannot be downloaded"):
        load_corpus("semeval2010")
    (served / "train").write_text("tampered")
    with pytest.raises(CisanError, match="does not match its checksum"):
        load_corpus("semeval2010")
    for name, content in files.items():
        (served / name).write_bytes(content.encode())
    corpus = load_corpus("semeval2010")
    assert (pairs_of(corpus["train"]), pairs_of(corpus["test"])) == ([[("rain", "mud")]], [[("snow", "mud")]])


def test_cec_comes_from_an_archive(served, monkeypatch):
    articles = [CEC.format(road) for road in ("公路", "铁路")]
    with ZipFile(served / f"{CORPORA['cec'].commit}.zip", "w") as archive:
        for number, article in enumerate(articles):
            archive.writestr(f"CEC-Corpus-1/CEC/水灾/{number}.xml", article)
    source = Source("CEC/", sha256("".join(sorted(map(sha256, articles)))))
    monkeypatch.setitem(CORPORA, "cec", replace(CORPORA["cec"], splits={"train": source}))
    corpus = load_corpus("cec")
    assert sorted(pairs_of(corpus["train"]) + pairs_of(corpus["test"])) == [
        [("山洪突然暴发", f"{road}中断"), ("山洪突然暴发", "停课")] for road in ("公路", "铁路")
    ]


def test_the_cache_follows_a_local_copy(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CISAN_CORPORA", str(tmp_path))
    with pytest.raises(CisanError, match="TRAIN_FILE.TXT is missing"):
        load_corpus("semeval2010")
    (tmp_path / "semeval2010").mkdir()
    (tmp_path / "semeval2010/TEST_FILE_FULL.TXT").write_text(SEMEVAL.format("snow"))
    for cause in "rain", "hail":
        (tmp_path / "semeval2010/TRAIN_FILE.TXT").write_text(SEMEVAL.format(cause) + SEMEVAL.format("snow"))
        assert pairs_of(load_corpus("semeval2010")["train"]) == [[(cause, "mud")]]
    assert "differs from the published corpus" in caplog.text


def test_a_held_out_split_shares_no_group_and_no_text():
    documents = [Document(f"text {number % 150}", metadata={"group": number // 3}) for number in range(200)]
    rest, held = hold_out(documents, 0.2, salt="")
    assert 40 <= len(held) <= 46 and len(rest) + len(held) == 200
    assert not {document.text for document in rest} & {document.text for document in held}
    assert not {document.metadata["group"] for document in rest} & {document.metadata["group"] for document in held}


@pytest.mark.parametrize(
    ("name", "sizes"),
    {
        "semeval2010": {"train": (1002, 1002), "test": (328, 328)},
        "scite": {"train": (4443, 1570), "test": (786, 296)},
        "cnc": {"train": (3069, 2253), "test": (340, 249)},
        "fincausal2020": {"train": (988, 1086), "test": (561, 633)},
        "cec": {"train": (348, 575), "test": (89, 153)},
        "zh-financial": {"train": (2631, 2629), "validation": (909, 907), "test": (909, 907)},
    }.items(),
)
def test_real_corpora(corpora, name, sizes, caplog):
    corpus = load_corpus(name)
    assert {split: (len(rows), sum(map(len, pairs_of(rows)))) for split, rows in corpus.items()} == sizes
    assert not set(corpus["train"]["text"]) & set(corpus["test"]["text"])
    assert "differs" not in caplog.text


def test_the_loading_script_writes_what_load_dataset_opens(corpora, tmp_path):
    script = Path(__file__).parents[1] / "datasets/cisan_corpora.py"
    subprocess.run([sys.executable, script, "cec", tmp_path / "cec"], check=True)
    assert datasets.load_dataset(str(tmp_path / "cec"))["test"].to_list() == load_corpus("cec")["test"].to_list()


def test_only_the_corpus_reader_removes_a_leading_id(tmp_path):
    reason = {"start": 14, "text": "so good ", "type": "consumer use"}
    post = {"context": "68771,2020, 😍 so good !", "product/brand": "cola", "reason": [reason], "id": "a"}
    (tmp_path / "posts.json").write_text(json.dumps([post]))
    [document] = read_icdm(tmp_path / "posts.json")
    assert (document.text, document.subject, document.spans[0].text) == ("2020, 😍 so good !", "cola", "so good")
    assert next(cisan.read(tmp_path / "posts.json", text_column="context")).text == post["context"]


def test_each_aspect_is_a_record(tmp_path):
    (tmp_path / "a.txt").write_text("Hot tea , stale jam tarts####[([1], [0], 'POS'), ([4, 5], [3], 'NEG')]\n")
    found = [(each.subject, each.spans[0].text, each.spans[0].label) for each in read_aste(tmp_path / "a.txt")]
    assert found == [("tea", "Hot", "positive"), ("jam tarts", "stale", "negative")]


def test_real_corpora_with_subjects(corpora):
    posts, reviews = load_corpus("icdm2020"), load_corpus("aste-14res")
    assert [(len(rows), sum(map(len, rows["spans"]))) for rows in posts.values()] == [(349, 419), (88, 103)]
    assert len({key.split(".")[0] for key in reviews["test"]["id"]}) == 492
