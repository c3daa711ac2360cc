"""Checks for the exercises of *Misclassification*."""

import numpy as np
from scipy.special import softmax

from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise


def _doubt(probs: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """One minus what `probs` gives to the class that sample 0 predicts."""
    return 1 - probs[np.arange(len(probs)), logits[:, 0].argmax(-1)]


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
    "misclassification-3": FunctionExercise(
        solution=lambda z: _doubt(softmax(z, -1).mean(1), z),
        cases=cases.logits,
        tensors=True,
        mistakes={
            "Take the class that the single model, sample 0, predicts, not the average's.": lambda z: (
                1 - softmax(z, -1).mean(1).max(-1)
            ),
            "Use the average model's probability, not the single model's.": lambda z: _doubt(softmax(z[:, 0], -1), z),
            "That is the chance of being right.": lambda z: 1 - _doubt(softmax(z, -1).mean(1), z),
            "Average the probabilities, not the logits.": lambda z: _doubt(softmax(z.mean(1), -1), z),
            "These are logits: take a softmax first.": lambda z: _doubt(z.mean(1), z),
        },
    ),
}
