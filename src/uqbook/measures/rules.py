"""Scoring rules: an entropy and a divergence each (Schweighofer et al., A.3 and A.4).

The built-in rules take log-probabilities, `log_p` and `log_q`, with the classes last. They keep infinities out
of their gradients as `logspace` does.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import torch
from torch import Tensor

# Log-probabilities this close are a tie: the order of a sum can move an average by nearly as much.
TIE = 1e-13


@dataclass
class Rule:
    """A rule for `decompose`: AU is its entropy, EU its divergence, and TU their sum.

    Both functions get float64 tensors with the classes last, and must broadcast over the other axes. They may
    be called from another thread.

    Args:
        entropy: `entropy(p)`, the expected loss of predicting p when p is true.
        divergence: `divergence(p, q)`, the further expected loss of predicting q when p is true.
        proper: Promise that their sum is linear in p, as it is for every proper scoring rule. The identities then
            hold, and C3 costs time linear in the number of samples. Otherwise every pair is evaluated.
        logarithmic: Give the functions log-probabilities, which do not underflow, instead of probabilities.

    >>> import uqbook
    >>> total_variation = uqbook.Rule(
    ...     entropy=lambda p: 1 - p.amax(-1), divergence=lambda p, q: (p - q).abs().sum(-1) / 2
    ... )
    >>> print(f"{uqbook.decompose(probs=[[0.9, 0.1], [0.1, 0.9]], rule=total_variation)['EU(A1)']:.3f}")
    0.800
    """

    entropy: Callable[[Tensor], Tensor]
    divergence: Callable[[Tensor, Tensor], Tensor]
    proper: bool = False
    logarithmic: bool = False


def shannon_entropy(log_p: Tensor) -> Tensor:
    """Equations 1 and 44, with 0 log 0 = 0."""
    return -(log_p.exp() * log_p.nan_to_num(neginf=0.0)).sum(-1)


def kl_divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Equation 45, as the sum of p log(p / q) + q - p, whose terms are never negative and so do not cancel.

    It is infinite where q rules out a class that p allows, even if that p is too small for a float.
    """
    ratio, gap = _compare(log_p, log_q)
    ruled_out = (log_p.detach() - log_q.detach()).nan_to_num(nan=0.0, posinf=math.inf).amax(-1) == math.inf
    return (log_p.exp() * ratio + gap).sum(-1).masked_fill(ruled_out, math.inf)


def _compare(log_p: Tensor, log_q: Tensor) -> tuple[Tensor, Tensor]:
    """log(p / q), or 0 where either is 0; and q - p, with all its digits."""
    ratio, p = log_p - log_q, log_p.exp()
    close = ratio.abs() < 1
    ratio = ratio.nan_to_num(nan=0.0, posinf=0.0, neginf=0.0)
    return ratio, torch.where(close, p * ratio.clamp(-1, 1).neg().expm1(), log_q.exp() - p)


def brier_entropy(log_p: Tensor) -> Tensor:
    """Table 3: 1 - |p|^2, as the sum of p (1 - p), which does not cancel."""
    return -(log_p.exp() * log_p.expm1()).sum(-1)


def brier_divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Table 3: |p - q|^2. Probabilities near 1 are compared by their distances from 1."""
    return torch.where(log_p > -0.5, log_p.expm1() - log_q.expm1(), log_p.exp() - log_q.exp()).square().sum(-1)


def spherical_entropy(log_p: Tensor) -> Tensor:
    """Table 4: 1 - |p|."""
    return brier_entropy(log_p) / (1 + _length(log_p.exp()).squeeze(-1))


def spherical_divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Table 4: |p| - <p, q> / |q|, from the distance between the two unit vectors, which does not cancel."""
    p, q = log_p.exp(), log_q.exp()
    length = _length(p)
    return length.squeeze(-1) / 2 * (p / length - q / _length(q)).square().sum(-1)


def _length(p: Tensor) -> Tensor:
    return p.square().sum(-1, keepdim=True).sqrt()


def zero_one_entropy(log_p: Tensor) -> Tensor:
    """Table 2: 1 - max p."""
    return -log_p.amax(-1).expm1()


def zero_one_divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """Table 2: max p - p(argmax q). Tied classes share the vote, so that the order of the classes does not matter."""
    return ((_vote(log_p) - _vote(log_q)) * log_p.exp()).sum(-1)


def _vote(log_p: Tensor) -> Tensor:
    best = (log_p >= log_p.amax(-1, keepdim=True) - TIE).to(log_p.dtype)
    return best / best.sum(-1, keepdim=True)


