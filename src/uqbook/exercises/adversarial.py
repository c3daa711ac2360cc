"""Checks for the exercises of *Adversarial examples*."""

import numpy as np

from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise


def _wrong(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Whether each sample is wrong, on the images on which sample 0 is."""
    wrong = logits.argmax(-1) != labels[:, None]
    return wrong[wrong[:, 0]]


def _same_class(logits: np.ndarray, labels: np.ndarray) -> float:
    fooled = logits.argmax(-1)[logits[:, 0].argmax(-1) != labels]
    return (fooled[:, 1:] == fooled[:, :1]).mean()


EXERCISES = {
    "adversarial-1": Exercise(
        expected=[0.4, 0.6, 0.0],
        mistakes={
            "Pixels must stay between 0 and 1.": [0.4, 0.6, -0.05],
            "That step lowers the loss. The attacker wants to raise it.": [0.6, 0.4, 0.15],
            "FGSM uses only the sign of the gradient.": [0.3, 0.6, 0.0],
        },
    ),
    "adversarial-3": FunctionExercise(
        solution=lambda z, y: _wrong(z, y)[:, 1:].mean(),
        cases=cases.labelled_logits,
        tensors=True,
        mistakes={
            "Leave sample 0 out of the share: it is wrong by choice.": lambda z, y: _wrong(z, y).mean(),
            "Use only the images on which sample 0 is wrong.": lambda z, y: (z[:, 1:].argmax(-1) != y[:, None]).mean(),
            "Count predictions, not images with some wrong prediction.": lambda z, y: _wrong(z, y)[:, 1:].any(1).mean(),
            "Any wrong class counts, not only the one that sample 0 chose.": _same_class,
        },
    ),
}
