"""Checks for the exercises of *OOD detection*."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise


def _tied_scores(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for familiar, strange in [(9, 5), (12, 20), (31, 8)]:
        yield rng.normal(0, 2, familiar).round(), rng.normal(1.5, 2, strange).round()


def _pairs(familiar: np.ndarray, strange: np.ndarray, tie: float = 0.5) -> float:
    return float(np.heaviside(np.subtract.outer(strange, familiar), tie).mean())


EXERCISES = {
    "ood-detection-1": Exercise(
        expected=0.75,
        mistakes={
            "A threshold of 30 catches only 18 of the 20 OOD inputs.": 0.0,
            "That is the share of familiar inputs that pass.": 0.25,
            "You have swapped the classes: the OOD inputs are the positive one.": 0.1,
        },
    ),
    "ood-detection-3": FunctionExercise(
        solution=lambda z: -softmax(z, -1).mean(1).max(-1),
        cases=cases.logits,
        tensors=True,
        order_only=True,
        mistakes={
            "Higher must mean more uncertain: subtract the largest probability from 1.": lambda z: (
                softmax(z, -1).mean(1).max(-1)
            ),
            "Average the samples first, and take the largest probability afterwards.": lambda z: (
                -softmax(z, -1).max(-1).mean(1)
            ),
            "That is the smallest probability. It follows the largest only when there are two classes.": lambda z: (
                softmax(z, -1).mean(1).min(-1)
            ),
            "Average the probabilities, not the logits.": lambda z: -softmax(z.mean(1), -1).max(-1),
            "These are logits: take a softmax first.": lambda z: -z.mean(1).max(-1),
        },
    ),
    "ood-detection-4": FunctionExercise(
        solution=_pairs,
        cases=_tied_scores,
        mistakes={
            "A tie counts half, not nothing.": lambda a, b: _pairs(a, b, tie=0),
            "A tie counts half, not as a win.": lambda a, b: _pairs(a, b, tie=1),
            "Count the pairs in which the OOD input has the higher score.": lambda a, b: _pairs(b, a),
        },
    ),
}
