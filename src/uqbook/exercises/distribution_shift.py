"""Checks for the exercises of *Distribution shift*."""

import numpy as np

from uqbook.exercises.checking import Exercise, FunctionExercise


def _groups(scores: np.ndarray, size: int) -> np.ndarray:
    return scores[: len(scores) // size * size].reshape(-1, size)


EXERCISES = {
    "distribution-shift-1": Exercise(
        expected=0.62,
        mistakes={"The undamaged images count too: they win half of their pairs.": 0.27},
    ),
    "distribution-shift-3": FunctionExercise(
        solution=lambda s, size: _groups(s, size).mean(1),
        cases=lambda rng: [(rng.exponential(size=n), size) for n, size in [(14, 3), (20, 5), (23, 7), (6, 1)]],
        mistakes={
            "Drop the remainder: the last group is too small.": lambda s, size: [
                s[i : i + size].mean() for i in range(0, len(s), size)
            ],
            "Those groups are interleaved. Take consecutive scores.": lambda s, size: (
                _groups(s, size).reshape(size, -1).mean(0)
            ),
            "Average within each group, not across the groups.": lambda s, size: _groups(s, size).mean(0),
            "Drop the remainder from the end, not from the start.": lambda s, size: _groups(
                s[len(s) % size :], size
            ).mean(1),
        },
    ),
}
