"""Checks for the exercises of *Active learning*."""

import numpy as np

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "active-learning-1": Exercise(
        expected=[1, 2],
        mistakes={
            "Give the choice of TU(B/C2) first, then that of EU(C2).": [2, 1],
            "Both members say the same about image 1, so its mutual information is 0.": [1, 1],
            "The average for image 2 is (0.6, 0.4), which has less entropy than (0.5, 0.5).": [2, 2],
        },
    ),
    "active-learning-3": Exercise(
        expected=[1, 4, 3],
        mistakes={
            "Those are the highest scores overall. Take the best of each predicted class.": [1, 2, 3],
            "Take the highest score of each class, not the lowest.": [0, 5, 3],
            "Return positions in the whole pool, not within each class.": [1, 0, 0],
        },
        probe=lambda choose: choose(np.array([0.1, 0.9, 0.8, 0.5, 0.3, 0.2]), np.array([0, 0, 0, 2, 1, 1])),
    ),
}
