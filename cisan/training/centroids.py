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
from cisan.model.document import CAUSE, EFFECT, Document
from cisan.model.errors import CisanError

from .data import flag
from .encoders import check_legible
from .ngrams import Ngram, Occurrence, choose_ngram_size, ngrams_of, rank_ngrams, words
from .phrases import read_phrases

FORMAT_VERSION = 1
MOST_NGRAMS = 4000
NEAREST = 5
NO_WORD = -(2**31)

logger = logging.getLogger("cisan")


@dataclass(kw_only=True)
class NgramArguments:
    ngram_size: int | None = flag(None, "Words in an n-gram. Default: the commonest event length, at most 4.")
    num_clusters: int = flag(100, "Centroids, and so filters for each window size.")
    share: float = flag(0.5, "The share of each label's ranking that is kept.")
    smoothing: float = flag(1.0, "The b of the ranking.")
    in_context: bool = flag(False, "Embed each n-gram in the first text that has it, not alone.")
    cause_phrases: str | None = flag(None, "A text file of causes that you know of, one on each line.")
    effect_phrases: str | None = flag(None, "The same for effects.")

    def __post_init__(self) -> None:
        if min(self.num_clusters, self.share, self.smoothing, 1 if self.ngram_size is None else self.ngram_size) <= 0:
            raise CisanError("--ngram_size, --num_clusters, --share and --smoothing must be above 0")

    def phrases(self) -> list[Document]:
        lists = {CAUSE: self.cause_phrases, EFFECT: self.effect_phrases}
        return [phrase for label, path in lists.items() if path for phrase in read_phrases(path, label)]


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
    if phrases := arguments.phrases():
        check_legible(phrases, tokenizer, encoder.name_or_path)
    size = arguments.ngram_size or choose_ngram_size(documents or phrases)
    if all(len(words(document.text)) < size for document in (*documents, *phrases)):
        raise CisanError(f"no text has {size} words, so there are no n-grams; lower --ngram_size")
    rankings = rank_ngrams(documents, size, arguments.smoothing)
    kept = (top[: min(ceil(arguments.share * len(top)), MOST_NGRAMS // len(rankings))] for top in rankings.values())
    ranked, known = dict.fromkeys(ngram for top in kept for ngram, _ in top), _first_occurrences(phrases, size)
    ngrams = list(ranked | known)
    # A short list would vanish among the data's n-grams, so it weighs at least as much as they do.
    weights = [max(len(ranked) / len(known), 1) if ngram in known else 1 for ngram in ngrams]
    places = known | _first_occurrences(documents, size) if arguments.in_context else {}
    occurrences = [places.get(ngram) or Occurrence.alone(ngram, size) for ngram in ngrams]
    logger.info(f"clustering {len(ngrams)} n-grams")
    vectors = _embed(occurrences, size, encoder, tokenizer).flatten(1)
    clusters = min(arguments.num_clusters, len(vectors.round(decimals=3).unique(dim=0)))
    if clusters < arguments.num_clusters:
        logger.warning(
            f"there are too few n-grams for {arguments.num_clusters} clusters: "
            f"{clusters} filters are seeded, and the others start at random"
        )
    means = KMeans(clusters, n_init=1, random_state=0).fit(vectors.numpy(), sample_weight=weights)
    distances = torch.from_numpy(means.transform(vectors.numpy()))  # (n-grams, clusters)
    nearest = [
        [" ".join(ngrams[index]) for index in column.argsort()[:NEAREST].tolist() if means.labels_[index] == cluster]
        for cluster, column in enumerate(distances.T)
    ]
    centres = torch.from_numpy(means.cluster_centers_).view(clusters, size, -1)
    return Centroids(centres, nearest, encoder.name_or_path, fingerprint(encoder))


def _first_occurrences(documents: Sequence[Document], size: int) -> dict[Ngram, Occurrence]:
    return {
        ngram: occurrence
        for document in reversed(documents)
        for span in document.spans
        for ngram, occurrence in ngrams_of(document.text, span, size)
    }


@torch.no_grad()
def _embed(
    occurrences: Sequence[Occurrence], size: int, encoder: PreTrainedModel, tokenizer: Any, batch_size: int = 128
) -> Tensor:
    """(n-grams, n, hidden): each word is the mean of its tokens, and a place with no word is zero."""
    texts = [list(occurrence.words) for occurrence in occurrences]
    positions = torch.tensor([occurrence.start for occurrence in occurrences])[:, None] + torch.arange(size)
    lengths = [len(ids) for ids in tokenizer(texts, is_split_into_words=True)["input_ids"]]
    vectors = torch.zeros(len(texts), size, encoder.config.hidden_size)
    for rows in torch.tensor(lengths).argsort(stable=True).split(batch_size):
        part = [texts[row] for row in rows.tolist()]
        batch = tokenizer(part, is_split_into_words=True, padding=True, truncation=True, return_tensors="pt")
        word_ids = [[NO_WORD if word is None else word for word in encoding.word_ids] for encoding in batch.encodings]
        members = (torch.tensor(word_ids)[:, None] == positions[rows, :, None]).float()  # (rows, n, tokens)
        vectors[rows] = members / members.sum(-1, keepdim=True).clamp(min=1) @ encoder.eval()(**batch)[0]
    return vectors
