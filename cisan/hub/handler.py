"""The handler for Inference Endpoints. It lies in a model's repository, where cisan is not installed."""

from pathlib import Path
from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        if Path(path, "vote.json").exists():
            import cisan  # the repository of a voted model holds this code

            self.extractor = cisan.load(Path(path), engine="torch")
        else:
            finder: Any = pipeline("cause-effect", model=str(Path(path)), trust_remote_code=True)
            self.extractor = finder.extractor

    def __call__(self, data: dict[str, Any]) -> dict[str, Any] | list[dict[str, Any]]:
        """A record for a text, or a list of them for a list. The parameters are `threshold` and `subject`."""
        inputs, parameters = data.get("inputs"), data.get("parameters") or {}
        options = {name: parameters[name] for name in ("threshold", "subject") if name in parameters}
        if isinstance(inputs, list):
            return [document.to_record() for document in self.extractor.stream(inputs, **options)]
        if not isinstance(inputs, str):
            raise ValueError('"inputs" must be a text or a list of texts')
        return self.extractor(inputs, **options).to_record()
