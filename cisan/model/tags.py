"""What tag names mean: which tag continues which, and which sequences are legal."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

OUTSIDE = "O"
IGNORED = -100


def split_tag(tag: str) -> tuple[str, str]:
    """The prefix and the label. A tag without a prefix counts as inside its label."""
    if tag == OUTSIDE:
        return OUTSIDE, ""
    return (tag[0], tag[2:]) if tag[:2] in ("B-", "I-", "E-", "S-", "L-", "U-") else ("I", tag)


def continues(previous: str, tag: str) -> bool:
    (previous_prefix, previous_label), (prefix, label) = split_tag(previous), split_tag(tag)
    return previous_label == label and previous_prefix in "BI" and prefix in "IEL"


def bio_tags(labels: Sequence[str]) -> list[str]:
    return [OUTSIDE, *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


@dataclass(frozen=True)
class TagScheme:
    labels: tuple[str, ...]  # of each tag; empty for the outside tag
    continues: np.ndarray  # (tags, tags): the second tag carries on the first one's span
    opening: np.ndarray  # (tags,): the tag to use where a span opens, B-x for I-x
    inner: np.ndarray  # (tags,): the tag of a word's later tokens, I-x for B-x

    @property
    def may_start(self) -> np.ndarray:
        return self.opening == np.arange(len(self.labels))

    @property
    def may_follow(self) -> np.ndarray:
        return self.continues | self.may_start


@cache
def tag_scheme(tags: tuple[str, ...]) -> TagScheme:
    def swap(tag: str, old: str, new: str) -> int:
        prefix, label = split_tag(tag)
        return tags.index(f"{new}-{label}" if prefix in old and f"{new}-{label}" in tags else tag)

    return TagScheme(
        labels=tuple(split_tag(tag)[1] for tag in tags),
        continues=np.array([[continues(previous, tag) for tag in tags] for previous in tags]),
        opening=np.array([swap(tag, "IEL", "B") for tag in tags]),
        inner=np.array([swap(tag, "B", "I") for tag in tags]),
    )
