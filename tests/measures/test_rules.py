import math

import numpy as np
import pytest
from pytest import approx

import uqbook

P, Q = [0.5, 0.5, 0], [0.25, 0.125, 0.625]
LOGITS = np.random.default_rng(0).standard_normal((7, 4, 5))


@pytest.mark.parametrize(
    ("alpha", "entropy_of_q", "divergence"),
    [
        (0, math.log(3), -math.log(3 / 8)),
        (0.5, 2 * math.log(0.5 + 0.125**0.5 + 0.625**0.5), -2 * math.log(0.125**0.5 + 0.25)),
        (1, (2 / 4 + 3 / 8) * math.log(2) + 0.625 * math.log(1.6), 1.5 * math.log(2)),
        (2, -math.log(30 / 64), math.log(3)),
        (math.inf, math.log(1.6), math.log(4)),
    ],
)
def test_the_named_renyi_orders(alpha, entropy_of_q, divergence):
    assert uqbook.decompose(probs=[Q], rule=uqbook.Renyi(alpha))["AU(A)"] == approx(entropy_of_q)
    assert uqbook.decompose(probs=[P, Q], rule=uqbook.Renyi(alpha))["EU(A1)"] == approx(divergence)


def test_order_0_counts_the_support_and_not_the_classes():
    assert uqbook.decompose(probs=[P], rule=uqbook.Renyi(0))["AU(A)"] == approx(math.log(2))


@pytest.mark.parametrize("alpha", [0, 0.5, 1, 2, math.inf])
def test_disjoint_supports_diverge_infinitely(alpha):
    assert uqbook.decompose(probs=[[1, 0], [0, 1]], rule=uqbook.Renyi(alpha))["EU(A1)"] == math.inf


def test_renyi_entropy_falls_and_divergence_rises_with_the_order():
    results = [uqbook.decompose(logits=LOGITS, rule=uqbook.Renyi(alpha)) for alpha in (0, 0.5, 1, 2, math.inf)]
    assert (np.diff([result["AU(A)"] for result in results], axis=0) < 0).all()
    assert (np.diff([result["EU(A1)"] for result in results], axis=0) > 0).all()


def test_the_identities_fail_under_renyi():
    result = uqbook.decompose(probs=[[0.9, 0.1], [0.1, 0.9]], rule=uqbook.Renyi(2))
    assert result["TU(B2)"] == approx(math.log(2))
    assert result["EU(C3)"] == approx(math.log(73 / 9) / 2)
    assert result["EU(C2)"] + result["EU(B3)"] == approx(math.log(41 / 9))


@pytest.mark.parametrize("alpha", [-1, math.nan, "2"])
def test_bad_orders(alpha):
    with pytest.raises(ValueError, match="from 0 to"):
        uqbook.Renyi(alpha)


def test_tied_classes_share_the_vote():
    assert uqbook.decompose(probs=[[0.9, 0.1], [0.1, 0.9]], rule="zero-one")["EU(A2)"] == approx(0.4)


@pytest.mark.parametrize("proper", [False, True])
def test_a_rule_of_ones_own(proper):
    brier = uqbook.Rule(lambda p: 1 - (p * p).sum(-1), lambda p, q: ((p - q) ** 2).sum(-1), proper=proper)
    ours, built_in = (uqbook.decompose(logits=LOGITS, rule=rule) for rule in (brier, "brier"))
    np.testing.assert_allclose(list(ours.values()), list(built_in.values()), atol=1e-14)


@pytest.mark.parametrize(
    ("entropy", "message"),
    [
        (lambda p: p, "without the last axis"),
        (lambda p: -p.sum(-1), "gave -1"),
        (lambda p: (p / p).sum(-1), "gave nan"),
    ],
)
def test_a_faulty_rule_is_named(entropy, message):
    with pytest.raises(ValueError, match=message):
        uqbook.decompose(probs=[P, Q], rule=uqbook.Rule(entropy, lambda p, q: (p - q).abs().sum(-1)))
