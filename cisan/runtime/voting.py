"""Several models as one: span models vote on each character and label, and pair models on each pair."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import fmean

import numpy as np

from cisan.formats.links import trimmed
from cisan.model.decoding import pair_by_position, scored
from cisan.model.document import Document, Pair, Span
from cisan.model.extractor import Extractor
from cisan.model.sentences import Sentences

LEAST_IOU = 0.5


class Voters(Extractor):
    """Keeps what at least `votes` of the members find. A score is the mean of those who voted for it."""

    def __init__(self, members: Sequence[Extractor], votes: int) -> None:
        vars(self).update(vars(members[0]))  # the members read text alike
        self.members, self.votes = members, votes

    def extract(self, documents: Sequence[Document], threshold: float | None) -> Iterator[Document]:
        for ballots in zip(*(member.extract(documents, threshold) for member in self.members), strict=True):
            yield self.count(ballots)

    def count(self, ballots: Sequence[Document]) -> Document:
        """The members' results for one text, as one."""
        loose = [ballot.unpaired_spans if self.finds_links else ballot.spans for ballot in ballots]
        spans = vote_on_spans(ballots[0].text, loose, self.votes)
        pairs = []
        if self.finds_links:
            pairs = vote_on_pairs([ballot.pairs for ballot in ballots], self.votes)
        elif spans and not self.config.reads_subject:
            pairs = pair_by_position(spans, [start for start, _ in Sentences(ballots[0].text).ranges])
        return replace(ballots[0], spans=tuple(spans)).with_pairs(pairs)


def vote_on_spans(text: str, ballots: Sequence[Sequence[Span]], votes: int) -> list[Span]:
    """Each character takes its most voted label. A span is cut where most of its voters start another."""
    labels = sorted({span.label for ballot in ballots for span in ballot})
    if not labels:
        return []
    counts, scores, starts = np.zeros((3, len(labels), len(text)), dtype=np.float32)
    for span in (span for ballot in ballots for span in ballot):
        row = labels.index(span.label)
        counts[row, span.start : span.end] += 1
        scores[row, span.start : span.end] += span.score or 0
        starts[row, span.start] += 1
    winner = (counts + scores / (len(ballots) + 1)).argmax(0)  # scores only break ties
    count, score, start = (table[winner, np.arange(len(text))] for table in (counts, scores, starts))
    kept = np.flatnonzero(count >= votes)
    is_new = (np.diff(kept) > 1) | (np.diff(winner[kept]) != 0) | (2 * start > count)[kept[1:]]
    spans = (
        Span.of(text, int(run[0]), int(run[-1]) + 1, labels[winner[run[0]]], round(fmean(score[run] / count[run]), 4))
        for run in (np.split(kept, np.flatnonzero(is_new) + 1) if len(kept) else ())
    )
    return [trimmed(span) for span in spans if span.text.strip()]


def vote_on_pairs(ballots: Sequence[Sequence[Pair]], votes: int) -> list[Pair]:
    """Pairs that agree by overlap are one, in the reading that gathers the most score."""
    cast = sorted(((pair, voter) for voter, pairs in enumerate(ballots) for pair in pairs), key=lambda it: it[0].start)
    camps: list[dict[int, Pair]] = []
    near: list[dict[int, Pair]] = []
    for pair, voter in cast:
        near = [camp for camp in near if any(other.end > pair.start for other in camp.values())]
        open_to_it = (camp for camp in near if voter not in camp and any(_agree(pair, it) for it in camp.values()))
        if (camp := next(open_to_it, None)) is None:
            camps.append(camp := {})
            near.append(camp)
        camp[voter] = pair
    return [_winner(list(camp.values())) for camp in camps if len(camp) >= votes]


def _agree(one: Pair, other: Pair) -> bool:
    return min(one.cause.iou(other.cause), one.effect.iou(other.effect)) >= LEAST_IOU


def _winner(camp: Sequence[Pair]) -> Pair:
    def edges(pair: Pair) -> tuple[int, ...]:
        return pair.cause.start, pair.cause.end, pair.effect.start, pair.effect.end

    readings = [list(same) for _, same in groupby(sorted(camp, key=edges), key=edges)]
    best = max(readings, key=lambda same: sum(pair.score or 0 for pair in same))
    return scored(best[0], fmean(pair.score or 0 for pair in camp))
