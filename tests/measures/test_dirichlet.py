import mpmath as mp
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import uqbook
from uqbook.measures import dirichlet

alphas = st.lists(st.floats(-3, 5).map(lambda power: 10.0**power), min_size=2, max_size=6)
quick = settings(derandomize=True, deadline=None, max_examples=40, database=None)

EXTREMES = [
    [1e5] * 10,
    [1e-3] * 10,
    [1e5, 1e-3],
    [1e5, 1e5 + 1],
    [19.99, 0.015],
    [19.0, 1.0],
    [1e12, 1e-9, 1e-20],
    [1e-8, 3e-9],
    [1e17, 1e17, 1e17],
]


@mp.workdps(90)
def reference(alpha):
    """The mean, the variance as the double sum over pairs of classes, and the mutual information."""
    alpha = [mp.mpf(a) for a in alpha]
    total = sum(alpha)
    mean = sum(a / total * (mp.psi(0, total + 1) - mp.psi(0, a + 1)) for a in alpha)
    psi, trigamma = mp.psi(0, total + 2), mp.psi(1, total + 2)
    logs = [a * (mp.psi(0, a + 1) - psi) for a in alpha]
    square = sum(
        a * (a + 1) * ((mp.psi(0, a + 2) - psi) ** 2 + mp.psi(1, a + 2) - trigamma)
        if i == j
        else logs[i] * logs[j] - a * b * trigamma
        for i, a in enumerate(alpha)
        for j, b in enumerate(alpha)
    ) / (total * (total + 1))
    entropy = -sum(a / total * mp.log(a / total) for a in alpha)
    return [float(value) for value in (mean, square - mean**2, entropy - mean)]


def ours(alpha):
    return [dirichlet.entropy_mean(alpha), dirichlet.entropy_variance(alpha), dirichlet.decompose(alpha)["EU(C2)"]]


@pytest.mark.parametrize(
    ("alpha", "mean", "variance"),
    [
        ([2, 3], 0.583333333, 0.015637484),
        ([1, 1, 1], 0.833333333, 0.038644078),
        ([0.5, 1, 2], 0.735557214, 0.052810298),
        ([0.1] * 10, 0.846539276, 0.143380466),
    ],
)
def test_known_values(alpha, mean, variance):
    assert ours(alpha)[:2] == pytest.approx([mean, variance], abs=1e-9)


@pytest.mark.parametrize("alpha", [(2, 3), (0.7, 0.9), (40, 1.5)])
def test_mean_and_variance_equal_quadrature(alpha):
    first, second = (stats.beta(*alpha).expect(lambda t, n=n: stats.entropy([t, 1 - t]) ** n) for n in (1, 2))
    assert ours(alpha)[:2] == pytest.approx([first, second - first**2], rel=1e-7)


@pytest.mark.parametrize("alpha", EXTREMES, ids=str)
def test_relative_accuracy_at_the_extremes(alpha):
    assert ours(alpha) == pytest.approx(reference(alpha), rel=1e-9, abs=0)


@quick
@given(alphas)
def test_relative_accuracy(alpha):
    assert ours(alpha) == pytest.approx(reference(alpha), rel=1e-9, abs=0)


def test_a_million_classes_need_no_pairs():
    # Around the uniform distribution, 2 alpha_0 (log K - H) is chi-squared with K - 1 degrees of freedom.
    classes, alpha = 10**6, 1e5
    variance = dirichlet.entropy_variance(np.full(classes, alpha))
    assert variance == pytest.approx((classes - 1) / (2 * (classes * alpha) ** 2), rel=1e-4, abs=0)


def test_a_class_that_never_occurs_changes_nothing():
    assert ours([2, 0, 3]) == pytest.approx(ours([2, 3]), rel=1e-14)
    assert dirichlet.decompose([2, 0, 3]) == pytest.approx(dirichlet.decompose([2, 3]), rel=1e-14)
    assert ours([0, 4]) == ours([4]) == [0, 0, 0]


def test_nine_measures_equal_quadrature():
    posterior, predictor, fixed = stats.beta(2, 3), 0.25, 0.9

    def cross_entropy(p, q):
        return -special.xlogy(p, q) - special.xlogy(1 - p, 1 - q)

    def choose(choice, given, of):
        if choice in "C3":
            return integrate.quad(lambda t: 12 * t * (1 - t) ** 2 * of(t), 0, 1, epsabs=1e-9)[0]
        return of(given if choice in "A1" else posterior.mean())

    result = dirichlet.decompose([2, 3], [predictor, 1 - predictor], [fixed, 1 - fixed])
    assert list(result) == list(uqbook.decompose(probs=[[0.5, 0.5]]))
    for row in "ABC":
        entropy = choose(row, predictor, lambda p: cross_entropy(p, p))
        assert result[f"AU({row})"] == pytest.approx(entropy, abs=1e-7)
        for column in "123":
            total = choose(row, predictor, lambda p, c=column: choose(c, fixed, lambda q: cross_entropy(p, q)))
            assert result[f"TU({row}{column})"] == pytest.approx(total, abs=1e-7)
            assert result[f"EU({row}{column})"] == pytest.approx(total - entropy, abs=1e-7)


