import sys
import warnings

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset

from uqbook.lab import Laplace


def loader(*tensors, **options):
    return DataLoader(TensorDataset(*tensors), batch_size=500, **options)


def test_laplace_draws_have_the_curvature_of_logistic_regression():
    """With a weight of 0 on inputs of ±1, n examples give the difference of the two logits a precision of n / 4."""
    model, x = nn.Sequential(nn.Linear(1, 2, bias=False)), torch.tensor([[1.0], [-1.0]]).repeat(2000, 1)
    nn.init.constant_(model[0].weight, 1.0)  # equal logits, and large enough for a weak prior
    loader = DataLoader(TensorDataset(x, torch.arange(4000) // 2 % 2), batch_size=1000)
    logits = Laplace(model, loader, samples=4001).logits(x[:1])[0, 1:]
    assert (logits[:, 0] - logits[:, 1]).var().item() == pytest.approx(4 / 4000, rel=0.1)


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_one_logit_is_logistic_regression(module, shape):
    model = module(lambda self, x: self.head(x).view(shape), head=nn.Linear(1, 1, bias=False))
    x, y = torch.randn(1000, 1), torch.randint(2, (1000,))
    z = model(x).detach().flatten()
    logits = Laplace(model, loader(x, y), 10_001, prior_precision=50).logits(torch.ones(1, 1))[0]
    assert (logits[:, 0] == 0).all() and logits[0, 1] == model.head.weight
    precision = 50 + (z.sigmoid() * (-z).sigmoid()).sum() * x.square().mean()  # the two Kronecker factors
    assert logits[1:, 1].var().item() == pytest.approx(1 / precision.item(), rel=0.05)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e4])
@pytest.mark.parametrize("prior", [None, 3000])
def test_regression_is_bayesian_linear_regression_in_any_unit(unit, prior):
    x, model = torch.randn(1000, 3), nn.Linear(3, 1, bias=False)
    y = unit * (x @ torch.tensor([1.0, -2.0, 0.5]) + 0.5 * torch.randn(1000))
    model.weight.data = torch.linalg.lstsq(x, y[:, None]).solution.T
    fitted = Laplace(model, loader(x, y), 10_001, prior_precision=prior and prior / unit**2, likelihood="regression")
    noise = (model(x)[:, 0] - y).square().mean().item()
    assert fitted.noise_variance == pytest.approx(noise, rel=1e-4)
    # With every weight well determined, the evidence peaks at their number over their squared length.
    expected = prior / unit**2 if prior else 3 / model.weight.square().sum().item()
    assert fitted.prior_precision == pytest.approx(expected, rel=0.05)
    covariance = torch.linalg.inv(x.T @ x / noise + expected * torch.eye(3))
    torch.testing.assert_close(fitted.logits(torch.eye(3))[:, 1:, 0].var(1), covariance.diag(), rtol=0.05, atol=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_rounding_to_16_bits_is_not_disagreement(dtype):
    model, x = nn.Sequential(nn.Linear(4, 8), nn.Linear(8, 3)).to(dtype), 10 * torch.randn(50, 4)
    data = loader(x, torch.randint(3, (50,)))
    half = Laplace(model, data, prior_precision=1e6).logits(x)
    assert model[1].weight.dtype == dtype and torch.equal(half[:, 0], model(x.to(dtype)).float())
    full = Laplace(model.float(), data, prior_precision=1e6).logits(x)
    torch.testing.assert_close(half - half[:, :1], full - full[:, :1], atol=5e-4, rtol=0)


@pytest.mark.parametrize(
    "same",
    [
        lambda x, y: loader(x, y, shuffle=True),
        lambda x, y: loader(x, y[:, None].float()),
        lambda x, y: loader(x, F.one_hot(y)),
        lambda x, y: iter(zip(x.split(7), y.split(7), strict=True)),
        lambda x, y: [{"input": x, "labels": y}],
        lambda x, y: loader(x.view(5, 4, 2), y.view(5, 4)),
        lambda x, y: [(x, y - y - 100), (torch.cat([x, 9 * x]), torch.cat([y, y - y - 100]))],
    ],
)
def test_the_same_examples_give_the_same_draws(same):
    model, x, y = nn.Linear(2, 3), torch.randn(20, 2), torch.arange(20) % 3
    with torch.inference_mode():
        draws = Laplace(model, same(x, y)).draws
    torch.testing.assert_close(draws, Laplace(model, loader(x, y)).draws, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("outputs", "y", "message"),
    [
        (3, torch.tensor([[1.0, 0, 1], [0, 0, 1]]), "multi-label"),
        (3, torch.tensor([[0, 0, 0], [0, 0, 1]]), "multi-label"),
        (3, torch.tensor([0, 3]), "not a class from 0 to 2"),
        (3, torch.tensor([0, 0.5]), "regression"),
        (1, torch.tensor([0.3, 2.5]), "regression"),
        (3, torch.zeros(2, 2), "do not fit"),
        (3, torch.tensor([0, torch.nan]), "NaN"),
        (3, torch.tensor([-100, -100]), "Every target is ignored"),
        (3, ("cat", "dog"), "Replace each class name"),
        (3, None, "must be \\(x, y\\)"),
        (5001, torch.tensor([0, 1]), "limit is 5,000"),
    ],
)
def test_targets_that_do_not_fit_are_refused(outputs, y, message):
    with pytest.raises(ValueError, match=message):
        Laplace(nn.Linear(2, outputs), [(torch.ones(2, 2), y)])


@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("likelihood", ["classification", "regression"])
def test_the_closed_form_for_many_outputs_gives_the_draws_of_laplace_torch(monkeypatch, likelihood, bias):
    model, y = nn.Linear(4, 3, bias), torch.randn(700, 3) if likelihood == "regression" else torch.arange(700) % 3
    data = loader(torch.randn(700, 4) + 1, y)
    theirs = Laplace(model, data, likelihood=likelihood).draws
    monkeypatch.setattr("uqbook.posteriors.laplace.MANY_OUTPUTS", 0)
    monkeypatch.delattr("laplace.curvature.curvlinops.KFACLinearOperator")
    torch.testing.assert_close(Laplace(model, data, likelihood=likelihood).draws, theirs, atol=1e-4, rtol=0)


def test_a_last_layer_with_an_adapter_is_refused():
    head = type("Adapted", (nn.Linear,), {"forward": lambda self, x: nn.Linear.forward(self, x) + x})(2, 2)
    with pytest.raises(ValueError, match="Merge any adapter"):
        Laplace(head, [(torch.ones(2, 2), torch.arange(2))])


def test_without_its_library_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "laplace", None)
    with pytest.raises(ImportError, match="pip install"):
        Laplace(nn.Linear(2, 2), [])


@pytest.mark.parametrize(("size", "prior", "noise"), [(10, None, True), (10, 1e4, False), (4000, None, False)])
def test_draws_that_are_noise_come_with_a_warning(size, prior, noise):
    model, centres = nn.Linear(32, 50), F.normalize(torch.randn(50, 32))
    model.weight.data = 2 * centres
    x = 6 * centres[torch.randint(50, (size + 200,))] + torch.randn(size + 200, 32)
    y = torch.distributions.Categorical(logits=model(x)).sample()
    fitted = Laplace(model, loader(x[:size], y[:size]), prior_precision=prior)
    with warnings.catch_warnings(record=True, action="always") as caught:
        right = (fitted.logits(x[size:]).argmax(-1) == y[size:, None]).float().mean(0)
    assert (right[1:].mean() < right[0] / 2) == noise
    assert ["prior_precision" in str(each.message) for each in caught] == [True] * noise
