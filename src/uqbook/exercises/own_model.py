"""Checks for the chapter "Your own model"."""

from collections.abc import Callable

import numpy as np

from uqbook.exercises.checking import Exercise

# Three members and two inputs, as the exercise stacks them.
_STACKED = np.array([[[0.9, 0.1], [0.5, 0.5]], [[0.1, 0.9], [0.5, 0.5]], [[0.5, 0.5], [0.5, 0.5]]])


def _information(probs: np.ndarray, sample_axis: int) -> np.ndarray:
    mean = probs.mean(axis=sample_axis, keepdims=True)
    return (probs * np.log(probs / mean)).sum(axis=-1).mean(axis=sample_axis)


def _thresholds(function: Callable[[np.ndarray, float], float]) -> list[float]:
    scores = np.array([7.0, 1.0, 10.0, 4.0, 2.0, 9.0, 3.0, 6.0, 8.0, 5.0])
    return [float(function(scores.copy(), coverage)) for coverage in (0.75, 0.25)]


EXERCISES = {
    "own-model-1": Exercise(
        expected=_information(_STACKED, 0),
        mistakes={
            "That is one value for each member: the members are on axis 0 here, so say so.": _information(_STACKED, 1),
            "These are probabilities: pass them as probs=, not logits=.": _information(
                np.exp(_STACKED) / np.exp(_STACKED).sum(axis=-1, keepdims=True), 0
            ),
        },
    ),
    "own-model-2": Exercise(
        expected=[8, 3],
        mistakes={
            "That quantile lies between two scores, and may accept too few. Return one of the scores.": [7.75, 3.25],
            "That accepts too few: round the number of inputs up, not down.": [7, 2],
            "That rejects the wanted share. Low scores are the ones to accept.": [3, 8],
            "That accepts one input too many: Python counts from 0.": [9, 4],
        },
        probe=_thresholds,
    ),
}
