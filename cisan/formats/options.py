"""What a user can say about a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cisan.model.errors import CisanError


@dataclass(frozen=True)
class Options:
    """`None` stands for the usual column. With `labelled`, a text that has no way to hold labels is an error."""

    text_column: str | None = None
    id_column: str | None = None
    label_column: str | None = None
    label_map: Mapping[str, str] = field(default_factory=dict)
    labelled: bool = False
    subject_column: str | None = None

    def label(self, name: str) -> str:
        return next((new for old, new in self.label_map.items() if old.casefold() == name.casefold()), name)


def parse_label_map(spelt: str | None) -> dict[str, str]:
    entries = [[side.strip() for side in entry.split("=")] for entry in spelt.split(",")] if spelt else []
    if not all(len(entry) == 2 and all(entry) for entry in entries):
        raise CisanError(f"the label map {spelt!r} cannot be read; write it as Reason=cause,Outcome=effect")
    return dict(entries)
