"""Table 1 under the log score, at one exponential for each number in the input.

Every cross-entropy is a dot product with shifted logits, and every divergence a difference of two of them. That is
exact to a few units in the last place of TU. The inputs where it is not enough are handed back for `table.tabulate`.
"""

import torch
from torch import Tensor

from uqbook.measures import logspace
from uqbook.measures.table import Side, Table

# An EU below this share of its TU may be rounding error, or exactly 0.
NOISE = 1e-12
# The exponential of anything lower is about to underflow.
UNDERFLOW = -700.0


class Softmax:
    """The parts of a softmax, in memory that is reused from chunk to chunk: fresh pages cost more than the sums."""

    def __init__(self, shape: tuple[int, int, int], are_logits: bool, device: torch.device) -> None:
        self._memory = torch.empty((2, *shape), dtype=torch.float64, device=device)
        self._are_logits = are_logits

    def load(self, values: Tensor) -> None:
        self.shifted, self.weights = self._memory[:, : len(values)]
        top = values.amax(-1, keepdim=True).double()
        if self._are_logits:
            torch.exp(self.shifted.copy_(values).sub_(top), out=self.weights)
        else:
            torch.log(self.weights.copy_(values).div_(top), out=self.shifted)
        self.totals = self.weights.sum(-1, keepdim=True)

    def average(self) -> Tensor:
        return torch.bmm((self.totals * self.totals.shape[1]).reciprocal_().mT, self.weights)

    def sample(self, index: int) -> Tensor:
        return self.weights[:, index, None] / self.totals[:, index, None]

    def finish(self) -> tuple[Tensor, Tensor]:
        """Each sample's entropy and log-normaliser. This overwrites the parts."""
        mean_shifted = self.shifted.mul_(self.weights).sum(-1, keepdim=True) / self.totals
        log_totals = logspace.log_total(self.totals, self.weights.frac_())
        return (log_totals - mean_shifted).squeeze(-1), log_totals.squeeze(-1)


def tabulate_quickly(rows: Side, columns: Side, left: Softmax, right: Softmax) -> tuple[Table, Tensor]:
    """The table, and a mask of the inputs where it is not to be trusted.

    The samples are as the user gave them, and a single model is log-probabilities. `right` is `left` for one set.
    """
    left.load(rows.samples)
    average = left.average()
    log_average = log_truth = logspace.normalise(average, are_logits=False)
    if right is not left:
        right.load(columns.samples)
        log_truth = logspace.normalise(right.average(), are_logits=False)
    predictor = left.sample(rows.single) if isinstance(rows.single, int) else rows.single.exp()
    predictors = torch.cat([predictor, average], dim=1)

    def cross_entropy(log_q: Tensor) -> Tensor:
        return -torch.bmm(predictors, log_q.mT).squeeze(-1)

    mean_shifted = torch.bmm(predictors, right.shifted.mT)
    entropies, log_totals = left.finish()
    if right is not left:
        log_totals = right.finish()[1]
    against_samples = log_totals[:, None] - mean_shifted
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
    return Table(aleatoric, epistemic, information), ~trusted
