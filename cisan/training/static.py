"""Static word vectors, as an encoder with no layers: it trains, saves and exports as any other does."""

import hashlib
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import BertConfig, BertModel, BertTokenizer

from cisan.model.document import Document
from cisan.model.errors import CisanError, located
from cisan.runtime.cache import cached, digest_of
from cisan.runtime.opening import quietly

from .encoders import load_encoder, load_tokenizer

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")
POSITIONS = 514
NUMBER = re.compile(r"-?[\d.]*\d(e-?\d+)?")
NOTABLY_UNKNOWN, MOSTLY_UNKNOWN = 0.05, 0.5
FORM = "each line is a word and its numbers, as in GloVe"

logger = logging.getLogger("cisan")


def from_table(name: str) -> Path:
    """The folder of the static encoder that is made of this encoder's word-embedding table."""
    encoder = load_encoder(name)
    table = encoder.get_input_embeddings().weight
    version = hashlib.sha256(table.numpy(force=True).tobytes()).hexdigest()[:16]
    return cached("static", _place(name), version, lambda folder: _save(table, load_tokenizer(name), folder))


def from_glove(name: str) -> Path:
    """The same for a GloVe-format file. A large one takes a minute to read, which is why the folder is kept."""
    if not (path := Path(name)).is_file():
        raise CisanError(f"{name}: there is no such file; give --word_vectors a text file in which {FORM}")

    def build(folder: Path) -> None:
        with located(name):
            vectors = read_glove(path)
        known = np.stack(list(vectors.values()))
        rows = dict.fromkeys(SPECIAL_TOKENS, known.mean(0)) | vectors
        is_uncased = all(word == word.lower() for word in vectors if word.isalpha())
        vocabulary = {word: index for index, word in enumerate(rows)}
        tokenizer = BertTokenizer(vocabulary, do_lower_case=is_uncased, strip_accents=False)
        _save(torch.from_numpy(np.stack(list(rows.values()))), tokenizer, folder)

    return cached("static", _place(str(path.resolve())), digest_of([path]), build)


def read_glove(path: Path) -> dict[str, np.ndarray]:
    """Word2vec's and fastText's text files too, which differ by a first line of two counts."""
    vectors: dict[str, np.ndarray] = {}
    size = 0
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            cells = line.replace("\t", " ").rstrip().split(" ")
            if cells == [""] or (not vectors and len(cells) == 2 and "".join(cells).isdecimal()):
                continue
            size = size or max(len(cells) - 1, 2)
            try:
                vector = np.array(cells[-size:], dtype=np.float32)
            except ValueError:
                vector = np.array([np.nan])
            # A few of GloVe's own words hold spaces, so only a further number shows a line to be too long.
            is_too_long = len(cells) > size + 1 and NUMBER.fullmatch(cells[-size - 1])
            if len(cells) <= size or is_too_long or not np.isfinite(vector).all():
                raise CisanError(f"line {number} is not a word and {size} numbers; give a text file in which {FORM}")
            vectors.setdefault(" ".join(cells[:-size]), vector)
    if not vectors:
        raise CisanError(f"there are no vectors; give a text file in which {FORM}")
    return vectors


def check_coverage(documents: Sequence[Document], tokenizer: Any, name: str) -> None:
    """All words without a vector read as one, the mean of the others."""
    encodings = tokenizer.backend_tokenizer.encode_batch([each.text for each in documents], add_special_tokens=False)
    unknown = np.mean([token == tokenizer.unk_token_id for encoding in encodings for token in encoding.ids])
    problem = f"{name} has no vector for {unknown:.0%} of the words in the data"
    if unknown > MOSTLY_UNKNOWN:
        raise CisanError(f"{problem}; give vectors for its language, which for Chinese hold single characters")
    if unknown > NOTABLY_UNKNOWN:
        logger.warning(problem)


def _place(source: str) -> str:
    return hashlib.sha256(source.encode()).hexdigest()[:16]


@torch.no_grad()
def _save(table: Tensor, tokenizer: Any, folder: Path) -> None:
    words, size = table.shape
    config = BertConfig(
        vocab_size=words,
        hidden_size=size,
        num_hidden_layers=0,
        num_attention_heads=1,
        hidden_dropout_prob=0.0,
        max_position_embeddings=POSITIONS,
        pad_token_id=tokenizer.pad_token_id,
    )
    encoder = BertModel(config, add_pooling_layer=False)
    encoder.embeddings.word_embeddings.weight.copy_(table)
    encoder.embeddings.position_embeddings.weight.zero_()
    encoder.embeddings.token_type_embeddings.weight.zero_()
    with quietly():
        encoder.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
