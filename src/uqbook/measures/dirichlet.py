"""Uncertainty when the class probabilities p follow a Dirichlet distribution (Kirsch et al., section 4, appendix D).

`alpha` has the shape (..., classes) and may be a NumPy array, a tensor or nested lists. Below, alpha_0 is its sum,
m = alpha / alpha_0 is the mean of p, and psi is the digamma function. A class with alpha_k = 0 never occurs and is
left out. Results are in nats and float64; they are tensors, without gradients, if the first argument was one.
"""

from typing import Any

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import kl_div

from uqbook.measures.digamma import DIGAMMA, DIGAMMA_EXCESS, TRIGAMMA_EXCESS
from uqbook.measures.result import Decomposition, from_terms
from uqbook.measures.scipy_arrays import Array, broadcast, finite, like, probabilities, require

__all__ = ["CONCENTRATION_RANGE", "decompose", "entropy_mean", "entropy_variance", "fit"]

CONCENTRATION_RANGE = (1e-8, 1e18)
"""The smallest and largest alpha_0 that `fit` returns."""

_SLACK = 1e-4  # nats by which rounding may have pushed a mutual information out of its range
_CHUNK = 1 << 16  # entries of alpha that are fitted at once


def entropy_mean(alpha: Any) -> Any:
    """The expected entropy of p ~ Dir(alpha), which is AU(C), with the shape (...).

    Lemma D.2: psi(alpha_0 + 1) - sum_k m_k psi(alpha_k + 1).

    >>> print(f"{entropy_mean([2, 3]):.6f}")  # 7 / 12
    0.583333
    """
    dirichlet = _checked(alpha)
    return like(alpha, dirichlet.average(dirichlet.surprise()))


def entropy_variance(alpha: Any) -> Any:
    """The variance of the entropy of p ~ Dir(alpha), in nats squared, with the shape (...).

    This is Theorem D.5 with its off-diagonal term corrected, rearranged into O(K) terms that are never negative:

        (Var_k[psi(alpha_k + 1)] + E_k[g(alpha_k + 1) - g(alpha_0 + 1)]) / (alpha_0 + 1),

    where g(x) = x psi'(x) and the class k is drawn from m.

    >>> print(f"{entropy_variance([2, 3]):.6f}")
    0.015637
    """
    dirichlet = _checked(alpha)
    surprise = dirichlet.surprise()
    spread = dirichlet.average((surprise - dirichlet.average(surprise)[..., None]) ** 2)
    fall = -dirichlet.average(TRIGAMMA_EXCESS.rise(dirichlet.alpha + 1, dirichlet.others, dirichlet.total + 1))
    return like(alpha, (spread + fall) / (dirichlet.total[..., 0] + 1))


