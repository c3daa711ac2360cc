"""Answers to the exercises of "The Dirichlet view"."""

from math import log

import numpy as np
from scipy.stats import entropy

from uqbook import dirichlet
from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise


def _ratio(probs: np.ndarray) -> float:
    average, entropies = probs.mean(0), entropy(probs, axis=1)
    alpha = dirichlet.fit(average, entropy(average) - entropies.mean())
    return entropies.var() / dirichlet.entropy_variance(alpha)


EXERCISES = {
    "dirichlet-1": Exercise(
        expected=13 / 12,
        mistakes={
            "That is the entropy of the mean. The draws are more confident than their mean.": log(4),
            "Lemma D.2 adds 1 to the argument of each digamma.": 11 / 6,
        },
        tolerance=1e-3,
    ),
    "dirichlet-3": FunctionExercise(
        solution=_ratio,
        cases=cases.members,
        mistakes={
            "The members' variance goes on top.": lambda p: 1 / _ratio(p),
            "Divide by N, not N - 1, as the fit treats the members as the whole posterior.": lambda p: (
                _ratio(p) * len(p) / (len(p) - 1)
            ),
            "Compare variances, not standard deviations.": lambda p: _ratio(p) ** 0.5,
        },
        tolerance=1e-3,
    ),
}