def test_measures_that_need_a_given_model_are_left_out_without_one():
    assert not any("A" in name[2:] or "1" in name for name in dirichlet.decompose([2, 3]))
    assert "EU(A1)" not in dirichlet.decompose([2, 3], predictor=[0.5, 0.5])


def test_a_ruled_out_class_gives_inf_and_never_nan():
    result = dirichlet.decompose([2, 3, 0], predictor=[0.5, 0, 0.5], reference=[1, 0, 0])
    infinite = {name[3:5] for name, value in result.items() if np.isinf(value)}
    assert infinite == {"A1", "A2", "A3", "B1", "C1"}
    assert all(value >= 0 for value in result.values())


@quick
@given(alphas)
def test_fit_recovers_alpha(alpha):
    fitted = dirichlet.fit(np.divide(alpha, sum(alpha)), reference(alpha)[2])
    assert fitted == pytest.approx(alpha, rel=1e-7, abs=0)


def test_fit_matches_confident_ensembles_in_many_chunks():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(3, 3000, 1, 10)) * 12 + rng.normal(size=(3, 3000, 5, 10))
    information = uqbook.decompose(logits=logits)["EU(C2)"]
    mean = special.softmax(logits, -1).mean(-2)
    alpha = dirichlet.fit(mean, information)
    inside = alpha.sum(-1) < dirichlet.CONCENTRATION_RANGE[1] / 2
    assert inside.mean() > 0.99
    np.testing.assert_allclose(dirichlet.decompose(alpha)["EU(C2)"][inside], information[inside], rtol=1e-8)
    np.testing.assert_allclose(alpha / alpha.sum(-1, keepdims=True), mean, rtol=1e-12)


@pytest.mark.parametrize(
    ("mean", "information", "end"),
    [
        ([0.3, 0.7, 0], 0, 1),
        ([0.3, 0.7, 0], -1e-9, 1),
        ([0.3, 0.7, 0], 1e-300, 1),
        ([1, 0], 0, 1),
        ([0.5, 0.5], np.log(2), 0),
        ([0.5, 0.5], np.log(2) - 1e-13, 0),
        ([0.5, 0.5], np.log(2) + 1e-7, 0),
    ],
)
def test_fit_keeps_the_mean_at_its_limits(mean, information, end):
    alpha = dirichlet.fit(mean, information)
    assert alpha == pytest.approx(np.multiply(mean, dirichlet.CONCENTRATION_RANGE[end]), rel=1e-9, abs=0)
    assert dirichlet.entropy_variance(alpha) == pytest.approx(0, abs=1e-7)


def test_the_dirichlet_variance_is_no_lower_bound():
    members = np.array([[0.9, 0.1], [0.1, 0.9]])
    alpha = dirichlet.fit(members.mean(0), np.log(2) - stats.entropy(members[0]))
    assert alpha.sum() == pytest.approx(0.710307, abs=1e-6)
    assert dirichlet.entropy_variance(alpha) == pytest.approx(0.062041, abs=1e-6)


def test_shapes_and_tensors():
    alpha = torch.rand(4, 2, 3) + 0.1
    for function in (dirichlet.entropy_mean, dirichlet.entropy_variance):
        result = function(alpha)
        assert result.dtype == torch.float64
        assert result[3, 1].item() == function(alpha[3, 1].tolist()) == function(alpha[3, 1]).item()
        assert function(np.ones((0, 3))).shape == (0,)
    assert dirichlet.fit(alpha.softmax(-1), 0.01).shape == alpha.shape
    assert dirichlet.fit(np.ones((0, 3)), np.ones(0)).shape == (0, 3)


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (dirichlet.entropy_mean, ([[1, 2], [3, -1]],), r"negative.*position \(1, 1\)"),
        (dirichlet.entropy_mean, ([1, np.nan],), r"finite.*nan at position \(1,\)"),
        (dirichlet.entropy_mean, ([0, 0],), "largest alpha"),
        (dirichlet.entropy_variance, (2.0,), r"\(\.\.\., classes\)"),
        (dirichlet.entropy_variance, ([[1, 2], [3]],), "rectangular"),
        (dirichlet.entropy_variance, ([1j, 2],), "real numbers"),
        (dirichlet.fit, ([2, 3], 0.1), "sum to 1.*softmax"),
        (dirichlet.fit, ([0.5, 0.5], 0.9), "between 0 and the entropy.*nats"),
        (dirichlet.fit, ([0.5, 0.5], -0.1), "between 0 and the entropy"),
        (dirichlet.fit, ([0.5, 0.5], [0.1, 0.2]), "does not fit"),
        (dirichlet.decompose, ([2, 3], [0.2, 0.3, 0.5]), "predictor.*does not fit"),
        (dirichlet.decompose, ([2, 3], 0), r"predictor needs the shape"),
    ],
)
def test_bad_input_names_the_cause(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
