"""Checks for the chapter "Is the split real?"."""

import numpy as np
from scipy.stats import binom, entropy

from uqbook.exercises.checking import Exercise

_HEADS = np.arange(4)

EXERCISES = {
    "real-split-1": Exercise(
        expected=entropy([0.9, 0.1]),
        mistakes={
            "That is the coin's own entropy, which is the predictive entropy here.": np.log(2),
            "That is the mutual information. We want the members' mean entropy.": np.log(2) - entropy([0.9, 0.1]),
        },
        tolerance=1e-3,
    ),
    "real-split-2": Exercise(
        expected=binom.pmf(_HEADS, 3, 0.5) @ entropy([_HEADS, 3 - _HEADS]),
        mistakes={
            "That is the true entropy. Three votes cannot split evenly.": np.log(2),
            "That is the entropy of a split of two to one. Sometimes all three agree.": entropy([2, 1]),
            "The four counts are not equally likely.": entropy([_HEADS, 3 - _HEADS]).mean(),
        },
        tolerance=1e-3,
    ),
}
