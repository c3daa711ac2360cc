"""Arithmetic on log-probabilities that keeps the digits of a probability close to 1, and exact zeros."""

import math

import torch
from torch import Tensor


def log_total(total: Tensor, rest: Tensor) -> Tensor:
    """The logarithm of `total`, the sum over the last axis of weights whose largest is exactly 1.

    1 + 1e-17 rounds to 1, so the rest is summed apart and given to log1p. `rest` sums the weights' fractional parts,
    which removes every 1 much faster than a search for the largest would.
    """
    ones = (total - rest).round_()
    return ones.sub_(1).add_(rest).log1p_()


def normalise(values: Tensor, are_logits: bool) -> Tensor:
    """Log-probabilities in float64, from logits or from probabilities that need not sum to 1 exactly."""
    values = values.to(torch.float64).contiguous()
    top = values.amax(-1, keepdim=True)
    if are_logits:
        shifted = values - top
        weights = shifted.exp()
    else:
        weights = values / top
        shifted = weights.log()
    return shifted.sub_(log_total(weights.sum(-1, keepdim=True), weights.frac_().sum(-1, keepdim=True)))


def average(log_p: Tensor) -> Tensor:
    """The model average over axis -2, which is kept. The average of identical samples is that sample, to the bit."""
    top = log_p.amax(-2, keepdim=True)
    below_top = log_p - top.masked_fill(top == -math.inf, 0)
    return top + below_top.expm1_().mean(-2, keepdim=True).log1p()


def leave_one_out(log_p: Tensor, log_average: Tensor) -> Tensor:
    """For each sample on axis -2, the average of all the others."""
    excess = (log_p - log_average).nan_to_num(nan=0.0).expm1() / (log_p.shape[-2] - 1)
    return log_average + (-excess).clamp_min(-1).log1p()


def smooth(log_p: Tensor, share: float) -> Tensor:
    """The mixture that gives `share` of its weight to the uniform distribution."""
    floor = log_p.new_tensor(math.log(share) - math.log(log_p.shape[-1]))
    mixed = log_p + math.log1p(-share)
    # Not logaddexp, whose last bit depends on an element's place in memory: identical samples must stay identical.
    return torch.maximum(mixed, floor) + (mixed - floor).abs_().neg_().exp_().log1p_()
