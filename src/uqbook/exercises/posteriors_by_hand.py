"""Checks for the chapter "Posteriors by hand"."""

from collections.abc import Iterator
from math import log

import numpy as np
from scipy.stats import kendalltau

from uqbook.exercises.checking import Exercise, FunctionExercise


def _scores(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for count, slope in [(7, 1.0), (20, -0.5), (33, 2.0)]:
        first = rng.normal(size=count)
        yield first, np.exp(slope * first + rng.normal(size=count))


def _share(first: np.ndarray, second: np.ndarray) -> float:
    return (1 + kendalltau(first, second).statistic) / 2


EXERCISES = {
    "posteriors-by-hand-1": Exercise(
        expected=[log(8 / 3), 11 / 24],
        mistakes={
            "The variance is the inverse of the curvature.": [log(8 / 3), 24 / 11],
            "That is the standard deviation. Square it.": [log(8 / 3), (11 / 24) ** 0.5],
            "The Gaussian is over w, so turn the best θ into a w.": [8 / 11, 11 / 24],
        },
        tolerance=1e-2,
    ),
    "posteriors-by-hand-3": FunctionExercise(
        solution=_share,
        cases=_scores,
        mistakes={
            "Those are the pairs in opposite orders.": lambda a, b: 1 - _share(a, b),
            "Do not pair an input with itself.": lambda a, b: (_share(a, b) * (len(a) - 1) + 1) / len(a),
            "Divide by the number of pairs of different inputs.": lambda a, b: _share(a, b) * (len(a) - 1) / len(a),
            "That is Kendall's tau, which runs from -1 to 1. Return a share.": lambda a, b: 2 * _share(a, b) - 1,
        },
    ),
}
