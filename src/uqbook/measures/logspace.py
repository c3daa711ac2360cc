"""Arithmetic on log-probabilities that keeps the digits of a probability close to 1, and exact zeros.

Autograd multiplies an infinite slope by 0 and gets NaN, even in a branch that is not taken. So an infinity never
passes through a function that is not linear: it is masked before, and put back after.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor


def log_or_minus_inf(log: Callable[[Tensor], Tensor], values: Tensor, ruled_out: Tensor) -> Tensor:
    return log(values.masked_fill(ruled_out, 1)).masked_fill(ruled_out, -math.inf)


def normalise(values: Tensor, are_logits: bool, smoothing: float = 0.0) -> Tensor:
    """Log-probabilities in float64, from logits or from probabilities that need not sum to 1 exactly."""
    values = values.to(torch.float64).contiguous()
    top, best = values.max(-1, keepdim=True)
    if are_logits:
        shifted = values - top
        weights = shifted.exp()
    else:
        weights = values / top
        shifted = log_or_minus_inf(torch.log, weights, weights == 0)
    # The largest weight is 1, and 1 + 1e-17 rounds to 1, so the rest is summed apart.
    log_p = shifted - weights.scatter(-1, best, 0).sum(-1, keepdim=True).log1p()
    return smooth(log_p, smoothing) if smoothing else log_p


def average(log_p: Tensor) -> Tensor:
    """The model average over axis -2, which is kept. The average of identical samples is that sample, to the bit."""
    top = log_p.detach().amax(-2, keepdim=True)
    return top + log_ratio(log_p, top).expm1().mean(-2, keepdim=True).log1p()


def log_ratio(log_p: Tensor, log_q: Tensor) -> Tensor:
    """log(p / q), with 0 / 0 = 1."""
    return (log_p - log_q).nan_to_num(nan=0.0, posinf=math.inf, neginf=-math.inf)


def leave_one_out(log_p: Tensor, log_average: Tensor) -> Tensor:
    """For each sample on axis -2, the average of all the others."""
    change = -log_ratio(log_p, log_average).expm1() / (log_p.shape[-2] - 1)
    return log_average + log_or_minus_inf(torch.log1p, change, change <= -1)


def smooth(log_p: Tensor, share: float) -> Tensor:
    """The mixture that gives `share` of its weight to the uniform distribution."""
    floor = log_p.new_tensor(math.log(share) - math.log(log_p.shape[-1]))
    mixed = log_p + math.log1p(-share)
    # Not logaddexp, whose last bit depends on an element's place in memory: identical samples must stay identical.
    return torch.maximum(mixed, floor) + (mixed - floor).abs().neg().exp().log1p()
