"""Uncertainty of an ensemble whose members each predict a Gaussian (Schweighofer et al., A.6).

`mean` has the shape (..., samples) and may be a NumPy array, a tensor or nested lists. `variance` holds the members'
variances, not standard deviations, in that shape or one that broadcasts to it. Results have the shape (...) and are
float64; they are tensors, without gradients, if `mean` was one.
"""

from numbers import Integral
from typing import Any

import numpy as np

from uqbook.measures.result import Decomposition, from_terms
from uqbook.measures.scipy_arrays import Array, broadcast, finite, like, require

__all__ = ["decompose", "variances"]

MAX_SAMPLES = 1000  # the quadrature takes time and memory in proportion to the square
_EDGES = np.arange(-9.0, 10.0)  # in standard deviations; beyond them lies 2e-19 of a member's mass
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
_CHUNK = 1 << 16  # densities that are evaluated at once


class _Variances(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise KeyError(f"The variances are {', '.join(self)}, not {name!r}. Entropies come from regression.decompose.")


def variances(mean: Any, variance: Any) -> dict[str, Any]:
    """The law of total variance, in the target's units squared.

    "aleatoric" is the mean of the variances, "epistemic" the variance of the means (dividing by N), and "total" their
    sum, which is the variance of the members' mixture. For members that predict a point alone, `variance` is 0.

    >>> {name: float(value) for name, value in variances([-1, 1], [0.5, 1.5]).items()}
    {'total': 2.0, 'aleatoric': 1.0, 'epistemic': 1.0}
    """
    means, noise = _checked(mean, variance)
    aleatoric, epistemic = noise.mean(-1), (means - means[..., :1]).var(-1)
    parts = {"total": aleatoric + epistemic, "aleatoric": aleatoric, "epistemic": epistemic}
    return _Variances({name: like(mean, value) for name, value in parts.items()})


def decompose(mean: Any, variance: Any, predictor: int = 0, reference: int = -1) -> Decomposition:
    """Table 1 with differential entropies, in nats, under all the names of `uqbook.decompose`.

    `predictor` (row A) and `reference` (column 1) are indices of members. TU and AU depend on the target's units and
    can be negative; EU does neither. Whatever involves the logarithm of the mixture comes from quadrature, to 1e-8
    nats. Its cost grows with the square of the number of samples, of which there can be at most 1,000.

    >>> result = decompose([-1, 1], [1, 1])
    >>> print(f"{result['AU(C)']:.4f} {result['EU(C2)']:.4f} {result['EU(C3)']:.4f}")
    1.4189 0.3368 1.0000
    """
    means, noise = _checked(mean, variance)
    require(noise > 0, noise, "variance must be positive", "A point has no entropy: use regression.variances.")
    require(noise >= 1e-75, noise, "variance must be at least 1e-75", "Rescale the target.")
    *shape, samples = means.shape
    if samples > MAX_SAMPLES:
        raise ValueError(
            f"The last axis holds {samples} samples, and the limit is {MAX_SAMPLES}. Is it the right axis?"
        )
    for name, index in {"predictor": predictor, "reference": reference}.items():
        if not isinstance(index, Integral) or not -samples <= index < samples:
            raise ValueError(f"{name} must be the index of one of the {samples} samples, not {index!r}.")

    means, noise = means.reshape(-1, samples), noise.reshape(-1, samples)
    columns = {column: np.empty(means.shape) for column in "123"}  # each member's divergence from that column's truth
    size = max(1, _CHUNK // (len(_EDGES) * samples**2))
    for start in range(0, len(means), size):
        chunk = slice(start, start + size)
        pairs = _pairwise_divergence(means[chunk], noise[chunk])
        columns["1"][chunk], columns["3"][chunk] = pairs[..., reference], pairs.mean(-1)
        columns["2"][chunk] = _divergence_from_mixture(means[chunk], np.sqrt(noise[chunk]))

    entropy = np.log(2 * np.pi * np.e * noise) / 2
    information = columns["2"].mean(-1)
    aleatoric = {"A": entropy[:, predictor], "B": entropy.mean(-1) + information, "C": entropy.mean(-1)}
    epistemic = {}
    for column, divergence in columns.items():
        epistemic[f"A{column}"] = divergence[:, predictor]
        epistemic[f"B{column}"] = np.maximum(divergence.mean(-1) - information, 0)
        epistemic[f"C{column}"] = divergence.mean(-1)
    return from_terms(aleatoric, epistemic, lambda value: like(mean, value.reshape(shape)))


def _checked(mean: Any, variance: Any) -> tuple[Array, Array]:
    means, noise = finite(mean, "mean", "samples"), finite(variance, "variance")
    require(noise >= 0, noise, "variance must be positive or 0", "If these are logarithms, exponentiate them.")
    require(abs(means) <= 1e75, means, "mean must lie between -1e75 and 1e75", "Rescale the target.")
    require(noise <= 1e75, noise, "variance must be at most 1e75", "Rescale the target.")
    return means, broadcast(noise, means.shape, "variance")


def _pairwise_divergence(mean: Array, variance: Array) -> Array:
    """KL(member n || member m), as (inputs, n, m)."""
    log_ratio = np.log(variance[:, :, None] / variance[:, None, :])
    return (np.expm1(log_ratio) - log_ratio + (mean[:, :, None] - mean[:, None, :]) ** 2 / variance[:, None, :]) / 2


def _divergence_from_mixture(mean: Array, deviation: Array) -> Array:
    """KL(member || mixture), as (inputs, samples).

    Every member cuts the line at whole standard deviations, and each piece gets a Gauss-Legendre rule. A rule fitted
    to one member alone would step over a narrow member that sits inside a wide one.
    """
    # A cut is kept as a mean and an offset, whose sum could round a narrow member away.
    anchor = np.repeat(mean, len(_EDGES), axis=-1)
    offset = (deviation[..., None] * _EDGES).reshape(anchor.shape)
    rounded = anchor + offset
    order = np.lexsort((offset - (rounded - anchor), rounded))
    anchor, offset = np.take_along_axis(anchor, order, -1), np.take_along_axis(offset, order, -1)
    width = (np.diff(anchor) + np.diff(offset))[:, None, :]
    left = anchor[:, None, :-1] - mean[..., None] + offset[:, None, :-1]  # (inputs, samples, pieces)

    scale = deviation[..., None]
    divergence = np.zeros(mean.shape)
    for node, weight in zip((_NODES + 1) / 2, _WEIGHTS / 2, strict=True):
        log_density = -(((left + node * width) / scale) ** 2) / 2 - np.log(scale)
        peak = log_density.max(1, keepdims=True)
        relative = np.exp(log_density - peak)
        mixture = relative.mean(1, keepdims=True)
        log_ratio = log_density - peak - np.log(mixture)
        # The mixture times r log r - r + 1, which is never negative and stays accurate as the ratio r nears 1.
        integrand = relative * log_ratio - mixture * np.expm1(log_ratio)
        divergence += weight * (integrand * (np.exp(peak) * width)).sum(-1)
    return np.maximum(divergence, 0) / np.sqrt(2 * np.pi)
