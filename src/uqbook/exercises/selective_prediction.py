"""Checks for the exercises of *Selective prediction*."""

from collections.abc import Iterator

import numpy as np

from uqbook.exercises.checking import Exercise, FunctionExercise


def _predictions(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray, float]]:
    # From most to least certain: a dip, a target met exactly, one that is never met and one that always is.
    for outcomes, target in [("1101110100", 0.78), ("11010010000", 0.75), ("0110101", 0.9), ("111011", 0.5)]:
        order = rng.permutation(len(outcomes))
        yield np.sort(rng.random(len(outcomes)))[order], (np.array(list(outcomes)) == "1")[order], target


def _accuracies(scores: np.ndarray, correct: np.ndarray) -> np.ndarray:
    return correct[np.argsort(scores)].cumsum() / np.arange(1, len(scores) + 1)


def _last(enough: np.ndarray) -> float:
    return (np.flatnonzero(enough).max(initial=-1) + 1) / len(enough)


EXERCISES = {
    "selective-prediction-1": Exercise(
        expected=5 / 9,
        mistakes={
            "Keep at least half of the inputs: leave out the point with only one.": 2 / 3,
            "That is the plain accuracy. Also keep only the two, and the three, most certain.": 1 / 2,
        },
        tolerance=1e-2,
    ),
    "selective-prediction-3": FunctionExercise(
        solution=lambda s, right, target: _last(_accuracies(s, right) >= target),
        cases=_predictions,
        mistakes={
            "The accuracy can dip and come back. Find the last point at the target.": lambda s, right, target: (
                (_accuracies(s, right) >= target).cumprod().mean()
            ),
            "Return a share of the inputs, not their number.": lambda s, right, target: (
                len(s) * _last(_accuracies(s, right) >= target)
            ),
            "Keep the lowest scores: a high score means doubt.": lambda s, right, target: _last(
                _accuracies(-s, right) >= target
            ),
            "An accuracy equal to the target is enough.": lambda s, right, target: _last(
                _accuracies(s, right) > target
            ),
            "Sort the inputs by their scores first.": lambda s, right, target: _last(
                _accuracies(np.sort(s), right) >= target
            ),
        },
    ),
}
