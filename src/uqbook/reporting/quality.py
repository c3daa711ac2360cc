"""How good the predictions themselves are: accuracy, negative log-likelihood and calibration."""

import numpy as np
import pandas as pd
from scipy import stats

from uqbook.reporting.bootstrap import resamples

BINS = 15


def share(hits: np.ndarray) -> tuple[float, float, float]:
    """The share of true values, with its exact (Clopper-Pearson) 95% interval."""
    if not len(hits):
        return np.nan, np.nan, np.nan
    interval = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci()
    return float(hits.mean()), interval.low, interval.high


def quality(model: pd.DataFrame, labels: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    correct, confidence, nll = model["prediction"].to_numpy() == labels, model["confidence"].to_numpy(), model["nll"]
    bounds = [np.nan, np.nan]
    if np.isfinite(nll).all():
        means = [counts @ nll.to_numpy() / len(nll) for (counts,) in resamples(rng, len(nll))]
        bounds = np.quantile(np.concatenate(means), [0.025, 0.975]).tolist()
    # ECE is above 0 even for a calibrated model, so an interval around it would mislead. This is its noise floor.
    by_chance = [ece(confidence, rng.random(len(confidence)) < confidence) for _ in range(400)]
    return {
        **dict(zip(("accuracy", "accuracy_low", "accuracy_high"), share(correct), strict=True)),
        **{"nll": float(nll.mean()), "nll_low": bounds[0], "nll_high": bounds[1]},
        **{"ece": ece(confidence, correct), "ece_by_chance": float(np.quantile(by_chance, 0.95))},
    }


def ece(confidence: np.ndarray, correct: np.ndarray) -> float:
    """Expected calibration error: the mean distance between confidence and accuracy, in bins of equal width."""
    return float(np.abs(np.bincount(_bin(confidence), correct - confidence)).sum() / len(correct))


def reliability(confidence: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """The mean confidence and the accuracy in each bin that holds an input."""
    bins = _bin(confidence)
    rows = [(confidence[bins == k].mean(), *share(correct[bins == k]), (bins == k).sum()) for k in np.unique(bins)]
    return pd.DataFrame(rows, columns=["confidence", "accuracy", "low", "high", "inputs"])


def _bin(confidence: np.ndarray) -> np.ndarray:
    # Bins include their upper edge, which votes such as 6 in 10 hit up to rounding.
    return np.clip(np.ceil(confidence * BINS - 1e-9).astype(int) - 1, 0, BINS - 1)
