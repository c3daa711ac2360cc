"""Checks for the chapter "Which paper is right?"."""

import numpy as np
from scipy.optimize import brentq
from scipy.stats import entropy

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "which-paper-1": Exercise(
        expected=brentq(lambda s: np.interp(s, [0, 1], [0.97, 0.75]) - np.interp(s, [0, 1], [0.94, 0.84]), 0, 1),
        mistakes={
            "That is the share of clean digits at the crossing.": 0.75,
            "Divide the first lead by the sum of both leads, not by the second.": 1 / 3,
        },
        tolerance=1e-3,
    ),
    "which-paper-2": Exercise(
        expected=entropy([0.55] + [0.05] * 9),
        mistakes={
            "A random label can be the right one, so the true class gets more than one half.": entropy(
                [0.5] + [0.5 / 9] * 9
            ),
            "That is the entropy of right or wrong. The wrong labels spread over nine classes.": entropy([0.55, 0.45]),
        },
        tolerance=1e-3,
    ),
}
