"""How good the predictions themselves are: accuracy, negative log-likelihood and calibration."""

import numpy as np
import pandas as pd
from scipy import special

from uqbook.reporting.bootstrap import RESAMPLES, means, share

BINS = 15
COLUMNS = ["accuracy", "accuracy_low", "accuracy_high", "nll", "nll_low", "nll_high", "ece", "ece_by_chance"]


def quality(model: pd.DataFrame, owners: np.ndarray | None, rng: np.random.Generator) -> tuple[float, ...]:
    correct, confidence, nll = (model[column].to_numpy() for column in ("correct", "confidence", "nll"))
    calibration = ece(confidence, correct), _ece_by_chance(confidence, correct, owners, rng)
    return *share(correct, owners), *mean_loss(nll, owners), *calibration


def ece(confidence: np.ndarray, correct: np.ndarray) -> float:
    """Expected calibration error: the mean distance between confidence and accuracy, in bins of equal width."""
    return float(np.abs(np.bincount(_bin(confidence), correct - confidence)).sum() / len(correct))


def reliability(model: pd.DataFrame, owners: np.ndarray | None) -> pd.DataFrame:
    """The mean confidence and the accuracy in each bin that holds an input."""
    correct, confidence = model["correct"].to_numpy(), model["confidence"].to_numpy()
    bins = _bin(confidence)
    rows = [(confidence[at].mean(), *share(correct, owners, at), at.sum()) for at in bins == np.unique(bins)[:, None]]
    return pd.DataFrame(rows, columns=["confidence", "accuracy", "low", "high", "inputs"])


def mean_loss(losses: np.ndarray, owners: np.ndarray | None) -> tuple[float, float, float]:
    """With a 95% interval on the logarithmic scale, since a few large losses make up much of the mean."""
    mean = float(losses.mean())
    if not 0 < mean < np.inf or len(losses) == 1 or (owners is not None and owners[0] == owners[-1]):
        return mean, np.nan, np.nan
    factor = float(np.exp(special.ndtri(0.975) * means(losses / mean, owners).errors()[0]))
    return mean, mean / factor, mean * factor


def _ece_by_chance(
    confidence: np.ndarray, correct: np.ndarray, owners: np.ndarray | None, rng: np.random.Generator
) -> float:
    """ECE is above 0 even for a calibrated model, so an interval around it would mislead. This is its noise floor."""
    bins = _bin(confidence)
    sizes, expected = np.bincount(bins), np.bincount(bins, confidence)
    hits = rng.binomial(sizes, np.minimum(expected / np.maximum(sizes, 1), 1), size=(RESAMPLES, len(sizes)))
    noises = [(hits - expected) / len(bins)]
    if owners is not None:  # The positions of one input err together, which raises the floor.
        residuals = means(np.eye(BINS)[bins] * (correct - confidence)[:, None], owners)
        noises.append(residuals.resample(rng))
    return max(float(np.quantile(np.abs(noise).sum(axis=1), 0.95)) for noise in noises)


def _bin(confidence: np.ndarray) -> np.ndarray:
    # Bins include their upper edge, which votes such as 6 in 10 hit up to rounding.
    return np.clip(np.ceil(confidence * BINS - 1e-9).astype(int) - 1, 0, BINS - 1)
