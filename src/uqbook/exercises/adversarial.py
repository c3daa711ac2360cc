"""Checks for the exercises of *Adversarial examples*."""

import torch
from torch.nn.functional import one_hot

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "adversarial-1": Exercise(
        expected=[0.4, 0.6, 0.0],
        mistakes={
            "Pixels must stay between 0 and 1.": [0.4, 0.6, -0.05],
            "That step lowers the loss. The attacker wants to raise it.": [0.6, 0.4, 0.15],
            "FGSM uses only the sign of the gradient.": [0.3, 0.6, 0.0],
        },
    ),
    "adversarial-3": Exercise(
        expected=3 / 4,
        mistakes={
            "Leave sample 0 out of the share: it is wrong by choice.": 5 / 6,
            "Use only the images on which sample 0 is wrong.": 3 / 6,
        },
        probe=lambda function: function(
            one_hot(torch.tensor([[1, 1, 1], [1, 0, 1], [0, 0, 0]])).float(), torch.tensor([0, 0, 0])
        ),
    ),
}
