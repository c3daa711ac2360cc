"""Answers to the exercises of "Two kinds of not knowing"."""

from collections.abc import Iterator
from math import log

import numpy as np
from scipy.stats import entropy

from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise


def _models(rng: np.random.Generator) -> Iterator[tuple[np.ndarray]]:
    yield from cases.members(rng)
    yield (np.array([[0.7, 0.3, 0], [0, 1, 0]]),)


def _split(probs: np.ndarray) -> np.ndarray:
    total, aleatoric = entropy(probs.mean(0)), entropy(probs, axis=1).mean()
    return np.array([total, aleatoric, total - aleatoric])


def _information(heads: int, tails: int) -> float:
    """The mutual information of Beta(heads, tails). For whole numbers it needs only harmonic sums."""
    total = heads + tails
    return sum(a / total * (log(total / a) - sum(1 / n for n in range(a + 1, total + 1))) for a in (heads, tails))


EXERCISES = {
    "two-kinds-1": Exercise(
        expected=0.75 * log(4 / 3),
        mistakes={
            "That is in bits. Use the natural logarithm.": 0.75 * log(4 / 3, 2),
            "That is the total. Subtract the expected entropy.": log(4) - 0.75 * log(3),
            "That is the expected entropy. Subtract it from the entropy of the average coin.": log(2) / 2,
        },
        tolerance=1e-3,
    ),
    "two-kinds-3": Exercise(
        expected=_information(21, 2) / _information(21, 1),
        mistakes={
            "Divide the value after the tail by the value before it.": _information(21, 1) / _information(21, 2),
            "That is the factor for EU(C3). The mutual information is EU(C2).": 22 / 23,
        },
        tolerance=1e-3,
    ),
    "two-kinds-4": FunctionExercise(
        solution=_split,
        cases=_models,
        mistakes={
            "That is in bits. Use the natural logarithm.": lambda p: _split(p) / log(2),
            "The order is total, aleatoric, epistemic.": lambda p: _split(p)[[0, 2, 1]],
            "The total is the entropy of the average, not the average entropy.": lambda p: (
                _split(p)[[1, 0, 2]] * [1, 1, -1]
            ),
        },
    ),
}
