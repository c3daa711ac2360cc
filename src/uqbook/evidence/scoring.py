"""From logits to tidy tables of scores."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

import uqbook
from uqbook import metrics

Metric = Callable[[np.ndarray, np.ndarray], float]

AUROC: dict[str, Metric] = {"auroc": metrics.auroc}
DETECTION: dict[str, Metric] = {**AUROC, "aupr": metrics.aupr, "fpr95": metrics.fpr_at_tpr}


def measure_table(logits: Any) -> pd.DataFrame:
    """A row for each input and a column for each of the 17 measures."""
    result = uqbook.decompose(logits=np.asarray(logits))
    return pd.DataFrame({name: result[name] for name in uqbook.MEASURES})


def score(measures: pd.DataFrame, target: Any, using: Mapping[str, Metric], resamples: int = 0) -> pd.DataFrame:
    """Rows of measure, metric, resample and value, for each column of `measures`.

    Resample 0 is the inputs as they are. The others, for the first metric only, are bootstrap resamples that all
    measures share, so that their differences are paired. Detection without both classes gives NaN.
    """
    target, rng = np.asarray(target), np.random.default_rng(0)
    columns = {name: measures[name].to_numpy() for name in measures}
    rows = []
    for resample in range(resamples + 1):
        chosen = rng.integers(len(target) or 1, size=len(target)) if resample else np.arange(len(target))
        drawn = target[chosen]
        for metric, function in list(using.items())[: 1 if resample else None]:
            defined = metric not in DETECTION or 0 < drawn.sum() < len(drawn)
            for name, values in columns.items():
                rows.append((name, metric, resample, function(values[chosen], drawn) if defined else np.nan))
    return pd.DataFrame(rows, columns=["measure", "metric", "resample", "value"])


def separate(
    negatives: pd.DataFrame, positives: pd.DataFrame, resamples: int = 0, using: Mapping[str, Metric] = DETECTION
) -> pd.DataFrame:
    """`score` for telling two sets of inputs apart."""
    positive = np.repeat([False, True], [len(negatives), len(positives)])
    return score(pd.concat([negatives, positives]), positive, using, resamples)


def histogram(values: Any, edges: np.ndarray) -> pd.DataFrame:
    """Rows of left, right and the share of the values in that bin. Values outside go to the outer bins."""
    counts, _ = np.histogram(np.clip(np.asarray(values), edges[0], edges[-1]), edges)
    return pd.DataFrame({"left": edges[:-1], "right": edges[1:], "share": counts / max(1, counts.sum())})
