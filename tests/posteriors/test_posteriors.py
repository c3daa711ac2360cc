import pytest
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from uqbook.lab import Dropout, Ensemble, Laplace


def network():
    body = [nn.Conv2d(1, 6, 3), nn.Dropout2d(0.3), nn.BatchNorm2d(6), nn.ReLU(), nn.Flatten(), nn.Dropout(0.3)]
    return nn.Sequential(*body, nn.Linear(24, 3))


POSTERIORS = {
    "ensemble": lambda model, loader: Ensemble([model, network(), network(), network()]),
    "laplace": lambda model, loader: Laplace(model, loader, samples=4),
    "dropout": lambda model, loader: Dropout(model, samples=4),
}


@pytest.fixture
def parts():
    torch.manual_seed(0)
    x = torch.randn(40, 1, 4, 4)
    return network(), x, DataLoader(TensorDataset(x, torch.randint(3, (40,))), batch_size=16)


@pytest.mark.parametrize("kind", POSTERIORS)
def test_a_sample_is_the_same_model_in_every_batch_and_call(parts, kind):
    model, x, loader = parts
    posterior = POSTERIORS[kind](model, loader)
    logits = posterior.logits(x)
    assert logits.shape == (40, 4, 3) and len(logits[0].unique(dim=0)) == 4
    torch.testing.assert_close(posterior.logits(x.flip(0), batch_size=1).flip(0), logits)
    torch.testing.assert_close(posterior.logits(loader), logits)


@pytest.mark.parametrize("kind", POSTERIORS)
def test_sample_0_is_the_model_itself_which_is_left_as_it_was(parts, kind):
    model, x, loader = parts
    before = {name: value.clone() for name, value in model.state_dict().items()}
    logits = POSTERIORS[kind](model, loader).logits(x)
    assert all(layer.training for layer in model.modules())
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)
    torch.testing.assert_close(logits[:, 0], model.eval()(x))


def test_dropout_masks_have_the_layers_rate_and_scale():
    masks = Dropout(nn.Sequential(nn.Dropout(0.2)), samples=3).logits(torch.ones(1, 20_000))[0, 1:]
    assert masks.unique().tolist() == [0, 1.25]
    assert (masks == 0).float().mean().item() == pytest.approx(0.2, abs=0.01)


def test_laplace_draws_have_the_curvature_of_logistic_regression():
    """With a weight of 0 on inputs of ±1, n examples give the difference of the two logits a precision of n / 4."""
    model, x = nn.Sequential(nn.Linear(1, 2, bias=False)), torch.tensor([[1.0], [-1.0]]).repeat(2000, 1)
    nn.init.constant_(model[0].weight, 1.0)  # equal logits, and large enough for a weak prior
    loader = DataLoader(TensorDataset(x, torch.arange(4000) // 2 % 2), batch_size=1000)
    logits = Laplace(model, loader, samples=4001).logits(x[:1])[0, 1:]
    assert (logits[:, 0] - logits[:, 1]).var().item() == pytest.approx(4 / 4000, rel=0.1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda model, loader: Ensemble(model), "a list of models"),
        (lambda model, loader: Dropout(nn.Linear(2, 2)), "no dropout layer"),
        (lambda model, loader: Dropout(model, samples=1), "at least 2"),
        (lambda model, loader: Laplace(nn.Sequential(model, nn.Softmax(-1)), loader), "remove any softmax"),
    ],
)
def test_misuse_is_named(parts, make, message):
    with pytest.raises(ValueError, match=message):
        make(parts[0], parts[2])
