"""`cisan extract --ray`, on a real cluster of two nodes that lives on loopback."""

import json
import os
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import psutil
import pytest

import cisan
from cisan.cli import main
from tests import tiny

MODEL = Path(__file__).with_name("stored") / "1" / "checkpoint"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # before its import, or ONNX Runtime reports to its makers
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")


@pytest.fixture(scope="module")
def ray():
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system: use loopback, and seek no other address
        patch.setenv("RAY_memory_monitor_refresh_ms", "0")  # no worker dies but those that a test kills
        ray = pytest.importorskip("ray")
        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER, "ray was imported before it was confined"
        # Even with no dashboard and no statistics, this server asks the clouds' metadata addresses where it runs.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        yield ray


@pytest.fixture(scope="module")
def cluster(ray):
    from ray.cluster_utils import Cluster

    cluster = Cluster(enable_token_auth=False)
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "resources": {"TPU": 0}}  # TPUs are sought online
    try:
        cluster.add_node(include_dashboard=False, no_monitor=True, **node)
        cluster.add_node(**node)
        yield cluster
    finally:
        started = [process for node in cluster.list_all_nodes() for process in processes(node)]
        cluster.shutdown()
        for process in started:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def processes(node):
    """What the node's raylet has started."""
    return psutil.Process(node.all_processes["raylet"][0].process.pid).children(recursive=True)


def is_extracting(process):
    """Ray names a worker's process after its task, for as long as that runs."""
    with suppress(psutil.Error):
        return "Map(extract)" in " ".join(process.cmdline())
    return False


@contextmanager
def killing_a_worker(cluster):
    """Gives the worker that was killed inside a task, and the nodes that were seen at work."""
    killed, busy, is_over = [], set(), Event()

    def watch():
        while len(busy) + len(killed) < 3 and not is_over.wait(0.1):
            for node in cluster.list_all_nodes():
                for worker in filter(is_extracting, processes(node)):
                    busy.add(node)
                    if not killed:
                        worker.suspend()  # so that its task cannot end between the look and the kill
                        if is_extracting(worker):
                            worker.kill()
                            killed.append(worker)
                        else:
                            worker.resume()

    with ThreadPoolExecutor() as pool:
        watching = pool.submit(watch)
        try:
            yield killed, busy
        finally:
            is_over.set()
        watching.result()


def write_texts(path, count, **more):
    texts = enumerate(tiny.documents(count, seed=count))
    return tiny.write_lines(path, *({"id": number, "text": each.text, **more} for number, each in texts))


def records(path):
    return [document.to_record() for document in cisan.read(path)]


@pytest.fixture
def extract(capfd):
    """Runs the command, and gives its exit code and its lines on standard error."""

    def run(*words):
        capfd.readouterr()
        return main(["extract", *map(str, words)]), capfd.readouterr().err.splitlines()

    return run


