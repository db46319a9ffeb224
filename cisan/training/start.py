"""What a run starts from: the user's choice or, without one, what suits the data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cisan.model.document import CAUSE, EFFECT, SIGNAL, Document, role
from cisan.runtime.builtin import DEFAULT_MODEL
from cisan.runtime.locating import resolve

from . import static
from .arguments import INFUSING, EncoderArguments, ModelArguments
from .encoders import check_legible, default_encoder, languages_of
from .presets import PRESETS, default_preset, has_subjects

FEW_TEXTS = 256  # as far as the learning curves go


def with_warm_start(documents: Sequence[Document], options: ModelArguments) -> ModelArguments:
    """A few English causes and effects teach the built-in model far more than they teach a new one."""
    labels = {role(span.label) for document in documents for span in document.spans}
    suits = len(documents) <= FEW_TEXTS and labels - {SIGNAL} == {CAUSE, EFFECT} and not has_subjects(documents)
    is_chosen = options.given("model_name_or_path", "preset", "ngram_size", *INFUSING)
    if suits and not is_chosen and languages_of(documents) == ["English"]:
        return replace(options, model_name_or_path=DEFAULT_MODEL)
    return options


def title_of_start(documents: Sequence[Document], options: EncoderArguments) -> str:
    """As the user knows it."""
    preset = PRESETS[options.preset or default_preset(documents)]
    return options.word_vectors or options.model_name_or_path or default_encoder(documents, preset.english_encoder)


def locate_start(title: str, options: EncoderArguments) -> str:
    """As `from_pretrained` takes it."""
    if options.word_vectors:
        return str(static.from_glove(title))
    is_static = options.preset is not None and PRESETS[options.preset].is_static
    return str(static.from_table(resolve(title))) if is_static else resolve(title)


def check_start(documents: Sequence[Document], tokenizer: Any, title: str, options: EncoderArguments) -> None:
    (static.check_coverage if options.word_vectors else check_legible)(documents, tokenizer, title)
