"""Checks for the chapter "Other scores"."""

import numpy as np

from uqbook.exercises.checking import Exercise

_P, _Q = np.array([0.8, 0.1, 0.1]), np.array([0.2, 0.3, 0.5])
_MEMBERS = np.array([[0.8, 0.2], [0.4, 0.6]])
_VARIANCE = _MEMBERS.var(axis=0).sum()

EXERCISES = {
    "other-scores-1": Exercise(
        expected=[(_MEMBERS * (1 - _MEMBERS)).sum(1).mean(), _VARIANCE],
        mistakes={
            "The Brier score sums over both classes, not just the first.": [0.2, _VARIANCE / 2],
            "Your first number is AU(B). Take each member's entropy, then average.": [0.48, _VARIANCE],
            "Your second number is EU(C3). Column 2 compares each member with the average.": [0.4, 2 * _VARIANCE],
        },
    ),
    "other-scores-2": Exercise(
        expected=((_P - _Q) ** 2 * (_P + 2 * _Q)).sum(),
        probe=lambda divergence: divergence(_P.copy(), _Q.copy()),
        mistakes={
            "The arguments are swapped: outcomes follow p, and q is scored.": ((_P - _Q) ** 2 * (_Q + 2 * _P)).sum(),
            "That is the expected loss. Subtract the entropy of p.": 1 + (2 * _Q**3 - 3 * _P * _Q**2).sum(),
        },
    ),
}
