"""Checks for the exercises of *Misclassification*."""

import torch

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "misclassification-1": Exercise(
        expected=13 / 16,
        mistakes={
            "A tie counts half, not nothing.": 6 / 8,
            "A tie counts half, not as a win.": 7 / 8,
            "The errors are the positive class: count the pairs in which the error scores higher.": 3 / 16,
        },
        tolerance=1e-3,
    ),
    "misclassification-3": Exercise(
        expected=[0.7, 0.2],
        mistakes={
            "Take the class that the single model, sample 0, predicts, not the average's.": [0.3, 0.2],
            "Use the average model's probability, not the single model's.": [0.45, 0.1],
            "That is the chance of being right.": [0.3, 0.8],
        },
        probe=lambda function: function(torch.tensor([[[0.55, 0.45], [0.05, 0.95]], [[0.1, 0.9], [0.3, 0.7]]]).log()),
    ),
}
