"""CISAN over any Hub encoder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, PreTrainedModel, initialization
from transformers.utils import ModelOutput, can_return_tuple

from .configuration_cisan import CisanConfig
from .crf import PointerHead, TagHead
from .errors import CisanError
from .lattice import FORBIDDEN
from .layers import BiLSTM, Convolutions, DilatedConvolutions, SelfAttention, fast_products
from .pair_head import PairHead
from .tagging import WordSpan, find_spans, span_table
from .tags import IGNORED, TagScheme, tag_scheme
from .words import Words, token_kinds

if TYPE_CHECKING:  # named here so that every save copies it
    from .pipeline_cisan import CauseEffectPipeline  # noqa: F401

TAG_WEIGHT_BESIDE_PAIRS = 0.2
# On a GPU, transformers would otherwise fetch compiled kernels from the Hub and run them, and fail offline.
LOADING = {"dtype": torch.float32, "trust_remote_code": False, "use_kernels": False}


@dataclass
class CisanModelOutput(ModelOutput):
    """`last_hidden_state` is (batch, tokens, size): each token holds the features of its word."""

    last_hidden_state: Tensor | None = None


@dataclass
class CisanOutput(ModelOutput):
    """Positions are inclusive token indexes, and rows of -100 are padding. Training mode decodes nothing.

    Attributes:
        logits: (batch, tokens, tags). Max-marginals, whose argmax is the CRF's best path; emissions in training mode.
        spans: (batch, spans, 4). First token, last token, tag, posterior.
        pairs: (batch, candidates, 7). First and last token of cause, effect and signal, then the logit.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    spans: Tensor | None = None
    pairs: Tensor | None = None


class CisanPreTrainedModel(PreTrainedModel):
    config_class = CisanConfig
    config: CisanConfig
    base_model_prefix = "cisan"
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    accepts_loss_kwargs = False  # or the Trainer lets the loss grow with gradient accumulation

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, CisanModel):
            initialization.zeros_(module.token_kinds)
        elif isinstance(module, nn.Embedding):
            initialization.normal_(module.weight, std=0.02)
        elif reset := getattr(module, "reset_parameters", None):
            reset()

    @classmethod
    def from_encoder(cls, encoder: Any, centroids: Tensor | None = None, **settings: Any) -> Self:
        """A new model over an encoder or its name, with filters seeded from (clusters, n, hidden) `centroids`."""
        if not isinstance(encoder, PreTrainedModel):
            return cls.from_encoder(AutoModel.from_pretrained(encoder, **LOADING), centroids, **settings)
        tokenizer = AutoTokenizer.from_pretrained(encoder.name_or_path, trust_remote_code=False)
        if centroids is not None:
            settings.setdefault("window_sizes", window_sizes(centroids.shape[1]))
        model = cls(CisanConfig(encoder.config, **settings), encoder)
        body = model.base_model
        body.token_kinds.copy_(token_kinds(tokenizer, len(body.token_kinds)))
        if centroids is not None:
            body.blocks["convolutions"].infuse(centroids)
        return model


def window_sizes(ngram_size: int) -> list[int]:
    """Windows with one and two free positions on each side of an n-gram."""
    return [ngram_size + 2, ngram_size + 4]


class CisanModel(CisanPreTrainedModel):
    """The encoder, aligned to words, and the blocks above it."""

    token_kinds: Tensor

    def __init__(self, config: CisanConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self.encoder = encoder or AutoModel.from_config(config.encoder_config, trust_remote_code=False)
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None
        self.register_buffer("token_kinds", torch.zeros(config.encoder_config.vocab_size, dtype=torch.uint8))
        self.dropout = nn.Dropout(config.dropout)
        self.blocks = nn.ModuleDict()
        size = config.encoder_config.hidden_size
        if config.window_sizes:
            self.blocks["convolutions"] = Convolutions(size, config.window_sizes, config.num_filters)
            size = len(config.window_sizes) * config.num_filters
        if config.dilations:
            self.blocks["dilated"] = DilatedConvolutions(size, config.dilations, config.num_filters)
            size = DilatedConvolutions.ROUNDS * config.num_filters
        if config.attention_heads:
            self.blocks["attention"] = SelfAttention(size, config.attention_heads)
            size *= 2
        if config.lstm_size:
            self.blocks["lstm"] = BiLSTM(size, config.lstm_size)
            size = 2 * config.lstm_size
        self.output_size = size
        self.post_init()

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.get_input_embeddings()

    def read(
        self, input_ids: Tensor, attention_mask: Tensor | None, token_type_ids: Tensor | None
    ) -> tuple[Words, Tensor, Tensor]:
        """The words, their (batch, words, hidden) encoder states, and their (batch, words, size) features."""
        is_real = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        words = Words(input_ids, is_real, self.token_kinds, self.config.reads_subject)
        if self.config.reads_subject and getattr(self.encoder.config, "type_vocab_size", 0) > 1:
            token_type_ids = words.is_second_part.long()
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        with fast_products(self.encoder):
            states = self.encoder(input_ids=input_ids, attention_mask=attention_mask, **types)[0]
        features = states = self.dropout(words.pool(states))
        for block in self.blocks.values():
            features = self.dropout(block(features, words.mask))
        return words, states, features

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        **kwargs: Any,
    ) -> CisanModelOutput:
        words, _, features = self.read(input_ids, attention_mask, token_type_ids)
        return CisanModelOutput(last_hidden_state=words.spread(features) * words.is_text[..., None])


