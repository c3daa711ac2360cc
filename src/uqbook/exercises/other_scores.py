"""Checks for the chapter "Other scores"."""

from collections.abc import Iterator

import numpy as np

from uqbook.exercises.checking import Exercise, FunctionExercise

_MEMBERS = np.array([[0.8, 0.2], [0.4, 0.6]])
_VARIANCE = _MEMBERS.var(axis=0).sum()


def _pairs(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
    for *batch, classes in [(3,), (7,), (5, 2), (2, 6, 4)]:
        yield tuple(rng.dirichlet(np.ones(classes), size=(2, *batch)))


def _divergence(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return ((p - q) ** 2 * (p + 2 * q)).sum(-1)


EXERCISES = {
    "other-scores-1": Exercise(
        expected=[(_MEMBERS * (1 - _MEMBERS)).sum(1).mean(), _VARIANCE],
        mistakes={
            "The Brier score sums over both classes, not just the first.": [0.2, _VARIANCE / 2],
            "Your first number is AU(B). Take each member's entropy, then average.": [0.48, _VARIANCE],
            "Your second number is EU(C3). Column 2 compares each member with the average.": [0.4, 2 * _VARIANCE],
        },
    ),
    "other-scores-2": FunctionExercise(
        solution=_divergence,
        cases=_pairs,
        mistakes={
            "The arguments are swapped: outcomes follow p, and q is scored.": lambda p, q: _divergence(q, p),
            "That is the expected loss. Subtract the entropy of p.": lambda p, q: 1 + (2 * q**3 - 3 * p * q**2).sum(-1),
            "The formula is right. Sum over the last axis only, so that it serves many pairs at once.": lambda p, q: (
                _divergence(p, q).sum()
            ),
        },
    ),
}
