"""Intervals from a bootstrap over whole inputs: the pixels of an image, or the tokens of a sequence, stay together.

`owners` says which input each position belongs to, in rising order, and is None where each input has one position.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

RESAMPLES = 1000
_BUNDLES = 2000


@dataclass(frozen=True)
class Estimates:
    """Several figures from the same inputs, with each input's influence on them, (inputs, figures)."""

    values: np.ndarray
    influence: np.ndarray
    weight: float  # of a typical input: 1/n among n of equal size

    @property
    def widening(self) -> float:
        """Student's allowance, as a factor on a standard error, for a spread that was itself seen on few inputs."""
        weight = min(self.weight, 0.5)
        return float(special.stdtrit(1 / weight - 1, 0.975) / special.ndtri(0.975) / np.sqrt(1 - weight))

    def errors(self, against: int | None = None) -> np.ndarray:
        """Standard errors of the figures, or of their differences from one of them. These need no resampling."""
        influence = self.influence if against is None else self.influence - self.influence[:, [against]]
        return self.widening * np.linalg.norm(influence, axis=0)

    def resample(self, rng: np.random.Generator) -> np.ndarray:
        """How each figure moves, to first order, as the inputs are drawn with replacement: (resamples, figures)."""
        influence = self.influence
        if len(influence) > _BUNDLES:  # Drawing random bundles of inputs gives the same spread, at a fixed cost.
            influence = np.add.reduceat(rng.permutation(influence), np.arange(_BUNDLES) * len(influence) // _BUNDLES)
        size = len(influence)
        drawn = rng.integers(size, size=(RESAMPLES, size)) + size * np.arange(RESAMPLES)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(float) @ influence

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """95% intervals for figures between 0 and 1: those of as many coin tosses as have the same standard error.

        Near 0 or 1 the spread comes from rare inputs, which a small set often lacks. So the variance counts one more
        input, which scores 1/2. Without it an AUROC of 1 would have no error at all.
        """
        values = self.values.clip(0, 1)
        unseen = (values - 0.5) ** 2 * self.weight
        variance = self.errors() ** 2 + unseen * self.weight
        return _clopper_pearson(values, (values * (1 - values) + unseen) / np.maximum(variance, 1e-12))


def count_inputs(owners: np.ndarray | None, among: np.ndarray) -> int:
    """How many inputs have a position among these."""
    return int(among.sum()) if owners is None else len(np.unique(owners[among]))


def by_input(values: np.ndarray, owners: np.ndarray | None) -> np.ndarray:
    return values if owners is None else np.add.reduceat(values, np.flatnonzero(np.diff(owners, prepend=-1)))


def weight(owners: np.ndarray | None, among: np.ndarray) -> float:
    """The chance that two positions, drawn from among these, belong to one input."""
    return float((by_input(among / among.sum(), owners) ** 2).sum())


def means(values: np.ndarray, owners: np.ndarray | None) -> Estimates:
    """The mean over the positions, of one column or of several."""
    columns = values.reshape(len(values), -1).astype(float)
    mean = columns.mean(axis=0)
    influence = by_input((columns - mean) / len(values), owners)
    return Estimates(mean, influence, weight(owners, np.ones(len(values))))


def share(hits: np.ndarray, owners: np.ndarray | None, among: np.ndarray | None = None) -> tuple[float, float, float]:
    """The share of true values and its 95% interval, which is exact where each input has one position."""
    if among is not None:
        hits, owners = hits[among], None if owners is None else owners[among]
    if not len(hits):
        return np.nan, np.nan, np.nan
    if owners is not None and owners[0] == owners[-1]:
        return float(hits.mean()), 0.0, 1.0
    low, high = _clopper_pearson(np.array([hits.mean()]), len(hits)) if owners is None else means(hits, owners).bounds()
    return float(hits.mean()), float(low[0]), float(high[0])


def _clopper_pearson(shares: np.ndarray, tosses: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
    hits, misses = shares * tosses, (1 - shares) * tosses
    low, high = special.betaincinv(hits, misses + 1, 0.025), special.betaincinv(hits + 1, misses, 0.975)
    return np.where(hits > 0, low, 0.0), np.where(misses > 0, high, 1.0)
