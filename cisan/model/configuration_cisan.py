"""The configuration: an encoder, the blocks that are switched on, and how text is read."""

from copy import deepcopy
from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from .document import CAUSE, EFFECT
from .errors import FORMAT_VERSION, check_format
from .tags import bio_tags

REMOTE_CODE = {
    "auto_map": {
        "AutoConfig": "configuration_cisan.CisanConfig",
        "AutoModel": "modeling_cisan.CisanModel",
        "AutoModelForTokenClassification": "modeling_cisan.CisanForTokenClassification",
    },
    "custom_pipelines": {
        "cause-effect": {"impl": "pipeline_cisan.CauseEffectPipeline", "pt": ["AutoModelForTokenClassification"]}
    },
}


class CisanConfig(PreTrainedConfig):
    """Configures encoder → convolutions → attention → BiLSTM → CRF, with the pair head beside the CRF.

    Args:
        encoder_config: The encoder's own configuration.
        window_sizes: One convolution for each; empty for none.
        num_filters: Filters for each window size.
        dilations: Those of a stack of iterated dilated convolutions, after the others; empty for none.
        attention_heads, lstm_size, pair_size: The size of each block; 0 switches it off.
        use_crf: Learn transitions between tags. Illegal ones are shut either way.
        types_second: Score where spans lie and which label they have apart, so that all labels teach the edges.
        decoding: `path` for the CRF's best one, `marginals` for each word's own chances, `pointers` for start and end.
        reads_subject: Read `[CLS] subject [SEP] text [SEP]`, and find spans in the text alone.
        questions: For each label, a question about `{subject}` that takes the subject's place.
        absence_mark: Precedes a subject that the text does not mention. A few hundred texts do not teach matching.
        stranger_threshold: The lowest score that is reported for such a subject.
        thins_hashtags: Read only the start of a long run of hashtags.
        fills_windows: Put as many sentences in a window as fit, not only as many as `reach` needs.
        window_length: The most tokens in a window, special ones included.
        reach: How many neighbouring sentences a pair may cover.
        calibration: Slope and intercept that turn a pair's logit into its score.
        threshold: The lowest score that is reported; `None` for 0.5 with the pair head, and for no limit without.
        languages: The languages that the model reads; `None` for all that its tokenizer does.
    """

    model_type = "cisan"
    sub_configs = {"encoder_config": AutoConfig}
    keys_to_ignore_at_inference = ["spans", "pairs"]

    def __init__(
        self,
        encoder_config: PreTrainedConfig | dict[str, Any] | None = None,
        window_sizes: list[int] | tuple[int, ...] = (3, 5),
        num_filters: int = 100,
        attention_heads: int = 4,
        lstm_size: int = 128,
        use_crf: bool = True,
        pair_size: int = 0,
        dropout: float = 0.1,
        window_length: int = 128,
        reach: int = 1,
        calibration: list[float] | tuple[float, float] = (1.0, 0.0),
        threshold: float | None = None,
        languages: list[str] | None = None,
        format_version: int = FORMAT_VERSION,
        types_second: bool = False,
        decoding: str = "path",
        reads_subject: bool = False,
        questions: dict[str, str] | None = None,
        absence_mark: str = "",
        stranger_threshold: float = 0.0,
        thins_hashtags: bool = False,
        fills_windows: bool = False,
        dilations: list[int] | tuple[int, ...] = (),
        **kwargs: Any,
    ) -> None:
        check_format(format_version)
        if not isinstance(encoder_config, PreTrainedConfig):
            encoder_config = AutoConfig.for_model(**(encoder_config or {"model_type": "bert"}))
        # A copy, since the base class resets a sub-config's attention, after which a live encoder masks no padding.
        self.encoder_config: Any = deepcopy(encoder_config)
        self.window_sizes = list(window_sizes)
        self.num_filters = num_filters
        self.dilations = list(dilations)
        self.attention_heads = attention_heads
        self.lstm_size = lstm_size
        self.use_crf = use_crf
        self.pair_size = pair_size
        self.dropout = dropout
        self.window_length = window_length
        self.reach = reach
        self.calibration = list(calibration)
        self.threshold = threshold
        self.languages = languages
        self.format_version = FORMAT_VERSION
        self.types_second = types_second
        self.decoding = decoding
        self.reads_subject = reads_subject
        self.questions = questions or {}
        self.absence_mark = absence_mark
        self.stranger_threshold = stranger_threshold
        self.thins_hashtags = thins_hashtags
        self.fills_windows = fills_windows
        if "id2label" not in kwargs and "num_labels" not in kwargs:
            kwargs["id2label"] = dict(enumerate(bio_tags([CAUSE, EFFECT])))
        super().__init__(**deepcopy(REMOTE_CODE) | kwargs)
        self.label2id: dict[str, int] = kwargs.get("label2id") or {tag: index for index, tag in enumerate(self.tags)}

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(tag for _, tag in sorted((int(index), tag) for index, tag in (self.id2label or {}).items()))


CisanConfig.register_for_auto_class()
