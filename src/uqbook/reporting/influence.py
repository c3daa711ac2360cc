"""How far each score pulls an AUROC or an AUARC: the metric's derivative with respect to that score's weight.

A resample only changes the weights, so to first order its metric is a weighted sum of these. They sum to 0.
"""

import numpy as np
from scipy import special


def on_auroc(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """DeLong's placements: the share of the other group that each score beats, or is beaten by."""
    _, level = np.unique(scores, return_inverse=True)
    influence = np.empty(len(scores))
    for group, sign in ((positive, 1), (~positive, -1)):
        others = np.bincount(level[~group], minlength=level.max() + 1)
        beaten = ((others.cumsum() - others / 2) / others.sum())[level[group]]
        influence[group] = sign * (beaten - beaten.mean()) / len(beaten)
    return influence


def on_auarc(scores: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """An error at quantile u of the scores costs -2 log max(u, 1/2), and each input shifts the quantiles above it."""
    _, level, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    edges = np.append(0, sizes.cumsum()) / len(scores)
    cost = -2 * np.log(np.maximum(edges, 0.5))
    integral = np.where(edges < 0.5, 2 * np.log(2) * edges, 2 * (edges + special.entr(edges)) - 1)
    # Tied scores span a range of quantiles, and share its mean cost.
    mean_cost = np.diff(integral) / np.diff(edges)
    error_rate = np.bincount(level, positive) / sizes
    shift = (error_rate * np.diff(cost))[::-1].cumsum()[::-1] - error_rate * (mean_cost - cost[:-1])
    loss = positive * mean_cost[level] + shift[level]
    return (loss.mean() - loss) / len(scores)
