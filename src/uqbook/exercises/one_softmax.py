"""Checks for the chapter "One softmax is not enough"."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import entropy

from uqbook.exercises.checking import Exercise, FunctionExercise


def _pairs(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for members, classes in [(7, 2), (25, 4), (41, 10), (60, 6)]:
        first, second = rng.dirichlet(np.ones(classes), size=(2, members))
        second[0] = first[0]  # A tie is no reversal.
        yield first, second


def _gap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return entropy(first, axis=1) - entropy(second, axis=1)


EXERCISES = {
    "one-softmax-1": Exercise(
        expected=1.2 - 0.9,
        mistakes={
            "That is the predictive entropy. Part of it is disagreement.": 1.2,
            "Mutual information is taken away from the predictive entropy, not added.": 1.2 + 0.9,
            "That is the mutual information. The members' mean entropy is what remains.": 0.9,
        },
    ),
    "one-softmax-2": FunctionExercise(
        solution=lambda p, q: (_gap(p, q) < 0).sum(),
        cases=_pairs,
        mistakes={
            "Count the members with less entropy at the first input, not more.": lambda p, q: (_gap(p, q) > 0).sum(),
            "That is a share. Return the number of members.": lambda p, q: (_gap(p, q) < 0).mean(),
            "A member with the same entropy at both inputs does not count.": lambda p, q: (_gap(p, q) <= 0).sum(),
            "Compare entropies. Beyond two classes, the largest probability can disagree with them.": lambda p, q: (
                p.max(1) > q.max(1)
            ).sum(),
        },
    ),
}
