"""Checks for the chapter "Dirty-MNIST"."""

import numpy as np
from scipy.stats import entropy

from uqbook.exercises.checking import Exercise

_JUDGED = np.array(
    [
        [[0.999, 0.001], [0.998, 0.002]],  # a plain digit
        [[0.55, 0.45], [0.4, 0.6]],  # ambiguous
        [[0.95, 0.05], [0.1, 0.9]],  # junk
    ]
)

EXERCISES = {
    "dirty-mnist-1": Exercise(
        expected=entropy([0.6, 0.3, 0.1]),
        mistakes={
            "Use natural logarithms: the book measures in nats.": entropy([0.6, 0.3, 0.1], base=2),
            "That is the error rate of the best guess. We want the entropy of the best prediction.": 0.4,
        },
        tolerance=1e-3,
    ),
    "dirty-mnist-2": Exercise(
        expected=[False, True, False],
        probe=lambda keep: keep(_JUDGED.copy()),
        mistakes={
            "That keeps plain digits too. Ask for some predictive entropy.": [True, True, False],
            "That keeps images on which the judges disagree. Limit the mutual information.": [False, True, True],
            "Keep the images with a low mutual information, not a high one.": [False, False, True],
        },
    ),
}
