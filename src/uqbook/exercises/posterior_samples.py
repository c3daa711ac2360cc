"""Checks for the exercises of *Posterior samples*."""

from math import log

import torch

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "posterior-samples-1": Exercise(
        expected=log(3 / 1.32),
        mistakes={
            "That is the mean of the members' NLLs. Average the probabilities first.": -log(0.8 * 0.5 * 0.02) / 3,
            "The NLL is minus the logarithm.": log(1.32 / 3),
        },
        tolerance=1e-3,
    ),
    "posterior-samples-3": Exercise(
        expected=[-log(0.9 * 0.8) / 2, -log(0.7 * 0.65) / 2],
        mistakes={
            "Those are the members' own NLLs. Average the first n members.": [-log(0.9 * 0.8) / 2, log(2)],
            "Average the probabilities, not the logits.": [-log(0.9 * 0.8) / 2, -log(3 / 4 * 2 / 3) / 2],
        },
        probe=lambda function: function(
            torch.tensor([[[0.9, 0.1], [0.5, 0.5]], [[0.2, 0.8], [0.5, 0.5]]]).log(), torch.tensor([0, 1])
        ),
    ),
}