class Renyi(Rule):
    """The Renyi entropy and divergence of order `alpha`, and their sum (Schweighofer et al., equations 36 to 38).

    H(p) = log(sum p^alpha) / (1 - alpha) and D(p || q) = log(sum p^alpha q^(1 - alpha)) / (alpha - 1), in nats. The
    orders 0, 1 and infinity are the limits; order 0 counts the classes with p > 0. Only order 1, the log score, is a
    proper rule: at any other, rows B and C differ and C3 evaluates every pair of samples.

    Args:
        alpha: The order, from 0 to `math.inf`.

    >>> import uqbook
    >>> print(f"{uqbook.decompose(probs=[[0.5, 0.25, 0.25]], rule=uqbook.Renyi(2))['AU(A)']:.6f}")  # log(8 / 3)
    0.980829
    """

    def __init__(self, alpha: float) -> None:
        if not isinstance(alpha, Real) or not alpha >= 0:
            raise ValueError(f"The order of a Renyi rule is a number from 0 to math.inf, not {alpha!r}.")
        self.alpha: float = float(alpha)
        super().__init__(self._entropy, self._divergence, proper=alpha == 1, logarithmic=True)

    def __repr__(self) -> str:
        return f"Renyi({self.alpha:g})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Renyi) and other.alpha == self.alpha

    def __hash__(self) -> int:
        return hash(self.alpha)

    def _entropy(self, log_p: Tensor) -> Tensor:
        if self.alpha == 0:
            return (log_p > -math.inf).sum(-1).to(log_p.dtype).log()
        if self.alpha == 1:
            return shannon_entropy(log_p)
        if self.alpha == math.inf:
            return -log_p.amax(-1)
        log_terms = self.alpha * log_p
        return _log_sum(log_terms, self._excess(log_p, log_terms).sum(-1)) / (1 - self.alpha)

    def _divergence(self, log_p: Tensor, log_q: Tensor) -> Tensor:
        if self.alpha == 1:
            return kl_divergence(log_p, log_q)
        impossible = log_p == -math.inf
        if self.alpha == math.inf:
            return (log_p - log_q).masked_fill(impossible, -math.inf).amax(-1)
        if self.alpha == 0:
            return -_log_sum(log_q.where(~impossible, -math.inf), excess=-(log_q.exp() * impossible).sum(-1))
        log_terms = (self.alpha * log_p + (1 - self.alpha) * log_q).masked_fill(impossible, -math.inf)
        # The differences q - p sum to 0. With them all terms have one sign, as in `kl_divergence`.
        excess = self._excess(log_p, log_terms, log_q) + (self.alpha - 1) * _compare(log_p, log_q)[1]
        return _log_sum(log_terms, excess.sum(-1)) / (self.alpha - 1)

    def _excess(self, log_p: Tensor, log_terms: Tensor, log_q: Tensor | float = 0.0) -> Tensor:
        """Each term p^alpha q^(1 - alpha) minus p. The terms stop at e, since `_log_sum` then has no use for them."""
        tilt, p = (self.alpha - 1) * (log_p - log_q), log_p.exp()
        close = tilt < 1
        return torch.where(close, p * tilt.where(close, 0).expm1(), log_terms.clamp_max(1).exp() - p)


def _log_sum(log_terms: Tensor, excess: Tensor) -> Tensor:
    """The logarithm of a sum, which near 1 is taken from its excess over 1."""
    top = log_terms.detach().amax(-1, keepdim=True)
    far = log_terms.where(top.isfinite(), 0).logsumexp(-1).where(top[..., 0].isfinite(), top[..., 0])
    return torch.where((excess.abs() < 0.5) & (far.abs() < 1), excess.clamp(-0.5, 0.5).log1p(), far)


LOG = Rule(shannon_entropy, kl_divergence, proper=True, logarithmic=True)
RULES = {
    "log": LOG,
    "brier": Rule(brier_entropy, brier_divergence, proper=True, logarithmic=True),
    "spherical": Rule(spherical_entropy, spherical_divergence, proper=True, logarithmic=True),
    "zero-one": Rule(zero_one_entropy, zero_one_divergence, proper=True, logarithmic=True),
}


def find_rule(rule: str | Rule) -> Rule:
    """The rule that the argument `rule` of `decompose` stands for."""
    if isinstance(rule, Rule):
        return LOG if Renyi(1) == rule else rule
    if isinstance(rule, str) and rule in RULES:
        return RULES[rule]
    raise ValueError(
        f"Unknown rule {rule!r}. Choose {', '.join(map(repr, RULES))}, uqbook.Renyi(alpha) or a uqbook.Rule."
    )
