import numpy as np
import torch
from scipy import stats

from uqbook.lab.models.density import RIDGE, log_density


def test_the_density_is_scipys_mixture_of_gaussians():
    rng = np.random.default_rng(0)
    labels = np.repeat([0, 2], [30, 90])
    features, at = rng.normal(size=(120, 3)) + labels[:, None], rng.normal(size=(5, 3))
    ridge = RIDGE * features.var(0, ddof=1).mean() * np.eye(3)
    expected = sum(
        len(own) / 120 * stats.multivariate_normal(own.mean(0), np.cov(own.T, bias=True) + ridge).pdf(at)
        for own in (features[:30], features[30:])
    )
    np.testing.assert_allclose(log_density(*map(torch.tensor, (features, labels, at))).exp(), expected, rtol=1e-6)


def test_a_unit_that_never_fired_makes_an_input_that_fires_it_very_unlikely():
    features = torch.tensor([[0.0, 0], [1, 0], [2, 0]])
    usual, strange = log_density(features, torch.zeros(3), torch.tensor([[1.0, 0], [1, 1]]))
    assert usual.isfinite() and -torch.inf < strange < usual - 1000