def fit(mean: Any, mutual_information: Any) -> Any:
    """The alpha (..., classes) whose Dirichlet has this mean (..., classes) and mutual information (...).

    This is the moment matching of equations 2 and 3. The mutual information falls from H(mean) to 0 as alpha_0 grows
    from 0 to infinity, and neither end is a Dirichlet. So alpha_0 is clamped to `CONCENTRATION_RANGE`, 1e-8 to 1e18,
    and the mean is always kept. No information gives the upper end, also where the mean is certain of one class. A
    mutual information more than 1e-4 below 0 or above H(mean) raises a ValueError.

    >>> fit([0.4, 0.6], 0.089678334).round(4)
    array([2., 3.])
    """
    means = probabilities(mean, "mean")
    information = broadcast(finite(mutual_information, "mutual_information"), means.shape[:-1], "mutual_information")
    entropy = _Dirichlet(means).entropy_of_mean()
    require(
        (information >= -_SLACK) & (information <= entropy + _SLACK),
        information,
        "mutual_information must lie between 0 and the entropy of the mean",
        "Give it in nats, and compute both from the same samples.",
    )
    rows, information, entropy = means.reshape(-1, means.shape[-1]), information.ravel(), np.ravel(entropy)
    total = np.where(information > 0, *CONCENTRATION_RANGE)
    (inside,) = np.nonzero((information > 0) & (information < entropy))
    size = max(1, _CHUNK // rows.shape[-1])
    for start in range(0, len(inside), size):
        chunk = inside[start : start + size]
        total[chunk] = _concentration(rows[chunk], information[chunk], entropy[chunk])
    return like(mean, means * total.reshape(*means.shape[:-1], 1))


def decompose(alpha: Any, predictor: Any = None, reference: Any = None) -> Decomposition:
    """Table 1 of Schweighofer et al. in closed form, for the posterior Dir(alpha) and the log score.

    The keys are those of `uqbook.decompose`, and each value has the shape (...). A Dirichlet has no first or last
    sample, so row A appears only with a `predictor` and column 1 only with a `reference`: probabilities of the shape
    (classes,) or (..., classes). A divergence is `inf` where its second argument rules out a class that its first
    allows.

    >>> print(f"{decompose([2, 3])['EU(C3)']:.6f}")  # (K - 1) / alpha_0
    0.200000
    """
    dirichlet = _checked(alpha)
    mean, information = dirichlet.mean, dirichlet.mutual_information()
    pairwise = (dirichlet.occurs.sum(-1) - 1) / dirichlet.total[..., 0]
    aleatoric = {"B": dirichlet.entropy_of_mean(), "C": dirichlet.average(dirichlet.surprise())}
    epistemic = {"B2": np.zeros_like(information), "B3": pairwise - information, "C2": information, "C3": pairwise}
    if predictor is not None:
        predictor = broadcast(probabilities(predictor, "predictor"), mean.shape, "predictor")
        aleatoric["A"] = _Dirichlet(predictor).entropy_of_mean()
        epistemic["A2"] = _divergence(predictor, mean)
        epistemic["A3"] = epistemic["A2"] + dirichlet.jensen_gap(predictor)
    if reference is not None:
        reference = broadcast(probabilities(reference, "reference"), mean.shape, "reference")
        epistemic["B1"] = _divergence(mean, reference)
        epistemic["C1"] = epistemic["B1"] + information
        if predictor is not None:
            epistemic["A1"] = _divergence(predictor, reference)
    return from_terms(aleatoric, epistemic, lambda value: like(alpha, value))


class _Dirichlet:
    """Each class's alpha beside the sum of the others, which alpha_0 - alpha_k loses when one class dominates."""

    def __init__(self, alpha: Array) -> None:
        self.total = alpha.sum(-1, keepdims=True)
        self.mean = alpha / self.total
        self.occurs = alpha > 0
        dominant = self.mean > 0.75
        rest = np.where(dominant, 0, alpha).sum(-1, keepdims=True)
        self.others = np.where(dominant, rest, self.total - alpha)
        self.alpha = np.where(self.occurs, alpha, self.total)  # any finite term will do where its weight is 0

    def average(self, terms: Array) -> Array:
        return np.einsum("...k,...k->...", self.mean, terms)

    def surprise(self) -> Array:
        """psi(alpha_0 + 1) - psi(alpha_k + 1)."""
        return DIGAMMA.rise(self.alpha + 1, self.others, self.total + 1)

    def entropy_of_mean(self) -> Array:
        small = self.others < self.alpha
        ratio = np.where(small, self.others, 0) / self.alpha
        return self.average(np.where(small, np.log1p(ratio), np.log(self.total) - np.log(self.alpha)))

    def mutual_information(self) -> Array:
        return abs(self.average(DIGAMMA_EXCESS.rise(self.alpha, self.others, self.total)))

    def jensen_gap(self, weights: Array) -> Array:
        """The weighted sum of log m_k - E[log p_k], using psi(x) = psi(x + 1) - 1 / x."""
        with np.errstate(over="ignore"):
            reciprocals = weights * (self.others / self.total) / self.alpha
        return (reciprocals + weights * DIGAMMA_EXCESS.rise(self.alpha, self.others, self.total)).sum(-1)


def _checked(alpha: Any) -> _Dirichlet:
    array = finite(alpha, "alpha", "classes")
    require(array >= 0, array, "alpha cannot be negative", "If these are logarithms, exponentiate them.")
    largest = array.max(-1)
    rule = "The largest alpha of each Dirichlet must lie between 1e-100 and 1e100"
    require((largest >= 1e-100) & (largest <= 1e100), largest, rule)
    return _Dirichlet(array)


def _divergence(p: Array, q: Array) -> Array:
    return np.maximum(kl_div(p, q), 0).sum(-1)


def _concentration(mean: Array, information: Array, entropy: Array) -> Array:
    """Solve equation 3 for alpha_0, row by row, where 0 < information < entropy."""

    def log_odds(information: Array, entropy: Array) -> Array:
        # Nearly linear in log alpha_0 at both ends, so that the search needs few steps.
        tiny = np.finfo(float).tiny
        return np.log(np.maximum(information, tiny)) - np.log(np.maximum(entropy - information, tiny))

    def excess(log_total: Array, position: Array) -> Array:
        row = position.astype(int)
        dirichlet = _Dirichlet(mean[row] * np.exp(log_total)[:, None])
        return log_odds(dirichlet.mutual_information(), entropy[row]) - target[row]

    target = log_odds(information, entropy)
    # The mutual information lies between H(mean) (1 - alpha_0 pi^2 / 6) and K / (2 alpha_0).
    bounds = [np.log((1 - information / entropy) / 2), np.log(mean.shape[-1]) - np.log(information)]
    low, high = np.clip(bounds, *np.log(CONCENTRATION_RANGE))
    found = find_root(excess, (low, high), args=(np.arange(len(mean)),), tolerances={"xatol": 1e-10, "fatol": 1e-11})
    # Without a change of sign, the root lies beyond one end of the range.
    clamped = np.where(found.f_bracket[0] > 0, CONCENTRATION_RANGE[1], CONCENTRATION_RANGE[0])
    return np.where(found.success, np.exp(found.x), clamped)
