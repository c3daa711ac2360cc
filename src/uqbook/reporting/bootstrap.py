"""AUROC and AUARC of several measures on the same resamples of the inputs.

A resample only changes how often each input counts, so each measure is sorted once, and a resample costs one
cumulative sum.
"""

from collections.abc import Callable, Iterator

import numpy as np

RESAMPLES = 1000
_COUNTS_IN_CACHE = 2**17


def resamples(rng: np.random.Generator, *sizes: int) -> Iterator[tuple[np.ndarray, ...]]:
    """How often each input is drawn, as (resamples, size) for each group, a few resamples at a time."""
    step = max(1, _COUNTS_IN_CACHE // sum(sizes))
    for start in range(0, RESAMPLES, step):
        yield tuple(_counts(rng, min(step, RESAMPLES - start), size) for size in sizes)


def weighted_auroc(negatives: np.ndarray, positives: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """For scores (measures, inputs), the function from both groups' counts to AUROCs (resamples, measures)."""
    places = [_Places(*pair) for pair in zip(negatives, positives, strict=True)]
    pairs = 2 * negatives.shape[1] * positives.shape[1]

    def evaluate(negative_counts: np.ndarray, positive_counts: np.ndarray) -> np.ndarray:
        weights = positive_counts.astype(float)
        wins = [np.einsum("ri,ri->r", weights, np.add(*place.span(negative_counts))) for place in places]
        return np.stack(wins, axis=1) / pairs

    return evaluate


def weighted_auarc(scores: np.ndarray, correct: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Likewise for `metrics.auarc`, the mean accuracy on the k most certain inputs for k from half to all."""
    size = len(correct)
    first = (size + 1) // 2
    places = [_Places(row, row[~correct]) for row in scores]
    # An error at rank j costs 1/k at every k >= j that counts. Within a tie it has each rank equally often.
    ranks = np.arange(1, size + 1)
    cost = np.where(ranks >= first, 1 / ranks, 0)[::-1].cumsum()[::-1] / (size - first + 1)
    cumulative = np.append(0, cost.cumsum())

    def evaluate(counts: np.ndarray) -> np.ndarray:
        weights, losses = counts[:, ~correct].astype(float), []
        for place in places:
            below, through = place.span(counts)
            mean_cost = (cumulative.take(through) - cumulative.take(below)) / np.maximum(through - below, 1)
            losses.append(np.einsum("ri,ri->r", weights, mean_cost))
        return 1 - np.stack(losses, axis=1)

    return evaluate


class _Places:
    """Where some scores fall among those of a population."""

    def __init__(self, population: np.ndarray, scores: np.ndarray) -> None:
        self.order = population.argsort()
        self.left = population[self.order].searchsorted(scores, "left")
        self.right = population[self.order].searchsorted(scores, "right")

    def span(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many of a resampled population lie below each score, and how many not above it."""
        running = np.zeros((len(counts), counts.shape[1] + 1), dtype=np.int32)
        counts.take(self.order, axis=1).cumsum(axis=1, dtype=np.int32, out=running[:, 1:])
        return running.take(self.left, axis=1), running.take(self.right, axis=1)


def _counts(rng: np.random.Generator, rows: int, size: int) -> np.ndarray:
    drawn = rng.integers(size, size=(rows, size)) + size * np.arange(rows)[:, None]
    return np.bincount(drawn.ravel(), minlength=rows * size).reshape(rows, size).astype(np.int32)
