"""Checks for the exercises of *Language models*. Each tries the reader's function on inputs of several shapes."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy.special import entr

from uqbook.exercises.checking import FunctionExercise

Function = Callable[..., Any]


def _texts(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for length, samples, vocabulary in [(5, 3, 4), (3, 4, 2), (7, 2, 5)]:
        yield rng.dirichlet(np.ones(vocabulary), (length, samples)), rng.integers(vocabulary, size=length)


def _dice(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, int]]:
    for dice, faces, length in [(2, 3, 4), (4, 2, 3), (3, 5, 2)]:
        yield rng.dirichlet(np.full(faces, 0.7), dice), length


def _groups(rng: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    for count, shares in [(60, [0.7, 0.3]), (90, [0.2, 0.5, 0.3]), (120, [0.4, 0.1, 0.2, 0.3])]:
        groups = rng.choice(len(shares), count, p=shares)
        yield rng.integers(6, size=count) + 2.0 * groups, rng.random(count) < 0.25 + 0.15 * groups, groups


def _weights(past: Callable[[int], slice], normalise: bool = True) -> Function:
    def weights(probs: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        seen = probs[np.arange(len(tokens)), :, tokens]
        rows = np.array([seen[past(t)].prod(0) for t in range(len(tokens))])
        return rows / rows.sum(1, keepdims=True) if normalise else rows

    return weights


def _total(dice: np.ndarray, length: int) -> float:
    throws = product(range(dice.shape[1]), repeat=length)
    return sum(entr(dice[:, faces].prod(1).mean()) for faces in throws)


def _information(dice: np.ndarray, length: int) -> float:
    return _total(dice, length) - length * entr(dice).sum(1).mean()


def _pairs(scores: np.ndarray, positive: np.ndarray, allowed: Any, tie: float = 0.5) -> float:
    won = (scores[:, None] > scores) + tie * (scores[:, None] == scores)
    return won[positive[:, None] & ~positive & allowed].mean()


EXERCISES = {
    "language-models-1": FunctionExercise(
        _weights(lambda t: slice(t)),
        {
            "The weights for a token must not depend on that token: use only those before it.": _weights(
                lambda t: slice(t + 1)
            ),
            "Every earlier token counts, not only the last.": _weights(lambda t: slice(max(t - 1, 0), t)),
            "These are the likelihoods of the prefix. Each row must sum to 1.": _weights(lambda t: slice(t), False),
        },
        _texts,
    ),
    "language-models-2": FunctionExercise(
        _information,
        {
            "That is the sum with equal weights, which learns nothing from earlier throws.": (
                lambda dice, length: length * _information(dice, 1)
            ),
            "That is the information of one throw.": lambda dice, length: _information(dice, 1),
            "That is the total uncertainty. Subtract the dice's own entropies.": _total,
            "That is in bits: we use nats.": lambda dice, length: _information(dice, length) / np.log(2),
        },
        _dice,
    ),
    "language-models-3": FunctionExercise(
        lambda scores, positive, groups: _pairs(scores, positive, groups[:, None] == groups),
        {
            "That is the plain AUROC. Count only the pairs within a group.": lambda s, p, g: _pairs(s, p, True),
            "A tie counts half.": lambda s, p, g: _pairs(s, p, g[:, None] == g, tie=0),
            "Each pair counts once, so a group with more pairs weighs more.": (
                lambda s, p, g: np.mean([_pairs(s[g == each], p[g == each], True) for each in set(g)])
            ),
        },
        _groups,
    ),
}
