import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from uqbook import metrics
from uqbook.reporting import bootstrap, influence
from uqbook.reporting.rankings import Task, rank


def tied_scores(rng, positive):
    scores = rng.integers(6, size=len(positive)) + 2.0 * positive
    return np.where(scores < 3, scores + rng.random(len(positive)), scores)


def test_influence_on_auroc_is_the_derivative_of_scikit_learns():
    rng = np.random.default_rng(0)
    positive = rng.random(60) < 0.3
    scores = tied_scores(rng, positive)
    moved = np.array([roc_auc_score(positive, scores, sample_weight=1 + 1e-6 * row) for row in np.eye(60)])
    found = influence.on_auroc(np.where(scores == 7, np.inf, scores), positive)
    assert found == pytest.approx((moved - roc_auc_score(positive, scores)) / 1e-6, abs=1e-7)


def test_influence_on_auarc_is_what_one_more_copy_of_an_input_does():
    rng = np.random.default_rng(0)
    wrong = rng.random(50) < 0.3
    scores = tied_scores(rng, wrong)

    def auarc(copies):
        return metrics.auarc(scores.repeat(copies), ~wrong.repeat(copies))

    moved = np.array([auarc(1000 + 2 * row) - auarc(1000) for row in np.eye(50, dtype=int)])
    assert influence.on_auarc(scores, wrong) == pytest.approx(moved * 500, abs=1e-4)


@pytest.mark.parametrize("name", ["misclassification", "selective-prediction"])
def test_errors_agree_with_a_bootstrap_of_whole_images_written_out(name):
    rng = np.random.default_rng(0)
    wrong = rng.random((80, 25)) < rng.beta(1, 3, size=(80, 1))
    scores = wrong + rng.normal(size=(80, 1)) + rng.normal(size=(80, 25))
    task = Task(name, "x", pd.DataFrame({"a": scores.ravel()}), wrong.ravel(), np.arange(80).repeat(25))
    draws = [
        metrics.auroc(scores[at], wrong[at]) if task.metric == "auroc" else metrics.auarc(scores[at], ~wrong[at])
        for at in rng.integers(80, size=(1000, 80))
    ]
    found = task.estimates()
    assert found.errors()[0] / found.widening == pytest.approx(np.std(draws), rel=0.08)
    assert found.resample(rng)[:, 0].std() == pytest.approx(np.std(draws), rel=0.1)


def test_bundles_keep_the_spread_of_sorted_inputs():
    values = np.linspace(0, 1, 9000)
    moves = bootstrap.means(values, None).resample(np.random.default_rng(0))
    assert moves.std() == pytest.approx(stats.sem(values), rel=0.08)


@pytest.mark.parametrize("hits", [0, 1, 17, 40])
def test_plain_shares_have_the_exact_interval(hits):
    expected = (hits / 40, *stats.binomtest(hits, 40).proportion_ci())
    assert bootstrap.share(np.arange(40) < hits, None) == pytest.approx(expected)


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


def test_the_least_bad_measure_is_not_called_best():
    rng = np.random.default_rng(0)
    positive = np.arange(600) < 300
    scores = pd.DataFrame(rng.normal(size=(600, 1)) - positive[:, None] * [1.0, 2.0])
    table = rank(Task("ood", "x", scores, positive), rng)
    assert table.value[0] < 0.3
    assert list(table.verdict) == ["worse than guessing", "behind"]


@pytest.mark.parametrize("name", ["misclassification", "selective-prediction"])
def test_the_luckiest_of_many_guesses_is_seldom_called_best(monkeypatch, name):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 200)
    rng = np.random.default_rng(0)
    tasks = [Task(name, "x", pd.DataFrame(rng.normal(size=(200, 10))), np.arange(200) < 60) for _ in range(100)]
    assert sum("best" in rank(task, rng).verdict[0] for task in tasks) <= 6
