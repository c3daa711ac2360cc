"""Table 1 under the log score, at one exponential for each number in the input.

Every cross-entropy is a dot product with shifted logits, and every divergence a difference of two of them. That is
exact to a few units in the last place of TU. The inputs where it is not enough are handed back for `table.tabulate`.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from uqbook.measures import logspace
from uqbook.measures.table import Side, Terms

# An EU below this share of its TU may be rounding error, or exactly 0.
NOISE = 1e-12
# The exponential of anything lower is about to underflow.
UNDERFLOW = -700.0


class Sums(NamedTuple):
    """All that the table needs of a sample set."""

    models: Tensor  # (inputs, models, classes): the probabilities of the given models, then of the set's average
    cross_entropies: Tensor  # (inputs, models, samples): of each of those against each sample
    entropies: Tensor  # (inputs, samples)


class Softmax:
    """The passes over a sample set, on a block of inputs at a time.

    A block stays in the processor's cache for all of them. Its memory is reused: fresh pages cost more than the sums.
    """

    def __init__(self, block: tuple[int, int, int], are_logits: bool, device: torch.device) -> None:
        self._shifted, self._weights = torch.empty((2, *block), dtype=torch.float64, device=device)
        self._are_logits = are_logits

    def sums(self, values: Tensor, given: int | Tensor) -> Sums:
        """`given` is the index of one sample, or the probabilities of some models."""
        size = len(self._shifted)
        blocks = values.split(size)
        tops = values.amax(-1, keepdim=True).double().split(size)
        givens = [given] * len(blocks) if isinstance(given, int) else given.split(size)
        parts = zip(*map(self._passes, blocks, tops, givens), strict=True)
        models, products, totals, rest, weighted = map(torch.cat, parts)
        log_totals = logspace.log_total(totals, rest)
        return Sums(models, log_totals.mT - products, (log_totals - weighted / totals).squeeze(-1))

    def _passes(self, values: Tensor, top: Tensor, given: int | Tensor) -> tuple[Tensor, ...]:
        shifted, weights = self._shifted[: len(values)], self._weights[: len(values)]
        if self._are_logits:
            torch.exp(shifted.copy_(values).sub_(top), out=weights)
        else:
            torch.log(weights.copy_(values).div_(top), out=shifted)
        totals = weights.sum(-1, keepdim=True)
        average = torch.bmm((totals * totals.shape[1]).reciprocal_().mT, weights)
        first = weights.narrow(1, given, 1) / totals.narrow(1, given, 1) if isinstance(given, int) else given
        models = torch.cat([first, average], dim=1)
        products = torch.bmm(models, shifted.mT)
        weighted = shifted.mul_(weights).sum(-1, keepdim=True)
        return models, products, totals, weights.frac_().sum(-1, keepdim=True), weighted


def tabulate_quickly(rows: Side, columns: Side, left: Softmax, right: Softmax) -> tuple[Terms, Tensor]:
    """The table, and a mask of the inputs where it is not to be trusted.

    The samples are as the user gave them, and a single model is log-probabilities. `right` is `left` for one set.
    """
    single = rows.single if isinstance(rows.single, int) else rows.single.exp()
    predictors, against_samples, entropies = left.sums(rows.samples, single)
    log_average = log_truth = logspace.normalise(predictors[:, 1:], are_logits=False)
    if right is not left:
        truth = right.sums(columns.samples, predictors)
        against_samples = truth.cross_entropies[:, :2]
        log_truth = logspace.normalise(truth.models[:, 2:], are_logits=False)

    def cross_entropy(log_q: Tensor) -> Tensor:
        return -torch.bmm(log_q, predictors.mT).squeeze(1)

    against_average = cross_entropy(log_truth)
    against_reference = (
        against_samples[..., columns.single] if isinstance(columns.single, int) else cross_entropy(columns.single)
    )
    total = torch.stack([against_reference.T, against_average.T, against_samples.mean(-1).T], dim=1)[[0, 1, 1]]
    aleatoric = torch.stack(
        [
            entropies[:, rows.single] if isinstance(rows.single, int) else cross_entropy(rows.single)[:, 0],
            (against_average if right is left else cross_entropy(log_average))[:, 1],
            entropies.mean(-1),
        ]
    )
    epistemic = total - aleatoric[:, None]
    information = aleatoric[1] - aleatoric[2]

    # A comparison with NaN is false, which also catches 0 times infinity.
    sound = epistemic > NOISE * total
    if right is left:
        sound[1, 1] = True
        if isinstance(rows.single, int) and isinstance(columns.single, int) and rows.single == columns.single:
            sound[0, 0], epistemic[0, 0] = True, 0
    trusted = sound.flatten(0, 1).all(0) & (information > NOISE * aleatoric[1]) & (log_truth.amin((1, 2)) > UNDERFLOW)
    return Terms(aleatoric, epistemic, information), ~trusted
