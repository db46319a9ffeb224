"""Inference in a linear-chain CRF, on NumPy arrays: the best path, max-marginals and span posteriors."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from .tags import TagScheme

FORBIDDEN = -1e4


class Lattice:
    """A batch of tag lattices. Illegal steps are shut, whatever the weights say."""

    def __init__(
        self,
        emissions: np.ndarray,  # (batch, words, tags)
        lengths: np.ndarray,  # (batch,)
        weights: tuple[np.ndarray, np.ndarray, np.ndarray],  # start (tags,), step (tags, tags), end (tags,)
        scheme: TagScheme,
    ) -> None:
        self.emissions, self.lengths, self.scheme = emissions.astype(np.float64), lengths, scheme
        self.start = np.where(scheme.may_start, weights[0], -np.inf)
        self.step = np.where(scheme.may_follow, weights[1], -np.inf)
        self.end = weights[2]

    def _forward(self, combine: np.ufunc) -> np.ndarray:
        """(batch, words, tags): the score of the prefixes that end in each tag, its emission included."""
        alpha = self.emissions.copy()
        alpha[:, 0] += self.start
        for word in range(1, alpha.shape[1]):
            alpha[:, word] += combine.reduce(alpha[:, word - 1, :, None] + self.step, axis=1)
        return alpha

    def _backward(self, combine: np.ufunc) -> np.ndarray:
        """(batch, words, tags): the score of the suffixes that follow each tag."""
        beta = np.zeros_like(self.emissions) + self.end
        for word in reversed(range(beta.shape[1] - 1)):
            ahead = combine.reduce(self.step + (self.emissions[:, word + 1] + beta[:, word + 1])[:, None], axis=2)
            beta[:, word] = np.where((word + 1 < self.lengths)[:, None], ahead, self.end)
        return beta

    @cached_property
    def _best_suffixes(self) -> np.ndarray:
        return self._backward(np.maximum)

    @cached_property
    def best_path(self) -> np.ndarray:
        """(batch, words): the Viterbi tags."""
        ahead = self.emissions + self._best_suffixes
        path = np.zeros(ahead.shape[:2], dtype=int)
        for word in range(path.shape[1]):
            path[:, word] = (ahead[:, word] + (self.step[path[:, word - 1]] if word else self.start)).argmax(-1)
        return path

    def max_marginals(self) -> np.ndarray:
        """(batch, words, tags): how far the best path through each tag falls short of the best of all."""
        scores = self._forward(np.maximum) + self._best_suffixes
        scores = np.maximum(scores - scores.max(-1, keepdims=True), FORBIDDEN)
        # Equally good paths could mix into an illegal one: a small bonus breaks ties.
        return scores + 1e-3 * np.eye(scores.shape[-1])[self.best_path]

    def best_spans(self) -> Iterator[list[tuple[int, int, int, float]]]:
        """For each text, the best path's spans: first word, last word, tag, and the posterior of that very span."""
        continues, total = self.scheme.continues, np.logaddexp.reduce
        alphas, betas = self._forward(np.logaddexp), self._backward(np.logaddexp)
        for emissions, alpha, beta, path, length in zip(
            self.emissions, alphas, betas, self.best_path, self.lengths, strict=True
        ):
            path, partition, spans = path[:length], total(alpha[0] + beta[0]), []
            for words in np.split(np.arange(length), np.flatnonzero(~continues[path[:-1], path[1:]]) + 1):
                tags = path[words]
                if not length or not self.scheme.labels[tags[0]]:
                    continue
                first, last = int(words[0]), int(words[-1])
                score = emissions[words, tags].sum() + self.step[tags[:-1], tags[1:]].sum()
                if first:
                    score += total((alpha[first - 1] + self.step[:, tags[0]])[~continues[:, tags[0]]])
                else:
                    score += self.start[tags[0]]
                if last + 1 < length:
                    score += total((self.step[tags[-1]] + emissions[last + 1] + beta[last + 1])[~continues[tags[-1]]])
                else:
                    score += self.end[tags[-1]]
                spans.append((first, last, int(tags[0]), float(np.exp(score - partition))))
            yield spans
