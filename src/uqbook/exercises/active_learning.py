"""Checks for the exercises of *Active learning*."""

from collections.abc import Iterator

import numpy as np

from uqbook.exercises.checking import Exercise, FunctionExercise


def _pools(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    yield rng.random(20), rng.permutation(20) % 3
    yield rng.random(31), rng.choice([0, 2, 3, 7], size=31)  # Some classes are never predicted.
    yield -rng.random(25), rng.permutation(25) % 5


def _best(scores: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    order = np.argsort(-scores)
    return order[np.unique(predicted[order], return_index=True)[1]]


EXERCISES = {
    "active-learning-1": Exercise(
        expected=[1, 2],
        mistakes={
            "Give the choice of TU(B/C2) first, then that of EU(C2).": [2, 1],
            "Both members say the same about image 1, so its mutual information is 0.": [1, 1],
            "The average for image 2 is (0.6, 0.4), which has less entropy than (0.5, 0.5).": [2, 2],
        },
    ),
    "active-learning-3": FunctionExercise(
        solution=_best,
        cases=_pools,
        mistakes={
            "Those are the highest scores overall. Take the best of each predicted class.": lambda s, k: np.argsort(-s)[
                : len(set(k))
            ],
            "Take the highest score of each class, not the lowest.": lambda s, k: _best(-s, k),
            "Return positions in the whole pool, not within each class.": lambda s, k: [
                s[k == c].argmax() for c in np.unique(k)
            ],
            "Return the positions, not the scores.": lambda s, k: s[_best(s, k)],
            "Scores can be negative, so a zero does not rule an image out.": lambda s, k: [
                (s * (k == c)).argmax() for c in np.unique(k)
            ],
        },
    ),
}
