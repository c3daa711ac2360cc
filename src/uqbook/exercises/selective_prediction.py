"""Checks for the exercises of *Selective prediction*."""

import numpy as np

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "selective-prediction-1": Exercise(
        expected=5 / 9,
        mistakes={
            "Keep at least half of the inputs: leave out the point with only one.": 2 / 3,
            "That is the plain accuracy. Also keep only the two, and the three, most certain.": 1 / 2,
        },
        tolerance=1e-2,
    ),
    "selective-prediction-3": Exercise(
        expected=5 / 6,
        mistakes={
            "The accuracy dips below the target and comes back. Find the last point that reaches it.": 2 / 6,
            "Return a share of the inputs, not their number.": 5,
        },
        probe=lambda function: function(np.arange(6.0), np.array([1, 1, 0, 1, 1, 0]), 0.78),
    ),
}
