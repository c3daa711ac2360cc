import mpmath as mp
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import uqbook
from uqbook.measures import regression

members = st.lists(st.tuples(st.floats(-20, 20), st.floats(-3, 3).map(np.exp)), min_size=1, max_size=6)


def by_definition(mean, variance):
    """All 21 quantities from integrals of densities, with the first member predicting and the last as reference."""
    densities = [lambda y, m=m, v=v: mp.npdf(y, m, mp.sqrt(v)) for m, v in zip(mean, variance, strict=True)]
    cuts = sorted({m + z * v**0.5 for m, v in zip(mean, variance, strict=True) for z in (-10, -5, -2, 2, 5, 10)})

    def mixture(y):
        return sum(density(y) for density in densities) / len(densities)

    def cross_entropy(ps, qs):
        def integrand(y):
            return -sum(p(y) for p in ps) * sum(mp.log(q(y)) for q in qs) / (len(ps) * len(qs))

        return float(mp.quad(integrand, cuts, method="gauss-legendre", maxdegree=4))

    values = {}
    for row, ps in {"A": densities[:1], "B": [mixture], "C": densities}.items():
        entropy = values[f"AU({row})"] = np.mean([cross_entropy([p], [p]) for p in ps])
        for column, qs in {"1": densities[-1:], "2": [mixture], "3": densities}.items():
            total = values[f"TU({row}{column})"] = cross_entropy(ps, qs)
            values[f"EU({row}{column})"] = total - entropy
    return values


@pytest.mark.parametrize(
    ("mean", "variance"),
    [([0, 1, -2], [1, 0.3, 2]), ([0.3, 0], [1e-6, 1]), ([0, 0.3], [1, 1e-4]), ([0, 6], [1, 1]), ([0, 40], [1, 2])],
    ids=["ordinary", "narrow predictor", "narrow reference", "touching", "apart"],
)
def test_nine_measures_equal_their_integrals(mean, variance):
    result = regression.decompose(mean, variance)
    assert list(result) == list(uqbook.decompose(probs=[[0.5, 0.5]]))
    assert result == pytest.approx(by_definition(mean, variance), rel=1e-12, abs=1e-8)


def test_variances_are_those_of_the_mixture():
    mean, variance = np.array([0, 1, -2.5]), np.array([1, 0.3, 2])
    mixture = stats.Mixture([stats.Normal(mu=m, sigma=v**0.5) for m, v in zip(mean, variance, strict=True)])
    expected = {"total": mixture.variance(), "aleatoric": 1.1, "epistemic": mixture.variance() - 1.1}
    assert regression.variances(mean, variance) == pytest.approx(expected)


def test_an_ensemble_of_point_predictions():
    assert regression.variances([1, 3], 0) == {"total": 1, "aleatoric": 0, "epistemic": 1}


def test_nearly_identical_members_keep_their_digits():
    assert regression.decompose([-1e-6, 1e-6], 1)["EU(C2)"] == pytest.approx(0.5e-12, rel=1e-6, abs=0)


def test_members_far_narrower_than_the_rounding_of_their_means():
    assert regression.decompose([1e6, 2e6, 3e6], 1e-30)["EU(C2)"] == pytest.approx(np.log(3), abs=1e-8)
    assert regression.decompose([1e6, 1e6], [1e-30, 4e-30])["EU(C2)"] == pytest.approx(
        regression.decompose([0, 0], [1, 4])["EU(C2)"], abs=1e-8
    )


@pytest.mark.parametrize("samples", [1, 7])
def test_identical_members_have_no_epistemic_uncertainty(samples):
    result = regression.decompose([0.1] * samples, 0.3)
    assert all(value == 0 for name, value in result.items() if name.startswith("EU"))
    assert regression.variances([0.1] * samples, 0.3)["epistemic"] == 0


@settings(derandomize=True, deadline=None, max_examples=30, database=None)
@given(members, st.floats(-6, 6).map(np.exp))
def test_a_change_of_units_shifts_entropies_and_leaves_divergences(members, factor):
    mean, variance = np.transpose(members)
    before, after = regression.decompose(mean, variance), regression.decompose(factor * mean, factor**2 * variance)
    for name, value in before.items():
        assert after[name] == pytest.approx(value + (0 if name.startswith("EU") else np.log(factor)), abs=1e-8)
    assert 0 <= before["EU(C2)"] <= np.log(len(mean)) + 1e-8


def test_batches_tensors_and_indices():
    generator = torch.Generator().manual_seed(0)
    mean, variance = torch.randn(2, 90, 5, generator=generator), torch.rand(2, 90, 5, generator=generator)
    batch = regression.decompose(mean, variance, predictor=-1, reference=0)
    alone = regression.decompose(mean[1, 89].flip(0).numpy(), variance[1, 89].flip(0).numpy())
    assert {name: value[1, 89].item() for name, value in batch.items()} == pytest.approx(alone)
    assert regression.decompose(np.ones((0, 3)), 1)["AU(B)"].shape == (0,)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 1], [1, 0]), r"positive.*position \(1,\)"),
        (([0, np.inf], 1), "mean must be finite"),
        (([0, 1], [1, 1, 1]), "does not fit"),
        (([0, 1e200], 1), "Rescale"),
        ((0, 1), r"\(\.\.\., samples\)"),
        (([0, 1], 1, 2), "predictor must be the index"),
        (([0, 1], 1, 0, 0.5), "reference must be the index"),
        ((np.zeros(1001), 1), "limit is 1000"),
    ],
)
def test_bad_input_names_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        regression.decompose(*arguments)


def test_variances_say_where_the_entropies_are():
    with pytest.raises(KeyError, match="regression.decompose"):
        regression.variances([1, 3], 1)["mutual_information"]
