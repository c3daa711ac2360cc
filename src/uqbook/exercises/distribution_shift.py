"""Checks for the exercises of *Distribution shift*."""

import numpy as np

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "distribution-shift-1": Exercise(
        expected=0.62,
        mistakes={"The undamaged images count too: they win half of their pairs.": 0.27},
    ),
    "distribution-shift-3": Exercise(
        expected=[2.0, 5.0],
        mistakes={
            "Drop the remainder: the last group is too small.": [2.0, 5.0, 7.0],
            "Those groups are interleaved. Take consecutive scores.": [2.5, 3.5, 4.5],
        },
        probe=lambda function: function(np.arange(1.0, 8.0), 3),
    ),
}
