import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from uqbook import metrics
from uqbook.reporting import bootstrap
from uqbook.reporting.rankings import Task, rank


def tied_scores(rng, size):
    scores = rng.integers(8, size=(3, size)).astype(float)
    scores[1] += rng.random(size)
    return np.where(scores >= 7, np.inf, scores)


def test_weighted_auroc_is_that_of_the_resample_written_out():
    rng = np.random.default_rng(0)
    negatives, positives = tied_scores(rng, 50), tied_scores(rng, 21)
    counts = [each[:5] for each in next(bootstrap.resamples(rng, 50, 21))]
    for found, negative, positive in zip(bootstrap.weighted_auroc(negatives, positives)(*counts), *counts, strict=True):
        scores = np.hstack([negatives.repeat(negative, axis=1), positives.repeat(positive, axis=1)])
        assert found == pytest.approx([roc_auc_score(np.arange(71) >= 50, row.clip(max=9)) for row in scores])


@pytest.mark.parametrize("size", [50, 51])
def test_weighted_auarc_is_that_of_the_resample_written_out(size):
    rng = np.random.default_rng(0)
    scores, correct = tied_scores(rng, size), rng.random(size) < 0.7
    counts = next(bootstrap.resamples(rng, size))[0][:5]
    for found, count in zip(bootstrap.weighted_auarc(scores, correct)(counts), counts, strict=True):
        assert found == pytest.approx([metrics.auarc(row.repeat(count), correct.repeat(count)) for row in scores])


def test_the_interval_agrees_with_delong():
    rng = np.random.default_rng(0)
    positive = np.arange(800) < 300
    scores = positive + rng.normal(size=800)
    wins = scores[positive, None] > scores[~positive]
    error = np.sqrt(wins.mean(axis=1).var() / 300 + wins.mean(axis=0).var() / 500)
    row = rank(Task("ood", "x", pd.DataFrame({"a": scores}), positive), rng).iloc[0]
    assert row.value == pytest.approx(wins.mean())
    assert row.high - row.low == pytest.approx(2 * stats.norm.ppf(0.975) * error, rel=0.1)


@pytest.mark.parametrize("name", ["misclassification", "selective-prediction"])
def test_equally_good_measures_are_seldom_told_apart(monkeypatch, name):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 200)
    rng = np.random.default_rng(0)
    positive = np.arange(200) < 60

    def separates():
        scores = 1.5 * positive[:, None] + rng.normal(size=(200, 1)) + 0.4 * rng.normal(size=(200, 10))
        return (rank(Task(name, "x", pd.DataFrame(scores), positive), rng).verdict == "behind").any()

    assert sum(separates() for _ in range(100)) <= 10


def test_pairing_finds_a_gap_inside_overlapping_intervals_and_a_copy_is_a_tie():
    rng = np.random.default_rng(0)
    positive = np.arange(600) < 200
    good = positive + rng.normal(size=600)
    scores = pd.DataFrame({"worse": good - 0.05 * positive, "good": good, "same order": np.exp(good)})
    table = rank(Task("ood", "x", scores, positive), rng).set_index("measure")
    assert table.verdict.to_dict() == {"good": "tied for best", "same order": "tied for best", "worse": "behind"}
    assert table.high["worse"] > table.value["good"]
    assert list(rank(Task("ood", "x", scores.iloc[:, :2], positive), rng).verdict) == ["best", "behind"]


def test_a_handful_of_errors_gets_no_verdict():
    positive = np.arange(100) < 3
    scores = pd.DataFrame({"perfect": 1.0 * positive, "useless": 0.0})
    table = rank(Task("misclassification", "x", scores, positive), np.random.default_rng(0))
    assert set(table.verdict) == {"too few to tell"}
    assert table.low.isna().all()
