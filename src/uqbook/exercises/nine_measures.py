"""Answers to the exercises of "Nine measures"."""

from math import log

from scipy.stats import entropy

from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise

_FROM_FAIR, _FROM_OPPOSITE = 0.8 * log(1.6) + 0.2 * log(0.4), 0.6 * log(4)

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
    "nine-measures-2": FunctionExercise(
        solution=lambda p: entropy(p.mean(0), p, axis=1).mean(),
        cases=cases.members,
        mistakes={
            "That is the mutual information, EU(C2). Put the average first in the divergence.": lambda p: entropy(
                p, p.mean(0), axis=1
            ).mean(),
            "Take the mean over the samples, not the sum.": lambda p: entropy(p.mean(0), p, axis=1).sum(),
            "Sum over the classes. Only the samples are averaged.": lambda p: (
                entropy(p.mean(0), p, axis=1).mean() / p.shape[1]
            ),
            "That is in bits. Use the natural logarithm.": lambda p: entropy(p.mean(0), p, base=2, axis=1).mean(),
        },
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
