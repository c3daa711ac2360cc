"""Answers to the exercises of "The Dirichlet view"."""

from math import log

import numpy as np
from scipy import optimize, stats

from uqbook.exercises.checking import Exercise

_MEMBERS = np.array([[0.95, 0.05], [0.6, 0.4], [0.3, 0.7], [0.15, 0.85]])  # their average is (0.5, 0.5)


def _moment(alpha: float, power: int) -> float:
    """A moment of the entropy under Beta(alpha, alpha), by the midpoint rule over its quantiles."""
    p = stats.beta.ppf((np.arange(4000) + 0.5) / 4000, alpha, alpha)
    return float(np.mean(stats.entropy([p, 1 - p]) ** power))


_ENTROPIES = stats.entropy(_MEMBERS, axis=1)
_ALPHA = optimize.brentq(lambda alpha: _moment(alpha, 1) - _ENTROPIES.mean(), 0.5, 5)
_RATIO = _ENTROPIES.var() / (_moment(_ALPHA, 2) - _moment(_ALPHA, 1) ** 2)

EXERCISES = {
    "dirichlet-1": Exercise(
        expected=13 / 12,
        mistakes={
            "That is the entropy of the mean. The draws are more confident than their mean.": log(4),
            "Lemma D.2 adds 1 to the argument of each digamma.": 11 / 6,
        },
        tolerance=1e-3,
    ),
    "dirichlet-3": Exercise(
        expected=_RATIO,
        mistakes={
            "The members' variance goes on top.": 1 / _RATIO,
            "Divide by N, not N - 1, as the fit treats the members as the whole posterior.": _RATIO * 4 / 3,
            "Compare variances, not standard deviations.": _RATIO**0.5,
        },
        probe=lambda function: function(_MEMBERS.copy()),
        tolerance=1e-3,
    ),
}
