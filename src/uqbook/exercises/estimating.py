"""Checks for the chapter "Estimating from samples"."""

import numpy as np
from scipy.stats import entropy

from uqbook.exercises.checking import Exercise

_SAMPLES = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.3, 0.3, 0.4], [0.8, 0.1, 0.1]])
_WHOLE = entropy(_SAMPLES.mean(0))
_LEFT_OUT = entropy((_SAMPLES.sum(0) - _SAMPLES) / 3, axis=1).mean()
_ALEATORIC = entropy(_SAMPLES, axis=1).mean()

EXERCISES = {
    "estimating-1": Exercise(
        expected=0.36 * 16 / 12,
        mistakes={
            "The plain estimate is too low, so the correction must raise it.": 0.36 * 3 / 4,
            "Of the N² pairs, N(N - 1) count. Divide by that share.": 0.36 * 5 / 4,
        },
    ),
    "estimating-2": Exercise(
        expected=4 * _WHOLE - 3 * _LEFT_OUT - _ALEATORIC,
        probe=lambda jackknife: jackknife(_SAMPLES.copy()),
        mistakes={
            "That is the plain estimate. Combine it with those that leave one sample out.": _WHOLE - _ALEATORIC,
            "That is the mean of the leave-one-out estimates, which is more biased still.": _LEFT_OUT - _ALEATORIC,
            "That is the jackknife for AU(B). Subtract AU(C).": 4 * _WHOLE - 3 * _LEFT_OUT,
        },
    ),
}
