"""Checks for the chapter "From a score to a decision"."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from scipy import special

from uqbook.exercises import cases
from uqbook.exercises.checking import FunctionExercise


def _counts(rng: np.random.Generator) -> Iterator[tuple[int, int, float]]:
    return zip((0, 1, 4, 11), rng.integers(30, 200, size=4).tolist(), (0.95, 0.8, 0.99, 0.9), strict=True)


def _heated(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, float]]:
    return ((logits, heat) for (logits,), heat in zip(cases.logits(rng), (2.5, 0.6, 1.7), strict=True))


def _classes(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    for sizes, coverage in (((35, 14, 23), 0.83), ((33, 6, 58, 17), 0.91), ((12, 41), 0.7)):
        labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
        yield rng.dirichlet(np.ones(len(sizes)), size=len(labels)), labels, coverage


def _cuts(rank: Callable[[int, float], int], pooled: bool = False, own: bool = True) -> Callable[..., list[float]]:
    def thresholds(probs: np.ndarray, labels: np.ndarray, coverage: float) -> list[float]:
        true = probs[np.arange(len(labels)), labels]
        groups = [true[(labels == k) | pooled] if own else probs[:, k] for k in range(probs.shape[1])]
        return [np.append(0, np.sort(group))[rank(len(group), 1 - coverage)] for group in groups]

    return thresholds


def _rank(size: int, miss: float) -> int:
    return math.floor((size + 1) * miss)


def _softmax(logits: np.ndarray) -> np.ndarray:
    return special.softmax(logits, axis=-1)


EXERCISES = {
    "decision-1": FunctionExercise(
        lambda e, n, c: special.betaincinv(e + 1, n - e, c),
        {
            "That is the rate that was seen. The true one may be higher.": lambda e, n, c: e / n,
            "That is the end of a two-sided interval. Only a rate that is too high worries us.": (
                lambda e, n, c: special.betaincinv(e + 1, n - e, (1 + c) / 2)
            ),
            "So few errors should have the chance 1 - confidence, not confidence.": (
                lambda e, n, c: special.betaincinv(e + 1, n - e, 1 - c)
            ),
            "That is the normal approximation, which claims a rate of 0 after no errors.": (
                lambda e, n, c: e / n + special.ndtri(c) * math.sqrt(e * (n - e) / n**3)
            ),
        },
        _counts,
    ),
    "decision-2": FunctionExercise(
        lambda z, t: _softmax(np.log(_softmax(z).mean(1)) / t),
        {
            "That scales before averaging.": lambda z, t: _softmax(z / t).mean(1),
            "That averages the logits. Average the probabilities.": lambda z, t: _softmax(z.mean(1) / t),
            "Take the logarithm of the average before you divide.": lambda z, t: _softmax(_softmax(z).mean(1) / t),
            "The result must sum to 1.": lambda z, t: _softmax(z).mean(1) ** (1 / t),
            "Divide by the temperature: a higher one makes the model less sure.": (
                lambda z, t: _softmax(np.log(_softmax(z).mean(1)) * t)
            ),
        },
        _heated,
    ),
    "decision-3": FunctionExercise(
        _cuts(_rank),
        {
            "That is one threshold for all classes. Calibrate each on its own inputs.": _cuts(_rank, pooled=True),
            "For class k, use only the inputs whose label is k.": _cuts(_rank, own=False),
            "That is one rank too high: Python counts from 0.": _cuts(lambda size, miss: _rank(size, miss) + 1),
            "The new input counts too: use n + 1, not n.": _cuts(lambda size, miss: _rank(size - 1, miss)),
        },
        _classes,
    ),
}
