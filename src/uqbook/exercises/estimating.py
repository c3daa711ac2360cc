"""Checks for the chapter "Estimating from samples"."""

import numpy as np
from scipy.stats import entropy

from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise


def _plain(probs: np.ndarray) -> float:
    return entropy(probs.mean(0)) - entropy(probs, axis=1).mean()


def _left_out(probs: np.ndarray) -> float:
    return np.mean([_plain(np.delete(probs, n, axis=0)) for n in range(len(probs))]).item()


def _jackknife(probs: np.ndarray) -> float:
    return len(probs) * _plain(probs) - (len(probs) - 1) * _left_out(probs)


EXERCISES = {
    "estimating-1": Exercise(
        expected=0.36 * 16 / 12,
        mistakes={
            "The plain estimate is too low, so the correction must raise it.": 0.36 * 3 / 4,
            "Of the N² pairs, N(N - 1) count. Divide by that share.": 0.36 * 5 / 4,
        },
    ),
    "estimating-2": FunctionExercise(
        solution=_jackknife,
        cases=cases.members,
        mistakes={
            "That is the plain estimate. Combine it with those that leave one sample out.": _plain,
            "That is the mean of the leave-one-out estimates, which is more biased still.": _left_out,
            "That is the jackknife for AU(B). Subtract AU(C).": lambda p: _jackknife(p) + entropy(p, axis=1).mean(),
            "The factor N / (N - 1) corrects EU(C3), not the mutual information.": lambda p: (
                _plain(p) * len(p) / (len(p) - 1)
            ),
        },
    ),
}
