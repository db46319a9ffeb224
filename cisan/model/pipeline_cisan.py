"""The `cause-effect` pipeline."""

from functools import cached_property
from typing import Any

from transformers import Pipeline

from .extractor import Extractor
from .torch_engine import TorchEngine


class CauseEffectPipeline(Pipeline):
    """Gives the record of a text of any length, or a list of them for a list. Takes `threshold=` and `subject=`."""

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = False

    @cached_property
    def extractor(self) -> Extractor:
        tokenizer: Any = self.tokenizer
        return Extractor(self.model.config, tokenizer.backend_tokenizer, TorchEngine(self.model))

    def _sanitize_parameters(self, **parameters: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, {key: parameters[key] for key in ["threshold", "subject"] if key in parameters}, {}

    def get_iterator(
        self, inputs: Any, num_workers: int, batch_size: int, preprocess_params: Any, forward_params: Any, *_: Any
    ) -> Any:
        """The extractor batches windows, not texts, so it replaces the stock data loader."""
        return (document.to_record() for document in self.extractor.stream(inputs, **forward_params))

    def preprocess(self, text: str, **_: Any) -> Any:
        return text

    def _forward(self, text: Any, **parameters: Any) -> Any:
        return self.extractor(text, **parameters)

    def postprocess(self, document: Any, **_: Any) -> dict[str, Any]:
        return document.to_record()
