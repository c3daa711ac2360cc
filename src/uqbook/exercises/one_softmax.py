"""Checks for the chapter "One softmax is not enough"."""

import numpy as np
from scipy.stats import entropy

from uqbook.exercises.checking import Exercise

_FIRST = np.array([[0.99, 0.01], [0.01, 0.99], [0.95, 0.05], [0.05, 0.95], [0.5, 0.5]])
_SECOND = np.array([[0.6, 0.4], [0.4, 0.6], [0.7, 0.3], [0.3, 0.7], [0.45, 0.55]])

EXERCISES = {
    "one-softmax-1": Exercise(
        expected=1.2 - 0.9,
        mistakes={
            "That is the predictive entropy. Part of it is disagreement.": 1.2,
            "Mutual information is taken away from the predictive entropy, not added.": 1.2 + 0.9,
            "That is the mutual information. The members' mean entropy is what remains.": 0.9,
        },
    ),
    "one-softmax-2": Exercise(
        expected=sum(entropy(first) < entropy(second) for first, second in zip(_FIRST, _SECOND, strict=True)),
        probe=lambda count: count(_FIRST.copy(), _SECOND.copy()),
        mistakes={
            "Those are the members that keep the order. Count the ones with less entropy at the first input.": 1,
            "That is a share. Return the number of members.": 0.8,
        },
    ),
}
