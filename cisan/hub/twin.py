"""A model's twin of a stock architecture: its encoder under a linear head, fitted to its tags."""

from collections import deque
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from random import Random
from typing import Any

import torch
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModelForTokenClassification, get_linear_schedule_with_warmup, pipeline

from cisan.model.document import Document, Span, whole_characters
from cisan.model.errors import CisanError
from cisan.model.tags import IGNORED, OUTSIDE, tag_scheme
from cisan.model.torch_engine import has_native_bf16, pad_windows
from cisan.model.windows import batches_by_length
from cisan.runtime.opening import quietly

Window = tuple[int, ...]

BATCH_TOKENS = 512
HEAD_RATE = 3e-3
# A head alone cannot do the work of the blocks and the CRF, so the encoder learns too: the wider, the slower.
ENCODER_RATE_BY_WIDTH = 0.1
# One stray tag cuts a span in three, so neighbours that share a tag are held to the same probabilities.
SMOOTHING = 5.0
# Under that, a weak encoder may settle for tagging nothing. A twin that finds less of the spans is fitted without it.
LEAST_RECALL = 0.5


def fitted_twin(model: Any, windows: Sequence[Window], steps: int) -> Any:
    for smoothing in SMOOTHING, 0:
        with torch.random.fork_rng():
            torch.manual_seed(0)
            twin = make_twin(model)
        if _fit(twin, model, windows, steps, smoothing) >= LEAST_RECALL:
            break
    return twin


def make_twin(model: Any) -> Any:
    """It has no B- tags: a stray one would cut a span, and two spans of one label seldom touch."""
    config = deepcopy(model.config.encoder_config)
    labels = filter(None, dict.fromkeys(tag_scheme(model.config.tags).labels))
    config.id2label = dict(enumerate([OUTSIDE, *(f"I-{label}" for label in labels)]))
    config.label2id = {tag: index for index, tag in config.id2label.items()}
    try:
        twin = AutoModelForTokenClassification.from_config(config, trust_remote_code=False)
    except ValueError:
        raise CisanError(f"transformers has no tagger for {config.model_type}; publish a Space instead") from None
    twin.base_model.load_state_dict(model.cisan.encoder.state_dict(), strict=False)  # less any pooler
    twin.get_input_embeddings().requires_grad_(False)
    return twin.to(model.device).eval()  # dropout would only slow so short a run


def _fit(twin: Any, model: Any, windows: Sequence[Window], steps: int, smoothing: float) -> float:
    """Gives the share of the spans' tokens that were tagged rightly in the last steps."""
    labels = tag_scheme(model.config.tags).labels
    to_twin = torch.tensor([twin.config.label2id[f"I-{label}" if label else OUTSIDE] for label in labels])
    head = [*twin.classifier.parameters()]
    rest = [weight for name, weight in twin.named_parameters() if weight.requires_grad and "classifier" not in name]
    rate = min(ENCODER_RATE_BY_WIDTH / twin.config.hidden_size, HEAD_RATE)
    groups: list[dict[str, Any]] = [{"params": rest}, {"params": head, "lr": HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    uses_bf16 = has_native_bf16(on_gpu=twin.device.type == "cuda")

    taught: dict[tuple[Window, ...], Tensor] = {}
    hits: deque[Tensor] = deque(maxlen=10)
    for batch in tqdm(islice(_batches(windows), steps), "Fitting the twin", steps, leave=False, disable=None):
        inputs = {key: it.to(twin.device) for key, it in pad_windows(batch, twin.config.pad_token_id or 0).items()}
        with torch.autocast(twin.device.type, torch.bfloat16, uses_bf16):
            if batch not in taught:
                with torch.no_grad():
                    tags = to_twin.to(twin.device)[model(**inputs).logits.argmax(-1)]
                taught[batch] = tags.masked_fill(inputs["attention_mask"] == 0, IGNORED)
            logits = twin(**inputs).logits
        hits.append((logits.argmax(-1) == taught[batch])[taught[batch] > 0])
        _loss(logits.float(), taught[batch], smoothing).backward()
        torch.nn.utils.clip_grad_norm_([*rest, *head], 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return float(torch.cat([*hits]).float().mean())


def _batches(windows: Sequence[Window]) -> Iterator[tuple[Window, ...]]:
    random = Random(0)
    mixed = random.sample(windows, len(windows))
    batches = [tuple(mixed[index] for index in batch) for batch in batches_by_length(mixed, BATCH_TOKENS)]
    while True:
        yield from random.sample(batches, len(batches))


def _loss(logits: Tensor, tags: Tensor, smoothing: float) -> Tensor:
    """`logits` is (batch, tokens, tags), and `tags` is (batch, tokens)."""
    is_same = (tags.diff() == 0) & (tags[:, 1:] != IGNORED)  # (batch, tokens - 1)
    jumps = logits.softmax(-1).diff(dim=1).abs().sum(-1)  # (batch, tokens - 1)
    roughness = jumps[is_same].sum() / is_same.sum().clamp(min=1)
    return torch.nn.functional.cross_entropy(logits.transpose(1, 2), tags) + smoothing * roughness


def tagged(twin: Any, tokenizer: Any, documents: Sequence[Document]) -> list[Document]:
    """The documents with the spans that the stock pipeline finds, as the widget shows them."""
    with quietly():
        tagger = pipeline(
            "token-classification", twin, tokenizer=tokenizer, device=twin.device, aggregation_strategy="simple"
        )
        found = tagger([whole_characters(document.text) for document in documents], stride=0)

    def spans(text: str, entities: Sequence[Any]) -> Iterator[Span]:
        for entity in entities:
            words = text[entity["start"] : entity["end"]].lstrip()  # some tokenizers count the space before a word
            if words:
                yield Span.of(text, entity["end"] - len(words), entity["end"], entity["entity_group"])

    return [
        replace(document, spans=tuple(spans(document.text, entities)), pairs=())
        for document, entities in zip(documents, found, strict=True)
    ]
