import itertools

import numpy as np
import pytest
from scipy.special import rel_entr
from scipy.stats import entropy

import uqbook


def test_against_the_textbook_jackknife_and_the_pairs_of_distinct_samples():
    probs = np.random.default_rng(0).dirichlet([1, 2, 0.5], size=5)
    result = uqbook.decompose(probs=probs, corrected=True)
    left_out = np.mean([entropy(np.delete(probs, n, axis=0).mean(0)) for n in range(5)])
    jackknife = 5 * entropy(probs.mean(0)) - 4 * left_out
    pairs = rel_entr(probs[:, None], probs[None]).sum(-1)
    expected = {
        "AU(B)": jackknife,
        "EU(C2)": jackknife - entropy(probs, axis=1).mean(),
        "EU(A3)": pairs[0, 1:].mean(),
        "EU(C1)": pairs[:-1, -1].mean(),
        "EU(C3)": pairs[~np.eye(5, dtype=bool)].mean(),
        "EU(B2)": 0,
    }
    expected["EU(B3)"] = expected["EU(C3)"] - expected["EU(C2)"]
    assert {name: result[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("rule", ["log", "brier", "spherical", "zero-one"])
def test_c3_is_unbiased_over_every_draw_from_a_small_posterior(rule):
    posterior = np.array([[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.25, 0.3, 0.45]])
    draws = posterior[np.array(list(itertools.product(range(3), repeat=4)))]
    exact = uqbook.decompose(probs=posterior, rule=rule)["EU(C3)"]
    assert uqbook.decompose(probs=draws, rule=rule)["EU(C3)"].mean() == pytest.approx(3 / 4 * exact)
    assert uqbook.decompose(probs=draws, rule=rule, corrected=True)["EU(C3)"].mean() == pytest.approx(exact)


def test_a_model_outside_the_samples_needs_no_correction():
    arguments = {"probs": [[0.9, 0.1], [0.2, 0.8]], "predictor": [0.5, 0.5], "reference": [0.3, 0.7]}
    plain, corrected = uqbook.decompose(**arguments), uqbook.decompose(**arguments, corrected=True)
    for name in ("EU(A3)", "EU(C1)", "TU(B/C1)"):
        assert corrected[name] == pytest.approx(plain[name])


def test_exact_zeros():
    result = uqbook.decompose(probs=[[1, 0, 0], [0, 1, 0]], corrected=True)
    assert result["EU(C2)"] == pytest.approx(2 * np.log(2))
    assert result["EU(C3)"] == result["EU(B3)"] == np.inf
