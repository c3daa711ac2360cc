"""Checks for the chapter "From a score to a decision"."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from uqbook.exercises.checking import Exercise


def _bounds(function: Callable[..., Any]) -> list[float]:
    rng = np.random.default_rng(0)
    cases = zip((0, 1, 4, 11), rng.integers(30, 200, size=4).tolist(), (0.95, 0.8, 0.99, 0.9), strict=True)
    return [float(function(*case)) for case in cases]


def _scaled(function: Callable[..., Any]) -> np.ndarray:
    rng = np.random.default_rng(1)
    cases = [((2, 3, 4), 2.5), ((4, 2, 3), 0.6), ((3, 5, 2), 1.7)]
    return np.concatenate([np.ravel(function(3 * rng.normal(size=shape), heat)) for shape, heat in cases])


def _by_class(function: Callable[..., Any]) -> np.ndarray:
    rng, found = np.random.default_rng(2), []
    for sizes, coverage in (((35, 14, 23), 0.83), ((33, 6, 58, 17), 0.91)):
        labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        found.append(np.ravel(function(rng.dirichlet(np.ones(len(sizes)), size=len(labels)), labels, coverage)))
    return np.concatenate(found)


def _cuts(rank: Callable[[int, float], int], pooled: bool = False, own: bool = True) -> np.ndarray:
    def thresholds(probs: np.ndarray, labels: np.ndarray, coverage: float) -> list[float]:
        true = probs[np.arange(len(labels)), labels]
        groups = [true[(labels == k) | pooled] if own else probs[:, k] for k in range(probs.shape[1])]
        return [np.append(0, np.sort(group))[rank(len(group), 1 - coverage)] for group in groups]

    return _by_class(thresholds)


def _rank(size: int, miss: float) -> int:
    return math.floor((size + 1) * miss)


def _softmax(logits: np.ndarray) -> np.ndarray:
    return special.softmax(logits, axis=-1)


EXERCISES = {
    "decision-1": Exercise(
        expected=_bounds(lambda e, n, c: special.betaincinv(e + 1, n - e, c)),
        mistakes={
            "That is the rate that was seen. The true one may be higher.": _bounds(lambda e, n, c: e / n),
            "That is the end of a two-sided interval. Only a rate that is too high worries us.": _bounds(
                lambda e, n, c: special.betaincinv(e + 1, n - e, (1 + c) / 2)
            ),
            "So few errors should have the chance 1 - confidence, not confidence.": _bounds(
                lambda e, n, c: special.betaincinv(e + 1, n - e, 1 - c)
            ),
            "That is the normal approximation, which claims a rate of 0 after no errors.": _bounds(
                lambda e, n, c: e / n + special.ndtri(c) * math.sqrt(e * (n - e) / n**3)
            ),
        },
        probe=_bounds,
    ),
    "decision-2": Exercise(
        expected=_scaled(lambda z, t: _softmax(np.log(_softmax(z).mean(1)) / t)),
        mistakes={
            "That scales before averaging.": _scaled(lambda z, t: _softmax(z / t).mean(1)),
            "That averages the logits. Average the probabilities.": _scaled(lambda z, t: _softmax(z.mean(1) / t)),
            "Take the logarithm of the average before you divide.": _scaled(
                lambda z, t: _softmax(_softmax(z).mean(1) / t)
            ),
            "The result must sum to 1.": _scaled(lambda z, t: _softmax(z).mean(1) ** (1 / t)),
            "Divide by the temperature: a higher one makes the model less sure.": _scaled(
                lambda z, t: _softmax(np.log(_softmax(z).mean(1)) * t)
            ),
        },
        probe=_scaled,
    ),
    "decision-3": Exercise(
        expected=_cuts(_rank),
        mistakes={
            "That is one threshold for all classes. Calibrate each on its own inputs.": _cuts(_rank, pooled=True),
            "For class k, use only the inputs whose label is k.": _cuts(_rank, own=False),
            "That is one rank too high: Python counts from 0.": _cuts(lambda size, miss: _rank(size, miss) + 1),
            "The new input counts too: use n + 1, not n.": _cuts(lambda size, miss: _rank(size - 1, miss)),
        },
        probe=_by_class,
    ),
}
