"""The benchmarks' texts. None took part in training or tuning."""

import os
from pathlib import Path

from datasets import DownloadManager

import cisan
from cisan.corpora.catalogue import CORPORA, Source
from cisan.corpora.english import fincausal_rows
from cisan.corpora.fetching import fetch
from cisan.formats.options import Options
from cisan.model.document import Document
from cisan.training.data import load_references

TRIAL_PASSAGES = Source(
    "FNP_2020_FinCausal/data/trial/fnp2020-fincausal-task1.csv",
    "ddfc7d1df79181abe10c4e4b906b206df67f0e611a8894649d6a5fb148a2cbfe",
)
SENTENCE = "The ferry was cancelled on Tuesday because a storm had damaged the landing stage."


def passages() -> list[str]:
    """Financial news as it comes, causal or not."""
    rows = fincausal_rows(fetch(CORPORA["fincausal2020"], TRIAL_PASSAGES, DownloadManager()))
    return list(dict.fromkeys(row["Text"].strip() for row in rows))


def labelled() -> dict[str, list[Document]]:
    hearing = Path(os.environ.get("CISAN_CORPORA", ""), "tool-exports", "brat")
    found = {"CNC": list(load_references("cnc", "test", Options()))}
    return found | ({"hearing": list(cisan.read(hearing))} if hearing.exists() else {})


def workloads() -> dict[str, list[str]]:
    return {
        "hearing": [document.text for document in labelled().get("hearing", [])],
        "passages": passages()[::70],
        "causal passages": [document.text for document in load_references("fincausal2020", "test", Options())[::16]],
        "posts": [document.text for document in load_references("icdm2020", "test", Options())[::2]],
        "sentence": [SENTENCE],
    }
