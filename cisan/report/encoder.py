"""Sentence embeddings of phrases."""

from collections.abc import Sequence

import numpy as np
import torch
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from cisan.model.language import is_illegible
from cisan.model.modeling_cisan import LOADING
from cisan.model.torch_engine import BATCH_TOKENS, has_native_bf16, pad_windows
from cisan.model.windows import batches_by_length
from cisan.runtime.opening import opening

NAME = "sentence-transformers/all-MiniLM-L6-v2"
LONGEST = 128  # tokens


class Encoder:
    def __init__(self) -> None:
        with opening(NAME):
            self.model = AutoModel.from_pretrained(NAME, **LOADING).eval()
            self.tokenizer: Tokenizer = AutoTokenizer.from_pretrained(NAME).backend_tokenizer
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(LONGEST)

    def reads(self, phrase: str) -> bool:
        return not is_illegible(phrase, self.tokenizer)

    def knows(self, word: str) -> bool:
        """Words that it reads in pieces lie near words of like spelling, whatever they mean."""
        return self.tokenizer.token_to_id(word) is not None

    @torch.inference_mode()
    def embed(self, phrases: Sequence[str]) -> dict[str, np.ndarray]:
        """A unit vector for each phrase."""
        whole = [phrase.encode(errors="replace").decode() for phrase in phrases]  # the tokenizer refuses half an emoji
        windows = [encoding.ids for encoding in self.tokenizer.encode_batch_fast(whole)]
        vectors: dict[str, np.ndarray] = {}
        with torch.autocast("cpu", torch.bfloat16, enabled=has_native_bf16(on_gpu=False)):
            for batch in batches_by_length(windows, BATCH_TOKENS):
                inputs = pad_windows([windows[index] for index in batch], self.model.config.pad_token_id)
                states = self.model(**inputs).last_hidden_state.float()  # (batch, tokens, width)
                sums = (states * inputs["attention_mask"][..., None]).sum(1)  # (batch, width)
                units = torch.nn.functional.normalize(sums).numpy()
                vectors.update(zip((phrases[index] for index in batch), units, strict=True))
        return vectors