class CisanForTokenClassification(CisanPreTrainedModel):
    """CISAN with its tag head and, if configured, the pair head."""

    def __init__(self, config: CisanConfig, encoder: PreTrainedModel | None = None) -> None:
        super().__init__(config)
        self.cisan = CisanModel(config, encoder)
        head = PointerHead if config.decoding == "pointers" else TagHead
        self.tag_head = head(self.cisan.output_size, config.num_labels, config.use_crf, config.types_second)
        pair_input = config.encoder_config.hidden_size + self.cisan.output_size
        self.pair_head = PairHead(pair_input, config.pair_size) if config.pair_size else None
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        pair_positions: Tensor | None = None,
        **kwargs: Any,
    ) -> CisanOutput:
        """`labels` is (batch, tokens), read at each word's first token. `pair_positions` is (batch, pairs, 6)."""
        words, states, features = self.cisan.read(input_ids, attention_mask, token_type_ids)
        if self.config.reads_subject and not (words.is_second_part & words.is_text).any():
            raise CisanError("this model reads a text for a subject; give both, as in tokenizer(subject, text)")
        scheme = tag_scheme(self.config.tags)
        emissions = self.tag_head(features)
        pair_features = torch.cat([states, features], dim=-1)

        loss = None
        if labels is not None:
            tags = labels.gather(1, words.first_token).masked_fill(~words.mask, IGNORED)
            loss = self.tag_head.loss(emissions, tags, scheme)
            if self.pair_head is not None and pair_positions is not None:
                pair_loss = self.pair_head.loss(pair_features, words.mask, _look_up(words.of_token, pair_positions))
                loss = pair_loss + TAG_WEIGHT_BESIDE_PAIRS * loss
        if self.training:
            return CisanOutput(loss=loss, logits=words.spread(emissions))

        lattice = self.tag_head.lattice(emissions, words.lengths, scheme)
        found = list(find_spans(lattice, self.config.decoding))
        scores = lattice.max_marginals() if self.config.decoding == "path" else _tag_scores(found, emissions, scheme)
        logits = _token_logits(emissions.new_tensor(scores), words, scheme)
        spans = span_table(found, words.first_token.numpy(force=True), words.last_token.numpy(force=True))
        return CisanOutput(loss, logits, logits.new_tensor(spans), self.pair_table(pair_features, words))

    def pair_table(self, features: Tensor, words: Words) -> Tensor:
        """The output's `pairs`."""
        if self.pair_head is None:
            return torch.full((features.shape[0], 1, 7), float(IGNORED), device=features.device)
        positions, logits = self.pair_head.candidates(features, words.mask)
        return torch.cat([_to_tokens(positions, words).float(), logits[..., None]], dim=-1)


def _look_up(table: Tensor, positions: Tensor) -> Tensor:
    """Each row's positions through that row of the (batch, length) table; -100 stays."""
    found = table.gather(1, positions.flatten(1).clamp(min=0)).view(positions.shape)
    return found.masked_fill(positions == IGNORED, IGNORED)


def _to_tokens(ranges: Tensor, words: Words) -> Tensor:
    """(first word, last word) columns to (first token, last token) columns."""
    firsts, lasts = _look_up(words.first_token, ranges[..., ::2]), _look_up(words.last_token, ranges[..., 1::2])
    return torch.stack([firsts, lasts], dim=-1).flatten(2)


def _tag_scores(found: list[list[WordSpan]], emissions: Tensor, scheme: TagScheme) -> np.ndarray:
    """(batch, words, tags): log-probabilities that spell out spans which came from no path."""
    chances = np.zeros(emissions.shape)
    for row, spans in enumerate(found):
        for first, last, tag, score in spans:
            chances[row, first, tag] = chances[row, first + 1 : last + 1, scheme.inner[tag]] = score
    chances[..., scheme.labels.index("")] = 1 - chances.sum(-1)
    return np.log(chances.clip(1e-9))


def _token_logits(scores: Tensor, words: Words, scheme: TagScheme) -> Tensor:
    """Word scores as the stock pipeline needs them: a word's later tokens say I-x, and special tokens say O."""
    first = words.spread(scores)  # (batch, tokens, tags)
    inner = torch.as_tensor(scheme.inner, device=scores.device).expand_as(first)
    later = torch.full_like(first, FORBIDDEN).scatter_reduce(-1, inner, first, "amax")
    outside = first.new_tensor([FORBIDDEN if label else 0 for label in scheme.labels])
    return torch.where(words.is_first[..., None], first, torch.where(words.is_text[..., None], later, outside))


CisanModel.register_for_auto_class("AutoModel")
CisanForTokenClassification.register_for_auto_class("AutoModelForTokenClassification")
