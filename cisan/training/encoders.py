"""Which encoder suits a set of texts, and what it can read."""

import logging
from collections import Counter
from collections.abc import Sequence
from typing import Any

from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedModel

from cisan.auto import CisanConfig
from cisan.model.document import Document
from cisan.model.errors import CisanError
from cisan.model.language import is_illegible, languages
from cisan.model.modeling_cisan import LOADING
from cisan.runtime.opening import opening

DEFAULT_ENCODERS = {"English": "FacebookAI/roberta-base", "Chinese": "google-bert/bert-base-chinese"}
MULTILINGUAL_ENCODER = "FacebookAI/xlm-roberta-base"
# A tokenizer that reads all of these is taken to be multilingual.
PROBES = ("Сильный дождь затопил шахту", "暴雨导致矿井被淹")
NOTABLE_SHARE = 0.05
SAMPLE = 2000

logger = logging.getLogger("cisan")


def languages_of(documents: Sequence[Document]) -> list[str]:
    """The languages with a notable share of the texts, the commonest first."""
    texts = [document.text for document in documents[:: len(documents) // SAMPLE + 1]]
    counts = Counter(found[0] for found in map(languages, texts) if found) or Counter(languages(" ".join(texts))[:1])
    return [language for language, count in counts.most_common() if count >= NOTABLE_SHARE * counts.total()]


def default_encoder(documents: Sequence[Document], for_english: str | None = None) -> str:
    found = languages_of(documents)
    if for_english and found == ["English"]:
        return for_english
    return DEFAULT_ENCODERS.get(found[0], MULTILINGUAL_ENCODER) if len(found) == 1 else MULTILINGUAL_ENCODER


def load_encoder(name: str) -> PreTrainedModel:
    with opening(name):
        encoder = AutoModel.from_pretrained(name, **LOADING)
    if isinstance(encoder.config, CisanConfig):
        raise CisanError(f"{name} is a trained cisan model; name a plain encoder")
    return encoder


def load_tokenizer(name: str) -> Any:
    with opening(name):
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        # With the space, a byte-pair tokenizer treats a text's first word like any other.
        return AutoTokenizer.from_pretrained(name, config=config, add_prefix_space=True, trust_remote_code=False)


def check_legible(documents: Sequence[Document], tokenizer: Any, name: str) -> None:
    illegible = [document for document in documents if is_illegible(document.text, tokenizer.backend_tokenizer)]
    if not illegible:
        return
    problem = f"{name} cannot read {len(illegible)} of {len(documents)} texts, such as {illegible[0].text[:30]!r}"
    if len(illegible) > NOTABLE_SHARE * len(documents):
        raise CisanError(f"{problem}; use --model_name_or_path {default_encoder(documents)}")
    logger.warning(problem)


def readable_languages(documents: Sequence[Document], tokenizer: Any) -> list[str] | None:
    """A model on a one-language encoder reads only what it was trained on. `None` sets no limit."""
    is_multilingual = not any(is_illegible(probe, tokenizer.backend_tokenizer) for probe in PROBES)
    return None if is_multilingual else languages_of(documents) or None
