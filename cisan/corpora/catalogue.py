"""Where each corpus comes from, pinned to a commit and a checksum."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from cisan.model.document import Document

from .chinese import read_cec, read_zh_financial
from .english import read_cnc, read_fincausal, read_scite, read_semeval
from .reviews import read_aste, read_icdm


@dataclass(frozen=True)
class Source:
    """A file in the corpus's repository or, where `path` ends in a slash, a folder of XML files."""

    path: str
    sha256: str


@dataclass(frozen=True)
class Corpus:
    name: str
    repository: str
    commit: str
    licence: str
    reader: Callable[[Path], Iterator[Document]]
    splits: Mapping[str, Source]


CORPORA = {
    corpus.name: corpus
    for corpus in [
        Corpus(
            "semeval2010",
            "sahitya0000/Relation-Classification",
            "8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c",
            "CC BY 3.0",
            read_semeval,
            {
                "train": Source(
                    "corpus/SemEval2010_task8_training/TRAIN_FILE.TXT",
                    "c22fee88957d245a4b1650c6743eb8c594dcdeffc6a2aa1fa6cced059eebf0e3",
                ),
                "test": Source(
                    "corpus/SemEval2010_task8_testing_keys/TEST_FILE_FULL.TXT",
                    "9ec7a35d5582b4da0fb72aa55a6121bc414ade573459e1dcf68bf189f8c18ae8",
                ),
            },
        ),
        Corpus(
            "scite",
            "Das-Boot/scite",
            "e54718d2dc3be06918dd4f59627cbc460a615cc1",
            "CC BY-NC 4.0",
            read_scite,
            {
                "train": Source(
                    "corpus/train-corpus.xml", "5cb66dc584efbf6fe27eac3dceb69b4990d10e84950df4c75b111fae272d0067"
                ),
                "test": Source(
                    "corpus/test-corpus.xml", "cb58f1c64a192904a3275a119a0a0e4eba996fe5622ce063eadffd0299c90caa"
                ),
            },
        ),
        Corpus(
            "cnc",
            "tanfiona/CausalNewsCorpus",
            "4796c7e89d9b346f8e1280dac441dacde2be6b86",
            "CC0",
            read_cnc,
            {
                "train": Source(
                    "data/V2/train_subtask2_grouped.csv",
                    "53e51b461da8e2964a4a00a2b110bfb4a3d216298fe756585e4833bfac09b702",
                ),
                "test": Source(
                    "data/V2/dev_subtask2_grouped.csv",
                    "82da71f12e60f5b0d2cc236b57ca44ce68f75c3047a55f9901d1dd194bf7c367",
                ),
            },
        ),
        Corpus(
            "fincausal2020",
            "yseop/YseopLab",
            "88d7da13a83fdbfc1f9343fb7f6e6cf04c9fe234",
            "CC0",
            read_fincausal,
            {
                "train": Source(
                    "FNP_2020_FinCausal/data/practice/fnp2020-fincausal2-task2.csv",
                    "3c587ca5afe0bd8532bc3cbe22fab40426f59d4a1c3efe37bcf14fee39dd0575",
                ),
                "test": Source(
                    "FNP_2020_FinCausal/data/trial/fnp2020-fincausal-task2.csv",
                    "35bb48b6d1efaa0622aa9745501ee547e7ca6102eeec7c49d931779a4e710561",
                ),
            },
        ),
        Corpus(
            "cec",
            "shijiebei2009/CEC-Corpus",
            "3779039d69e1cb0343ebe4364769136aeb13548a",
            "none stated",
            read_cec,
            {
                "train": Source("CEC/", "71dafcbaf0e132943f3a9057a7fe05495bebe317df70a91ac09207e8e562b2c6"),
            },
        ),
        Corpus(
            "zh-financial",
            "windszzlang/CBCP_End2End_Causality_Extraction",
            "c0fb7f09d3138698efb1fc389eba7ea9547a5193",
            "unclear",
            read_zh_financial,
            {
                "train": Source(
                    "data/financial_causality_quadruple/train.json",
                    "540295020cf79b2abf2cc111d43f53f517b922ae292a49710d7ed8a7f637d189",
                ),
                "validation": Source(
                    "data/financial_causality_quadruple/valid.json",
                    "92f758112f462ac881e28b2a8876891444f1d5bf6e46e2fc72928227661ca9cd",
                ),
                "test": Source(
                    "data/financial_causality_quadruple/test.json",
                    "1b9be643199bb3e5b1dd8ae4c7b30e22c222177d9a92fb8dc8f4d01117f93387",
                ),
            },
        ),
        Corpus(
            "icdm2020",
            "MAS-KE/ICDM_2020_KGC",
            "b33dcb1e50d52b3cdac9b34a73f69d2c790639bd",
            "none stated",
            read_icdm,
            {
                "train": Source(
                    "raw_data/train.json", "c01d174049710130c2588aca46a1599717a10dc44ddaeee6a314429d6b2ddac0"
                ),
                "test": Source("raw_data/dev.json", "0fad51343c06abac785a1d65b6abcb90f1801d8afb2b6c68eb0ee5e18c9aa26d"),
            },
        ),
        Corpus(
            "aste-14res",
            "xuuuluuu/SemEval-Triplet-data",
            "d0df6600b259b6114de23cc5047c7e776cd89750",
            "none stated",
            read_aste,
            {
                "train": Source(
                    "ASTE-Data-V2-EMNLP2020/14res/train_triplets.txt",
                    "feec35b67e697ad6908f14e8579fc3a025714485976784db0bf4018ddb32e97e",
                ),
                "validation": Source(
                    "ASTE-Data-V2-EMNLP2020/14res/dev_triplets.txt",
                    "80a7a26e642df87db2c9ae7e1173827cb718c2ff88f11614f5c652163b1d62d1",
                ),
                "test": Source(
                    "ASTE-Data-V2-EMNLP2020/14res/test_triplets.txt",
                    "e3dcc31f520bc2e654fc6b2c588bb3e0c7f0f24b93a56dc585a3079480d871a5",
                ),
            },
        ),
    ]
}
