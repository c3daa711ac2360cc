"""The plain route: Table 1 under any rule, from the Monte Carlo estimators of Schweighofer et al., A.2."""

from typing import NamedTuple

import torch
from torch import Tensor

from uqbook.measures import logspace
from uqbook.measures.rules import Rule


class Side(NamedTuple):
    """The models of the rows, or of the columns, for a chunk of inputs."""

    samples: Tensor  # (inputs, samples, classes)
    single: int | Tensor  # the predictor or the reference: an index into the samples, or (inputs, 1, classes)

    def one(self) -> Tensor:
        return self.samples[:, self.single, None] if isinstance(self.single, int) else self.single


class Terms(NamedTuple):
    """What TU and the named measures are made from. The inputs are on the last axis. Stacked, they make 13 rows."""

    aleatoric: Tensor  # (row, inputs)
    epistemic: Tensor  # (row, column, inputs)
    information: Tensor  # (inputs,): AU(B) - AU(C), with more digits than that subtraction would leave


def entropy(rule: Rule, log_p: Tensor) -> Tensor:
    """The rule's entropy, averaged over the samples on axis 1."""
    value = rule.entropy(log_p if rule.logarithmic else log_p.exp())
    return _checked("entropy", value, log_p.shape[:2]).mean(1)


def divergence(rule: Rule, log_p: Tensor, log_q: Tensor) -> Tensor:
    """The rule's divergence, averaged over the samples of whichever side has several."""
    value = rule.divergence(log_p, log_q) if rule.logarithmic else rule.divergence(log_p.exp(), log_q.exp())
    return _checked("divergence", value, (len(log_p), max(log_p.shape[1], log_q.shape[1]))).mean(1)


def _checked(what: str, value: Tensor, shape: tuple[int, ...]) -> Tensor:
    if not isinstance(value, Tensor) or value.shape != shape:
        raise ValueError(f"The rule's {what} must return a tensor without the last axis, the classes: use .sum(-1).")
    if not (value > -1e-9).all():
        raise ValueError(
            f"The rule's {what} gave {value.min().item():.6g}. It must not be NaN or negative, even where p = 0."
        )
    return value.clamp_min(0).abs()  # neither rounding errors below zero nor -0.0


def tabulate(rule: Rule, rows: Side, columns: Side) -> Terms:
    """Equations 22 to 35, for log-probabilities."""
    samples, truth = rows.samples, columns.samples
    average = logspace.average(samples)
    predictors = (rows.one(), average, samples)
    references = (columns.one(), average if truth is samples else logspace.average(truth), truth)

    aleatoric = torch.stack([entropy(rule, p) for p in predictors])
    row_a, row_b = (torch.stack([divergence(rule, p, q) for q in references]) for p in predictors[:2])
    if rule.proper:
        information = divergence(rule, samples, average)
        row_c = row_b + information
    else:
        information = aleatoric[1] - aleatoric[2]
        pairs = sum(divergence(rule, sample, truth) for sample in samples.split(1, dim=1))
        singles = [divergence(rule, samples, q) for q in references[:2]]
        row_c = torch.stack([*singles, torch.as_tensor(pairs) / samples.shape[1]])
    return Terms(aleatoric, torch.stack([row_a, row_b, row_c]), information)
