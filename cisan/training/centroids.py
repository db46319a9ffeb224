"""Prior knowledge: the best n-grams, embedded and clustered, and the file that holds the centroids."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from sklearn.cluster import KMeans
from torch import Tensor
from transformers import PreTrainedModel

from cisan.formats.writing import replacing
from cisan.model.document import Document
from cisan.model.errors import CisanError

from .data import flag
from .ngrams import Ngram, choose_ngram_size, rank_ngrams

FORMAT_VERSION = 1
MOST_NGRAMS = 4000
NEAREST = 5

logger = logging.getLogger("cisan")


@dataclass
class NgramArguments:
    ngram_size: int | None = flag(None, "Words in an n-gram. Default: the commonest event length, at most 4.")
    num_clusters: int = flag(100, "Centroids, and so filters for each window size.")
    share: float = flag(0.5, "The share of each label's ranking that is kept.")
    smoothing: float = flag(1.0, "The b of the ranking.")

    def __post_init__(self) -> None:
        if min(self.num_clusters, self.share, self.smoothing, 1 if self.ngram_size is None else self.ngram_size) <= 0:
            raise CisanError("--ngram_size, --num_clusters, --share and --smoothing must be above 0")


@dataclass(frozen=True)
class Centroids:
    vectors: Tensor  # (clusters, n, hidden)
    nearest: list[list[str]]  # each cluster's most central n-grams
    encoder: str
    fingerprint: str

    def save(self, path: Path) -> None:
        metadata = {"format_version": str(FORMAT_VERSION), "encoder": self.encoder, "fingerprint": self.fingerprint}
        with replacing(path) as partial:
            partial.write_bytes(save({"centroids": self.vectors}, metadata | {"nearest": json.dumps(self.nearest)}))

    @classmethod
    def load(cls, path: str) -> "Centroids":
        try:
            with safe_open(path, "pt") as file:
                metadata = file.metadata() or {}
                if int(metadata["format_version"]) > FORMAT_VERSION:
                    raise CisanError(f"{path}: these centroids are from a newer cisan; upgrade cisan")
                vectors = file.get_tensor("centroids")
                return cls(vectors, json.loads(metadata["nearest"]), metadata["encoder"], metadata["fingerprint"])
        except (OSError, SafetensorError, KeyError):
            raise CisanError(f"{path}: there is no centroid file here; make one with prepare_ngrams.py") from None


def fingerprint(encoder: PreTrainedModel) -> str:
    """The same for one encoder under any name or path, and different once it is fine-tuned."""
    matrices = [weight for weight in encoder.parameters() if weight.ndim == 2]
    sample = torch.cat([matrices[index][:8].flatten() for index in (0, len(matrices) // 2)])
    return hashlib.sha256(sample.numpy(force=True).tobytes()).hexdigest()[:16]


def make_centroids(
    documents: Sequence[Document], encoder: PreTrainedModel, tokenizer: Any, arguments: NgramArguments
) -> Centroids:
    size = arguments.ngram_size or choose_ngram_size(documents)
    rankings = rank_ngrams(documents, size, arguments.smoothing)
    if not rankings:
        raise CisanError(f"no labelled span has {size} words, so there are no n-grams; lower --ngram_size")
    kept = (top[: min(ceil(arguments.share * len(top)), MOST_NGRAMS // len(rankings))] for top in rankings.values())
    ngrams = list(dict.fromkeys(ngram for top in kept for ngram, _ in top))
    logger.info(f"clustering {len(ngrams)} n-grams")
    vectors = _embed(ngrams, encoder, tokenizer).flatten(1)
    clusters = min(arguments.num_clusters, len(vectors.round(decimals=3).unique(dim=0)))
    if clusters < arguments.num_clusters:
        logger.warning(
            f"there are too few n-grams for {arguments.num_clusters} clusters: "
            f"{clusters} filters are seeded, and the others start at random"
        )
    means = KMeans(clusters, n_init=1, random_state=0).fit(vectors.numpy())
    distances = torch.from_numpy(means.transform(vectors.numpy()))  # (n-grams, clusters)
    nearest = [
        [" ".join(ngrams[index]) for index in column.argsort()[:NEAREST].tolist() if means.labels_[index] == cluster]
        for cluster, column in enumerate(distances.T)
    ]
    centres = torch.from_numpy(means.cluster_centers_).view(clusters, size, -1)
    return Centroids(centres, nearest, encoder.name_or_path, fingerprint(encoder))


@torch.no_grad()
def _embed(ngrams: Sequence[Ngram], encoder: PreTrainedModel, tokenizer: Any, batch_size: int = 128) -> Tensor:
    """(n-grams, n, hidden): each n-gram is read alone, and each word is the mean of its tokens."""
    lengths = [len(ids) for ids in tokenizer(list(map(list, ngrams)), is_split_into_words=True)["input_ids"]]
    vectors = torch.zeros(len(ngrams), len(ngrams[0]), encoder.config.hidden_size)
    for rows in torch.tensor(lengths).argsort(stable=True).split(batch_size):
        texts = [list(ngrams[row]) for row in rows.tolist()]
        batch = tokenizer(texts, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt")
        word_ids = [[-1 if word is None else word for word in encoding.word_ids] for encoding in batch.encodings]
        members = (torch.tensor(word_ids)[:, None] == torch.arange(len(texts[0]))[:, None]).float()  # (rows, n, tokens)
        vectors[rows] = members / members.sum(-1, keepdim=True).clamp(min=1) @ encoder.eval()(**batch)[0]
    return vectors
