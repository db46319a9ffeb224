"""Cuts held-out splits and folds that are the same on every machine."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from cisan.model.document import Document
from cisan.model.errors import CisanError

Split = tuple[list[Document], list[Document]]
MOST_CUTS = 50


def _shuffled_groups(documents: Sequence[Document], salt: str) -> list[list[int]]:
    """Indexes of the records that must stay together: those with the same `group`, or the same text."""
    group_of: dict[str, str] = {}
    members: dict[str, list[int]] = defaultdict(list)
    for index, document in enumerate(documents):
        group = document.metadata.get("group")
        members[group_of.setdefault(document.text, document.text if group is None else str(group))].append(index)
    shuffled = sorted(members, key=lambda group: hashlib.sha256((salt + group).encode(errors="replace")).digest())
    return [members[group] for group in shuffled]


def _split(documents: Sequence[Document], held: set[int]) -> Split:
    return [each for at, each in enumerate(documents) if at not in held], [documents[at] for at in sorted(held)]


def hold_out(documents: Sequence[Document], share: float, salt: str) -> Split:
    """The rest, and about `share` held out."""
    held: set[int] = set()
    for group in _shuffled_groups(documents, salt)[:-1]:
        if len(held) < share * len(documents):
            held.update(group)
    return _split(documents, held)


def hold_out_labels(documents: Sequence[Document], share: float, salt: str) -> Split:
    """The first of several cuts that has labels on both sides. A small share can miss them all by chance."""
    for attempt in range(MOST_CUTS):
        split = hold_out(documents, share, salt + "+" * attempt)
        if all(any(document.spans for document in side) for side in split):
            return split
    return hold_out(documents, share, salt)


def cut_folds(documents: Sequence[Document], count: int) -> list[Split]:
    """For each fold, the rest and the fold itself."""
    groups = _shuffled_groups(documents, salt="folds")
    if len(groups) < count:
        raise CisanError(f"there are only {len(groups)} different texts or groups to train on; lower --folds")
    folds: list[set[int]] = [set() for _ in range(count)]
    for group in sorted(groups, key=len, reverse=True):
        min(folds, key=len).update(group)
    return [_split(documents, fold) for fold in folds]
