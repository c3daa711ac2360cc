import itertools
import re

import numpy as np
import pytest
import torch
from pytest import approx
from sklearn.metrics import average_precision_score, roc_auc_score, roc_curve

from uqbook import dirichlet, metrics, regression


def test_ties_among_the_positives():
    scores, ood = [*range(1, 21), 5.5, 5.5, *[30] * 18], [False] * 20 + [True] * 20
    assert metrics.auroc(scores, ood) == approx(0.925)
    assert metrics.fpr_at_tpr(scores, ood) == 0.75


@pytest.mark.parametrize("levels", [1, 3, 20, 10**6])
def test_against_scikit_learn(levels):
    rng = np.random.default_rng(levels)
    positive = rng.random(300) < 0.3
    scores = rng.integers(levels, size=300) + positive * (levels // 3)
    assert metrics.auroc(scores, positive) == approx(roc_auc_score(positive, scores))
    assert metrics.aupr(scores, positive) == approx(average_precision_score(positive, scores))
    fpr, tpr, _ = roc_curve(positive, scores, drop_intermediate=False)
    for wanted in (0.01, 0.5, 0.95, 1):
        assert metrics.fpr_at_tpr(scores, positive, wanted) == approx(fpr[np.argmax(tpr >= wanted)])


@pytest.mark.parametrize("metric", [metrics.auroc, metrics.aupr, metrics.fpr_at_tpr, metrics.auarc])
def test_only_the_order_matters(metric):
    labels = [0, 1, 0, 1, 1, 0, 1]
    expected = metric([0, 0, 1, 2, 3, 4, 4], labels)
    scores = [-np.inf, -np.inf, 1e-30, 2e-30, 1e30, np.inf, np.inf]
    assert metric(scores, labels) == expected
    assert metric(torch.tensor(scores, dtype=torch.bfloat16, requires_grad=True), torch.tensor(labels)) == expected
    assert metric([scores], [labels]) == expected


def test_a_rate_that_floating_point_rounds_up():
    scores = np.concatenate([np.arange(100), np.arange(100) + 0.5])
    assert metrics.fpr_at_tpr(scores, np.arange(200) < 100, tpr=0.07) == 0.07


def test_the_retention_curve_averages_over_every_way_to_break_ties():
    scores, correct = np.array([2, 1, 2, np.inf, 2, np.inf]), np.array([1, 1, 0, 0, 1, 1])
    orders = [np.lexsort((tiebreak, scores)) for tiebreak in itertools.permutations(range(6))]
    expected = np.mean([correct[order].cumsum() / np.arange(1, 7) for order in orders], axis=0)
    retained, accuracy = metrics.accuracy_retention_curve(scores, correct)
    assert retained == approx(np.arange(1, 7) / 6)
    assert accuracy == approx(expected)
    assert metrics.auarc(scores, correct) == approx(expected[2:].mean())
    assert metrics.auarc(scores, correct, min_retained=1) == approx(correct.mean())


def test_a_score_that_knows_nothing_gets_the_plain_accuracy():
    assert metrics.auarc([3, 3, 3, 3], [1, 0.5, 0, 1]) == approx(0.625)


@pytest.mark.parametrize(
    ("metric", "arguments", "message"),
    [
        (metrics.auroc, ([1, np.nan], [0, 1]), "scores[1] is nan"),
        (metrics.auroc, ([1, 2], [1, 1]), "Both classes"),
        (metrics.auroc, ([1, 2], [0, 2]), "positive[1] is 2"),
        (metrics.aupr, ([1, 2, 3], [0, 1]), "shape (3,)"),
        (metrics.aupr, (["a", "b"], [0, 1]), "real numbers"),
        (metrics.fpr_at_tpr, ([1, 2], [0, 1], 95), "such as 0.95"),
        (metrics.auarc, ([1, 2], [0, 7]), "correct[1] is 7"),
        (metrics.auarc, ([1, 2], [0, 1], 50), "such as 0.5"),
        (metrics.auarc, ([], []), "at least one input"),
    ],
)
def test_bad_input(metric, arguments, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        metric(*arguments)


@pytest.mark.parametrize(
    "function", [metrics.auroc, metrics.auarc, dirichlet.fit, regression.variances, regression.decompose]
)
@pytest.mark.parametrize("nest", [lambda x: x, lambda x: [[x]]], ids=["array", "lists of arrays"])
def test_a_mask_is_never_ignored(function, nest):
    plain, masked = nest(np.array([0.0, 1.0])), nest(np.ma.array([0.0, 1.0], mask=[False, True]))
    for arguments in [(masked, plain), (plain, masked)]:
        with pytest.raises(ValueError, match="has masked entries"):
            function(*arguments)


def test_a_mask_that_hides_nothing():
    assert metrics.auroc(np.ma.array([1, 2], mask=False), [0, 1]) == 1
