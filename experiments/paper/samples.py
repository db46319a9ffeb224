"""The parts of corpora that the smaller runs train on."""

import re
from functools import cache
from random import Random

from datasets import DownloadManager

import cisan
from cisan.corpora.catalogue import Corpus, Source
from cisan.corpora.fetching import fetch
from cisan.corpora.splitting import cut_folds, hold_out
from cisan.formats.options import Options
from cisan.model.document import Document
from cisan.training.data import Splits, open_dataset
from experiments.base.sources import load_sources

FOLDS = 5
# SCITE cut the brackets out of SemEval's sentences, so a shared beginning or end of this many letters counts as seen.
EDGE = 30
DOCCANO_TEST_SHARE = 0.35
DOCCANO_FILE = Source(
    "datasets/expert_multi_task_data/doccano_val.jsonl",
    "df2076a2e1024322df5443f107071428987d15b9e222b6d3a14bf91053c113f2",
)
DOCCANO = Corpus("tool-exports/doccano", "rasoulnorouzi/JointLearning", "f560a73", "MIT", cisan.read, {})


def semeval_fold(fold: int) -> Splits:
    """Each seed has its own development fold, so that five seeds score every training sentence once."""
    return Splits(*cut_folds(open_dataset("semeval2010", None, Options())["train"], FOLDS)[fold])


def _edges(document: Document) -> set[str]:
    letters = re.sub(r"\W", "", document.text.casefold())
    return {letters[:EDGE], letters[-EDGE:]}


@cache
def pool_and_test(corpus: str) -> tuple[list[Document], list[Document]]:
    """Without any text that `base` was trained on."""
    if corpus == "doccano":
        documents = list(cisan.read(fetch(DOCCANO, DOCCANO_FILE, DownloadManager()), labelled=True))
        pool, test = hold_out(documents, DOCCANO_TEST_SHARE, salt="test")
    else:
        pool, test = (open_dataset(corpus, None, Options())[split] for split in ("train", "test"))
    seen = {edge for source in load_sources().values() for document in source for edge in _edges(document)}
    return [each for each in pool if not _edges(each) & seen], [each for each in test if not _edges(each) & seen]


def few_examples(corpus: str, size: int, seed: int) -> Splits:
    """Half have a pair. They are all the labels that a run gets, so it cuts its development split from them."""
    pool, test = pool_and_test(corpus)
    shuffled = Random(seed).sample(pool, len(pool))
    causal = [each for each in shuffled if each.pairs][: size // 2]
    return Splits(causal + [each for each in shuffled if not each.pairs][: size - len(causal)], (), test)
