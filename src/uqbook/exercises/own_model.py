"""Checks for the chapter "Your own model"."""

from collections.abc import Iterator

import numpy as np

from uqbook.exercises.checking import Exercise, FunctionExercise

# Three members and two inputs, as the exercise stacks them.
_STACKED = np.array([[[0.9, 0.1], [0.5, 0.5]], [[0.1, 0.9], [0.5, 0.5]], [[0.5, 0.5], [0.5, 0.5]]])


def _information(probs: np.ndarray, sample_axis: int) -> np.ndarray:
    mean = probs.mean(axis=sample_axis, keepdims=True)
    return (probs * np.log(probs / mean)).sum(axis=-1).mean(axis=sample_axis)


def _scores(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, float]]:
    # The shares are exact in binary, so that rounding cannot decide a case.
    for count, coverage in [(10, 0.75), (16, 0.25), (37, 0.875), (23, 0.375), (9, 1.0)]:
        yield rng.normal(size=count), coverage
    yield rng.geometric(0.7, size=21).astype(float), 0.5  # with ties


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
    "own-model-2": FunctionExercise(
        solution=lambda s, share: min(t for t in s if (s <= t).mean() >= share),
        cases=_scores,
        mistakes={
            "That quantile lies between two scores, and may accept too few. Return one of the scores.": np.quantile,
            "That accepts too few: round the number of inputs up, not down.": lambda s, share: np.sort(s)[
                int(share * len(s)) - 1
            ],
            "That rejects the wanted share. Low scores are the ones to accept.": lambda s, share: np.quantile(
                s, 1 - share, method="inverted_cdf"
            ),
            "That accepts one input too many when the share can be met exactly.": lambda s, share: np.sort(s)[
                min(int(share * len(s)), len(s) - 1)
            ],
        },
    ),
}
