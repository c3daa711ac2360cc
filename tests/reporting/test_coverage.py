"""The 95% intervals must hold the truth in at least 92% of simulated test sets. `pytest -s` prints each share."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from uqbook.reporting import bootstrap, quality
from uqbook.reporting.rankings import Task

TRIALS = 300
AUROCS = [0.6, 0.8, 0.9, 0.95, 0.99, 0.999]


def normal(rng, positive, auroc, spread=1.0):
    shift = stats.norm.ppf(auroc) * np.hypot(1, spread)
    noise = rng.normal(size=(TRIALS, len(positive)))
    return np.where(positive, shift + spread * noise, noise)


def wide(rng, positive, auroc):
    return normal(rng, positive, auroc, spread=3.0)


def hidden(rng, positive, auroc):
    """Most OOD inputs are obvious, and the rest look just like test inputs. A small set may have none of those."""
    obvious = rng.random((TRIALS, len(positive))) < 2 * auroc - 1
    return rng.random(obvious.shape) + (obvious & positive)


def covered(name, scores, positive, truth, owners=None):
    """Each trial stands in the place of a measure."""
    low, high = Task(name, "x", pd.DataFrame(scores.T), positive, owners).estimates().bounds()
    return np.mean((low[:-1] <= truth) & (truth <= high[:-1]))


def check(shares):
    print({key: round(float(share), 3) for key, share in shares.items()})
    assert min(shares.values()) >= 0.92, shares


@pytest.mark.parametrize("draw", [normal, wide, hidden])
@pytest.mark.parametrize(("tests", "oods"), [(20, 20), (500, 25), (25, 500), (100, 100), (500, 500)])
def test_auroc(draw, tests, oods):
    rng, positive = np.random.default_rng(0), np.arange(tests + oods) >= tests
    check({auroc: covered("ood", draw(rng, positive, auroc), positive, auroc) for auroc in AUROCS})


@pytest.mark.parametrize("images", [20, 60])
def test_auroc_of_pixels_that_move_together(images):
    rng = np.random.default_rng(0)
    owners = np.arange(2 * images).repeat(rng.integers(2, 30, size=2 * images))
    positive = owners >= images
    noise = 0.8 * rng.normal(size=(TRIALS, 2 * images))[:, owners] + 0.6 * rng.normal(size=(TRIALS, len(owners)))
    scores = {auroc: noise + np.sqrt(2) * stats.norm.ppf(auroc) * positive for auroc in AUROCS}
    check({auroc: covered("ood", scores[auroc], positive, auroc, owners) for auroc in AUROCS})
    assert covered("ood", scores[0.8], positive, 0.8) < 0.8  # if the pixels were taken for independent


@pytest.mark.parametrize("size", [150, 1000])
def test_auarc(size):
    """Scores are uniform, and an input with the score u is wrong with the probability u ** power."""
    rng, shares = np.random.default_rng(0), {}
    for power in (1, 5):
        truth = 1 - 2 * integrate.quad(lambda kept, power=power: kept**power / (power + 1), 0.5, 1)[0]
        tasks = [
            Task("selective-prediction", "x", pd.DataFrame(scores), rng.random(size) < scores**power)
            for scores in rng.random((TRIALS, size))
        ]
        bounds = [task.estimates().bounds() for task in tasks]
        shares[power] = np.mean([low[0] <= truth <= high[0] for low, high in bounds])
    check(shares)


@pytest.mark.parametrize("accuracy", [0.5, 0.9, 0.99])
def test_accuracy_of_pixels_that_err_together(accuracy):
    rng, owners = np.random.default_rng(0), np.arange(20).repeat(50)
    rates = rng.beta(2 * accuracy, 2 - 2 * accuracy, size=(TRIALS, 20))
    found = [bootstrap.share(rng.random(1000) < rate[owners], owners) for rate in rates]
    check({accuracy: np.mean([low <= accuracy <= high for _, low, high in found])})


def test_nll():
    """A calibrated binary model, whose confidence is uniform from 1/2 to 1, has an NLL of 1/2."""
    rng = np.random.default_rng(0)
    confidence = rng.uniform(0.5, 1, size=(TRIALS, 100))
    losses = -np.log(np.where(rng.random(confidence.shape) < confidence, confidence, 1 - confidence))
    check({100: np.mean([low <= 0.5 <= high for _, low, high in (quality.mean_loss(row, None) for row in losses)])})
