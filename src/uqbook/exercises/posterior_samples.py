"""Checks for the exercises of *Posterior samples*."""

from math import log

import numpy as np
from scipy.special import softmax

from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise


def _nll(probs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return -np.log(probs[np.arange(len(labels)), :, labels]).mean(0)


def _running_mean(values: np.ndarray) -> np.ndarray:
    return values.cumsum(1) / np.arange(1, values.shape[1] + 1)[:, None]


EXERCISES = {
    "posterior-samples-1": Exercise(
        expected=log(3 / 1.32),
        mistakes={
            "That is the mean of the members' NLLs. Average the probabilities first.": -log(0.8 * 0.5 * 0.02) / 3,
            "The NLL is minus the logarithm.": log(1.32 / 3),
        },
        tolerance=1e-3,
    ),
    "posterior-samples-3": FunctionExercise(
        solution=lambda z, y: _nll(_running_mean(softmax(z, -1)), y),
        cases=cases.labelled_logits,
        tensors=True,
        mistakes={
            "Those are the members' own NLLs. Average the first n members.": lambda z, y: _nll(softmax(z, -1), y),
            "Average the probabilities, not the logits.": lambda z, y: _nll(softmax(_running_mean(z), -1), y),
            "Take the mean over the inputs, not the sum.": lambda z, y: len(y) * _nll(_running_mean(softmax(z, -1)), y),
            "Logits are not log-probabilities: take a softmax.": lambda z, y: _nll(_running_mean(np.exp(z)), y),
        },
    ),
}
