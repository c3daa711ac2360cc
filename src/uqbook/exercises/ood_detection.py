"""Checks for the exercises of *OOD detection*."""

import torch

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "ood-detection-1": Exercise(
        expected=0.75,
        mistakes={
            "A threshold of 30 catches only 18 of the 20 OOD inputs.": 0.0,
            "That is the share of familiar inputs that pass.": 0.25,
            "You have swapped the classes: the OOD inputs are the positive one.": 0.1,
        },
    ),
    "ood-detection-3": Exercise(
        expected=[0.4, 0.2],
        mistakes={
            "Higher must mean more uncertain: subtract the largest probability from 1.": [0.6, 0.8],
            "Average the samples first, and take the largest probability afterwards.": [0.2, 0.2],
        },
        probe=lambda function: function(torch.tensor([[[0.9, 0.1], [0.3, 0.7]], [[0.1, 0.9], [0.3, 0.7]]]).log()),
    ),
}
