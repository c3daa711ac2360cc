"""Estimators with less bias than those of A.2, for one set of independent samples under a proper rule."""

from torch import Tensor

from uqbook.measures import logspace
from uqbook.measures.rules import Rule
from uqbook.measures.table import Side, Terms, divergence


def jackknife_gain(rule: Rule, samples: Tensor) -> Tensor:
    """What the jackknife adds to AU(B): N - 1 times the entropy that the average loses when one sample is left out.

    The leave-one-out averages have the full average as their mean, so that loss is their mutual information.
    """
    average = logspace.average(samples)
    return (samples.shape[1] - 1) * divergence(rule, logspace.leave_one_out(samples, average), average)


def correct(plain: Terms, rule: Rule, rows: Side, columns: Side) -> Terms:
    """Drop each sample's pairing with itself, jackknife the entropy of the average, and let row B follow."""
    count = rows.samples.shape[1]
    gain = jackknife_gain(rule, rows.samples)
    aleatoric, epistemic, information = plain.aleatoric.clone(), plain.epistemic.clone(), plain.information + gain
    aleatoric[1] += gain
    epistemic[2, 1] = information
    epistemic[2, 2] *= count / (count - 1)
    if isinstance(rows.single, int):
        epistemic[0, 2] *= count / (count - 1)
    if isinstance(columns.single, int):
        epistemic[2, 0] *= count / (count - 1)
    epistemic[1] = (epistemic[2] - information).clamp_min(0)
    return Terms(aleatoric, epistemic, information)
