"""Probabilities that mean what they say, and sets of classes that hold the truth.

Predictions are arrays, tensors or lists: (inputs, classes) for one model, or (inputs, samples, classes) for posterior
samples, whose probabilities are averaged. Labels are class numbers from 0. Fit on inputs that no sample was trained on.
"""

import math
from numbers import Real
from typing import Any

import numpy as np
from scipy import optimize

from uqbook.measures.arrays import as_numpy, real

__all__ = ["conformal_sets", "conformal_threshold", "temperature"]

COLDEST, HOTTEST = 1 / 64, 64.0
_VALUES_IN_CACHE = 2**16


def temperature(logits: Any, labels: Any) -> float:
    """The T for which the average of softmax(logits / T) has the lowest negative log-likelihood.

    For one model this is the temperature scaling of Guo et al. (2017). Samples share one T, which acts before they are
    averaged. To scale after averaging, pass the logarithm of the average as one model.

    Args:
        logits: Logits or log-probabilities. -inf rules a class out. An input whose label every sample rules out has
            no say, since no temperature can help it.
        labels: The true class of each input.

    Returns:
        T, above 1 for a model that is too sure of itself. It stays between 1/64 and 64, and a value at either end is
        no fit: the model made no errors, or is no better than guessing. It is 1 where T changes nothing.

    >>> sure = np.log([[0.9, 0.1]] * 4)  # odds of 9 to 1, and right three times in four
    >>> round(temperature(sure, [0, 0, 0, 1]), 3)  # the square root of the odds is 3 to 1
    2.0
    """
    logits = _predictions(logits, "logits")
    labels, largest = _labels(labels, logits), logits.max(axis=-1, keepdims=True)
    _refuse(~np.isfinite(largest), "logits", "has NaN, +inf or nothing but -inf. Repair or drop that input.")
    logits = logits - largest
    true = logits[np.arange(len(labels)), :, labels]
    possible = np.isfinite(true).any(axis=1)
    blocks = np.array_split(logits, min(len(logits), 1 + logits.size // _VALUES_IN_CACHE))

    def loss(log_temperature: float) -> float:
        factor = math.exp(-log_temperature)
        totals = np.concatenate([np.exp(factor * block).sum(axis=-1) for block in blocks])
        return -float(np.logaddexp.reduce((factor * true - np.log(totals))[possible], axis=1).sum())

    # The loss of an average can have several valleys, so a coarse search comes first.
    grid = np.linspace(math.log(COLDEST), math.log(HOTTEST), 7)
    losses = np.array([loss(point) for point in grid])
    if np.ptp(losses) <= 1e-12 * len(labels):
        return 1.0
    best = int(losses.argmin())
    bounds = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    found = optimize.minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 1e-4})
    if found.fun < losses[best]:
        return math.exp(found.x)
    return {0: COLDEST, len(grid) - 1: HOTTEST}.get(best, math.exp(grid[best]))


def conformal_threshold(probs: Any, labels: Any, coverage: float = 0.9) -> float:
    """The probability that a class needs to enter a set, so that sets hold the true class at the rate `coverage`.

    This is split conformal prediction with the sets of Sadinle et al. (2019). Of the n probabilities that the true
    classes got, it returns the k-th smallest, for k = floor((n + 1)(1 - coverage)). If calibration inputs and new ones
    are exchangeable, a new set holds the truth with a chance of at least `coverage`. That is an average over
    calibration sets and new inputs. It is no promise for one calibration set, one class or the hard inputs.

    Args:
        probs: Probabilities for the calibration inputs.
        labels: The true class of each.
        coverage: The share of sets that should hold the true class.

    Returns:
        The threshold for `conformal_sets`. With fewer than coverage / (1 - coverage) inputs it is 0, which admits
        every class.

    >>> probs = [[0.9, 0.1], [0.75, 0.25], [0.4, 0.6], [0.2, 0.8]]
    >>> conformal_threshold(probs, [0, 1, 1, 1], coverage=0.8)
    0.25
    """
    average = _average(probs)
    return lower_quantile(average[np.arange(len(average)), _labels(labels, average)], coverage)


def conformal_sets(probs: Any, threshold: float) -> np.ndarray:
    """True for each class whose average probability reaches the `conformal_threshold`: (inputs, classes).

    A set can be empty, where the threshold is above one over the number of classes.

    >>> conformal_sets([[0.9, 0.1], [0.7, 0.3]], threshold=0.25)
    array([[ True, False],
           [ True,  True]])
    """
    if not isinstance(threshold, Real) or not 0 <= threshold <= 1:
        raise ValueError(f"threshold is the probability that conformal_threshold returns, not {threshold!r}.")
    return _average(probs) >= threshold


def lower_quantile(chances: np.ndarray, coverage: float) -> float:
    """`conformal_threshold`, from the probabilities of the true classes alone."""
    if not isinstance(coverage, Real) or not 0 < coverage < 1:
        raise ValueError(f"coverage is a share above 0 and below 1, such as 0.9, not {coverage!r}.")
    # 10 * (1 - 0.9) is just below 1 in floating point.
    rank = len(chances) + 1 - math.ceil((len(chances) + 1) * coverage * (1 - 1e-14))
    return float(np.partition(chances, rank - 1)[rank - 1]) if rank else 0.0


def _predictions(values: Any, name: str) -> np.ndarray:
    """(inputs, samples, classes) in float64."""
    array = real(as_numpy(values, name), name)
    if array.ndim not in (2, 3) or not array.size or array.shape[-1] < 2:
        raise ValueError(
            f"{name} has shape {array.shape}. Give (inputs, classes) or (inputs, samples, classes), with at least one "
            "input and two classes."
        )
    return array.astype(float, copy=False).reshape(len(array), -1, array.shape[-1])


def _average(values: Any) -> np.ndarray:
    probs = _predictions(values, "probs")
    totals = probs.sum(axis=-1, keepdims=True)
    sound = (probs >= 0) & (np.abs(totals - 1) <= 0.05)  # 16-bit types lose that much
    _refuse(~sound, "probs", "does not hold probabilities that sum to 1. If these are logits, take their softmax.")
    return (probs / totals).mean(axis=1)


def _labels(values: Any, predictions: np.ndarray) -> np.ndarray:
    labels, classes = real(as_numpy(values, "labels"), "labels"), predictions.shape[-1]
    if labels.shape != predictions.shape[:1]:
        raise ValueError(
            f"labels has shape {labels.shape}, but there are {len(predictions)} inputs. Give one class number for "
            "each, and put the inputs on the first axis of the predictions."
        )
    _refuse(~np.isin(labels, np.arange(classes)), "labels", f"is no class. They are numbered 0 to {classes - 1}.")
    return labels.astype(int)


def _refuse(unsound: np.ndarray, name: str, words: str) -> None:
    if unsound.any():
        raise ValueError(f"{name}[{np.argwhere(unsound)[0, 0]}] {words}")
