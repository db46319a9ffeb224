"""What a run notes for its model's card: where the model came from, and how it scored. It holds no path or text."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from safetensors import safe_open

from cisan.formats.writing import replacing
from cisan.runtime.builtin import BUILT_IN
from cisan.runtime.locating import Model, built_in_name, digest
from cisan.runtime.opening import explained

ORIGIN_FILE = "origin.json"
OWN_DATA = ""  # in place of a dataset's name, since a file's name is private


@dataclass(frozen=True)
class Result:
    dataset: str
    texts: int
    figures: Mapping[str, float]


@dataclass(frozen=True)
class Origin:
    base_model: str | None = None  # a Hub id
    built_ins: tuple[str, ...] = ()  # those that it started from or was taught by, whose data it must credit
    datasets: tuple[str, ...] = ()  # names of corpora, Hub ids, or OWN_DATA
    is_distilled: bool = False
    results: Mapping[str, Result] = field(default_factory=dict)  # by split
    digest: str = ""  # of the model that has these results

    def with_credit_for(self, other: "Origin") -> "Origin":
        return replace(
            self,
            built_ins=tuple(dict.fromkeys([*self.built_ins, *other.built_ins])),
            datasets=tuple(dict.fromkeys([*self.datasets, *other.datasets])),
            is_distilled=self.is_distilled or other.is_distilled,
        )

    def save(self, folder: Path) -> None:
        with replacing(folder / ORIGIN_FILE) as partial:
            partial.write_text(json.dumps(asdict(replace(self, digest=digest(folder))), indent=2))


def origin_of(model: Model) -> Origin:
    """That of a built-in model, a folder or a Hub id, as far as it is known."""
    if name := built_in_name(model):
        with safe_open(BUILT_IN[name], "numpy") as file:
            return Origin(file.metadata()["encoder"], built_ins=(name,))
    folder = Path(model or "")
    if not folder.exists():
        return Origin(folder.as_posix())
    if not (folder / ORIGIN_FILE).exists():
        return Origin()
    with explained(str(folder / ORIGIN_FILE)):
        noted = json.loads((folder / ORIGIN_FILE).read_text("utf-8"))
        origin = Origin(**noted | {"results": {split: Result(**it) for split, it in noted["results"].items()}})
    # Other code may have trained the model further, or changed its threshold or votes.
    return origin if origin.digest == digest(folder) else replace(origin, results={})
