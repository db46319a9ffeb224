"""Cuts a held-out split that is the same on every machine."""

import hashlib
from collections import Counter
from collections.abc import Sequence

from cisan.model.document import Document


def hold_out(documents: Sequence[Document], share: float, salt: str) -> tuple[list[Document], list[Document]]:
    """The rest, and about `share` held out. Records with the same `group`, or the same text, stay together."""
    group_of: dict[str, str] = {}
    for document in documents:
        group = document.metadata.get("group")
        group_of.setdefault(document.text, document.text if group is None else str(group))
    sizes = Counter(group_of[document.text] for document in documents)
    shuffled = sorted(sizes, key=lambda group: hashlib.sha256((salt + group).encode(errors="replace")).digest())
    held, count = set(), 0
    for group in shuffled[:-1]:
        if count < share * len(documents):
            held.add(group)
            count += sizes[group]
    return (
        [document for document in documents if group_of[document.text] not in held],
        [document for document in documents if group_of[document.text] in held],
    )
