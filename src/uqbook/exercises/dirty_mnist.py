"""Checks for the chapter "Dirty-MNIST"."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax
from scipy.stats import entropy

from uqbook.exercises.checking import Exercise, FunctionExercise


def _judged(rng: np.random.Generator) -> Iterator[tuple[np.ndarray]]:
    """Images from plain to ambiguous, and judges from unanimous to divided."""
    for images, judges, classes in [(500, 5, 10), (300, 2, 3), (200, 4, 2)]:
        shared = rng.normal(size=(images, 1, classes)) * rng.uniform(0, 6, (images, 1, 1))
        own = rng.normal(size=(images, judges, classes)) * rng.uniform(0, 1.5, (images, 1, 1))
        yield (softmax(shared + own, axis=-1),)


def _total(probs: np.ndarray) -> np.ndarray:
    return entropy(probs.mean(1), axis=-1)


def _information(probs: np.ndarray) -> np.ndarray:
    return _total(probs) - entropy(probs, axis=-1).mean(1)


EXERCISES = {
    "dirty-mnist-1": Exercise(
        expected=entropy([0.6, 0.3, 0.1]),
        mistakes={
            "Use natural logarithms: the book measures in nats.": entropy([0.6, 0.3, 0.1], base=2),
            "That is the error rate of the best guess. We want the entropy of the best prediction.": 0.4,
        },
        tolerance=1e-3,
    ),
    "dirty-mnist-2": FunctionExercise(
        solution=lambda p: (_total(p) > 0.5) & (_information(p) < 0.05),
        cases=_judged,
        mistakes={
            "That keeps plain digits too. Ask for some predictive entropy.": lambda p: _information(p) < 0.05,
            "That keeps images on which the judges disagree. Limit the mutual information.": lambda p: _total(p) > 0.5,
            "Keep the images with a low mutual information, not a high one.": lambda p: (
                (_total(p) > 0.5) & (_information(p) > 0.05)
            ),
            "Both conditions must hold.": lambda p: (_total(p) > 0.5) | (_information(p) < 0.05),
            "The thresholds are in nats, not bits.": lambda p: (
                (_total(p) / np.log(2) > 0.5) & (_information(p) / np.log(2) < 0.05)
            ),
            "The predictive entropy is that of the average, not the judges' mean entropy.": lambda p: (
                (_total(p) - _information(p) > 0.5) & (_information(p) < 0.05)
            ),
        },
    ),
}
