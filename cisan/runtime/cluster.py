"""`cisan extract --ray`. The driver reads and writes every file; workers get only the model and batches of texts."""

import logging
import os
import pickle
import socket
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from itertools import groupby, islice
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from cisan.formats.options import Options
from cisan.formats.writing import need_free_folder, replacing, to_line, write
from cisan.hub.export import export_hf, export_onnx
from cisan.model.document import Document
from cisan.model.errors import CisanError, gist, require
from cisan.model.extractor import Extractor, read_ahead

from .job import Job
from .loading import load

PART_SIZE = 64 << 20  # in bytes of JSON; far below the largest file that `cisan.read` opens
# Batches for each worker in one round. A round is all that memory holds, and workers wait for each other at its end.
ROUND = 16
# A task reserves one CPU, so it gets one thread, whatever its node was started with.
WORKER_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
HTTP2_GREETING, HTTP2_SETTINGS = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"\x04"

logger = logging.getLogger("cisan")


def run_on_ray(job: Job, inputs: Sequence[str], options: Options, out: Path | None, address: str) -> int:
    """The exit code. The folder `out` appears whole or not at all."""
    if not inputs:
        raise CisanError("--ray reads files; name some, or leave --ray out for --text")
    if not out or (suffix := out.suffix.lower()) not in (".parquet", ".jsonl"):
        raise CisanError("--ray writes a folder of parts; give an --out whose name ends in .parquet or .jsonl")
    need_free_folder(out)
    job.engine = job.engine or ("onnx" if job.device in (None, "cpu") else "torch")
    with _connected(address), job.spooled(job.read(inputs, options)) as documents, replacing(out.resolve()) as folder:
        folder.mkdir()
        results = job.counted(_extracted(job, job.watched(documents, shows_progress=True)))
        for number, part in enumerate(_parts(results)):
            write(part, folder / f"part-{number:06}{suffix}")
        need_free_folder(out)
    return 1 if job.left_out else 0


@contextmanager
def _connected(address: str) -> Iterator[None]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    ray, data = (require(module, "'ray[data]'") for module in ("ray", "ray.data"))
    try:
        ray.init(_answering(address), logging_level=logging.CRITICAL, log_to_driver=False)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise CisanError(f"{address} cannot be joined ({gist(error)}); run this on a node of the cluster") from None
    try:
        context = data.DataContext.get_current()
        context.execution_options.preserve_order = context.raise_original_map_exception = True
        context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        yield
    except (ray.exceptions.RayError, data.exceptions.ExecutionTimeoutError) as error:
        if isinstance(cause := getattr(error, "cause", error), CisanError):
            raise cause from None
        raise CisanError(f"Ray failed ({gist(cause)}); check each node's cisan and its free memory") from None
    finally:
        ray.shutdown()


def _answering(address: str) -> str:
    """The head's address, once a gRPC server has answered there. Ray itself would try for many minutes."""
    from ray._private.services import get_ray_address_from_environment

    try:
        head = get_ray_address_from_environment(address, None) if address == "auto" else address
        if (place := urlsplit(f"//{head}")).port:
            with socket.create_connection((place.hostname, place.port), timeout=5) as connection:
                connection.sendall(HTTP2_GREETING)
                if os.environ.get("RAY_USE_TLS") or connection.recv(4)[3:] == HTTP2_SETTINGS:
                    return head
    except (OSError, ValueError):
        pass
    raise CisanError(f"no Ray cluster answers at {address}; give the HOST:PORT that `ray start --head` printed")


def _extracted(job: Job, documents: Iterable[Document]) -> Iterator[Document]:
    """Tasks, not actors: a lost node's task moves to any free worker, while its actor would wait for a new node."""
    import ray.data

    resource = "CPU" if job.device in (None, "cpu") else "GPU"
    if resource == "GPU" and (job.device != "cuda" or not ray.cluster_resources().get("GPU")):
        raise CisanError(f"this cluster has no {job.device} to give; use --device cpu or, if it has GPUs, cuda")
    model = ray.put(_packed(job))

    def extract(row: dict[str, bytes]) -> dict[str, bytes]:
        # Imported inside the task, so that a node without cisan fails it. One that cannot be unpickled is retried.
        return {"batch": import_module(__name__)._work(row["batch"], model)}

    batches = ({"batch": pickle.dumps((job, batch))} for batch in read_ahead(documents))
    while rows := list(islice(batches, ROUND * max(1, int(ray.cluster_resources().get(resource, 0))))):
        results = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            extract,
            num_cpus=1,
            num_gpus=int(resource == "GPU"),
            max_calls=0,  # or a GPU's worker would end with each task, and its model with it
            runtime_env={"env_vars": WORKER_ENVIRONMENT},
        )
        for row in results.iter_rows():
            found, messages = pickle.loads(row["batch"])
            for level, message in messages:
                logger.log(level, message)
            yield from found


def _packed(job: Job) -> dict[Path, bytes]:
    """The files of a model that stands alone: checked, and its engine built, here and only here."""
    replace(job, device="cpu").extractor()
    with TemporaryDirectory() as folder:
        (export_onnx if job.engine == "onnx" else export_hf)(job.model, Path(folder))
        return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


@lru_cache(maxsize=1)
def _unpacked(model: Any, device: str | None, engine: str | None) -> Extractor:
    import ray

    with TemporaryDirectory() as folder:
        for name, data in ray.get(model).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(data)
        return load(folder, device or "cpu", engine)


def _work(task: bytes, model: Any) -> bytes:
    """On a worker: a batch's results and messages. It has no other effect, so it is safe to run again."""
    job, batch = pickle.loads(task)
    logger.addHandler(log := BufferingHandler(sys.maxsize))
    try:
        found = list(_unpacked(model, job.device, job.engine).stream(batch, job.threshold, job.subjects))
    finally:
        logger.removeHandler(log)
    return pickle.dumps((found, [(record.levelno, record.getMessage()) for record in log.buffer]))


def _parts(documents: Iterable[Document]) -> Iterator[Iterator[Document]]:
    size = 0

    def number(document: Document) -> int:
        nonlocal size
        size += len(to_line(document))
        return size // PART_SIZE

    return (part for _, part in groupby(documents, number))