def test_a_killed_worker_changes_nothing(cluster, extract, tmp_path, monkeypatch):
    monkeypatch.setattr("cisan.model.extractor.READ_AHEAD", 2_000)
    monkeypatch.setattr("cisan.runtime.cluster.ROUND", 12)
    monkeypatch.setattr("cisan.runtime.cluster.PART_SIZE", 30_000)
    (inputs := tmp_path / "in").mkdir()
    write_texts(inputs / "big.jsonl", 1_000, site="north")
    (inputs / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    (inputs / "foreign.txt").write_text("暴雨导致矿井被淹，产量因此下降。", "utf-8")
    tiny.write_lines(inputs / "odd.jsonl", {"text": "The storm \ud83d caused the flood."}, {"text": ""})
    words = [inputs, "--model", MODEL, "--threshold", 0.3, "--out"]

    code, messages = extract(*words, tmp_path / "one.jsonl")
    with killing_a_worker(cluster) as (killed, busy):
        outcome = extract(*words, tmp_path / "many.jsonl", "--ray", cluster.address)

    assert len(killed) == 1 and not killed[0].is_running() and len(busy) == 2
    assert outcome == (code, messages)
    assert code == 1 and "broken.pdf" in messages[0] and "foreign.txt" in messages[-1]
    parts = sorted((tmp_path / "many.jsonl").iterdir())
    assert len(parts) > 10
    assert b"".join(map(Path.read_bytes, parts)) == (tmp_path / "one.jsonl").read_bytes()
    found = records(tmp_path / "many.jsonl")
    assert found == records(tmp_path / "one.jsonl")
    assert len(found) == 1_003 and any(record["pairs"] for record in found)


def test_subjects_into_parquet(cluster, extract, tmp_path, monkeypatch):
    monkeypatch.setattr("cisan.runtime.cluster.PART_SIZE", 5_000)
    monkeypatch.chdir(tmp_path)  # which no worker is in, so these names mean nothing there
    config = shutil.copytree(MODEL, Path("model")) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"reads_subject": True}))
    words = [write_texts(Path("posts.jsonl"), 60), "--model", "model", "--subject", "storm", "--subject", "fire"]
    Path("many.parquet").mkdir()

    code, messages = extract(*words, "--out", "one.parquet")
    assert extract(*words, "--out", "many.parquet", "--ray", cluster.address) == (code, messages)
    assert code == 0 and "none of the subjects" in messages[-1]
    assert len(list(Path("many.parquet").glob("part-*.parquet"))) > 1
    assert records("many.parquet") == records("one.parquet")
    assert {record["subject"] for record in records("many.parquet")} == {"storm", "fire", None}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--threshold", 7], "the threshold is 7"),  # found on a worker
        (["--subject", "storm"], "takes no subject"),
        (["--device", "cuda"], "has no cuda"),
    ],
)
def test_a_failed_run_leaves_nothing(cluster, refusal, tmp_path, words, cause):
    texts, out = write_texts(tmp_path / "texts.jsonl", 3), tmp_path / "out.jsonl"
    assert cause in refusal("extract", texts, "--model", MODEL, "--out", out, "--ray", cluster.address, *words)
    assert list(tmp_path.iterdir()) == [texts]


def test_refusals(ray, refusal, tmp_path, monkeypatch):
    texts, out = write_texts(tmp_path / "texts.jsonl", 3), tmp_path / "out.jsonl"
    before = texts.read_bytes()
    (taken := tmp_path / "taken.jsonl").mkdir()
    shutil.copy(texts, taken / "part-000000.jsonl")
    with socket.socket() as server, ThreadPoolExecutor() as pool:
        server.bind(("127.0.0.1", 0))
        words = ["extract", "--ray", f"127.0.0.1:{server.getsockname()[1]}"]
        assert "--text" in refusal(*words, "--text", "The storm caused the flood.", "--out", out)
        assert ".parquet or .jsonl" in refusal(*words, texts)
        assert ".parquet or .jsonl" in refusal(*words, texts, "--out", tmp_path / "out.csv")
        assert "is taken" in refusal(*words, texts, "--out", taken)
        assert "is taken" in refusal(*words, texts, "--out", texts)
        assert "HOST:PORT" in refusal("extract", texts, "--out", out, "--ray", "local")
        assert "no Ray cluster answers" in refusal(*words, texts, "--out", out)

        def answer_as_a_dashboard():
            with server.accept()[0] as connection:
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

        server.settimeout(60)
        server.listen()
        answered = pool.submit(answer_as_a_dashboard)
        assert "no Ray cluster answers" in refusal(*words, texts, "--out", out)
        answered.result()
        monkeypatch.setitem(sys.modules, "ray", None)
        assert "pip install 'ray[data]'" in refusal(*words, texts, "--out", out)
    assert not out.exists() and texts.read_bytes() == (taken / "part-000000.jsonl").read_bytes() == before
