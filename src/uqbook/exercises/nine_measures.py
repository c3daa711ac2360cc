"""Answers to the exercises of "Nine measures"."""

from math import log

import numpy as np
from scipy.stats import entropy

from uqbook.exercises.checking import Exercise

_FROM_FAIR, _FROM_OPPOSITE = 0.8 * log(1.6) + 0.2 * log(0.4), 0.6 * log(4)
_MEMBERS = np.array([[0.7, 0.2, 0.1], [0.02, 0.9, 0.08], [0.3, 0.3, 0.4], [0.5, 0.1, 0.4]])
_REVERSE = entropy(_MEMBERS.mean(0), _MEMBERS, axis=1)
_FORWARD = entropy(_MEMBERS, _MEMBERS.mean(0), axis=1)

EXERCISES = {
    "nine-measures-1": Exercise(
        expected=(_FROM_FAIR + _FROM_OPPOSITE) / 3,
        mistakes={
            "That is EU(A2). Average the divergences, not the members.": _FROM_FAIR,
            "The first member could be the truth too: divide by three.": (_FROM_FAIR + _FROM_OPPOSITE) / 2,
            "The predicting model goes first in each divergence.": (log(1.25) + _FROM_OPPOSITE) / 3,
        },
        tolerance=1e-3,
    ),
    "nine-measures-2": Exercise(
        expected=_REVERSE.mean(),
        mistakes={
            "That is the mutual information, EU(C2). Put the average first in the divergence.": _FORWARD.mean(),
            "Take the mean over the samples, not the sum.": _REVERSE.sum(),
        },
        probe=lambda function: function(_MEMBERS.copy()),
    ),
    "nine-measures-4": Exercise(
        expected=[log(5), log(2)],
        mistakes={
            "Five members cannot be certain of 100 different classes.": [log(100), log(2)],
            "The mutual information cannot exceed the entropy of the average.": [log(5), log(100)],
        },
        tolerance=1e-2,
    ),
}
