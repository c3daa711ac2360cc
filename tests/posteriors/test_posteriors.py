import copy
from contextlib import nullcontext
from types import SimpleNamespace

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


class Adapted(nn.Linear):
    """As LoRA does, it merges an update into its weights for evaluation. It also keeps a mode of its own."""

    def train(self, mode=True):
        if mode != self.training:
            self.weight.data += -0.1 if mode else 0.1
            self.bias.requires_grad_(False)
            self.switches = getattr(self, "switches", 0) + 1
        return super().train(mode)


@pytest.mark.parametrize("kind", POSTERIORS)
@pytest.mark.parametrize("fails", [False, True])
def test_a_layer_that_acts_when_its_mode_changes_comes_back_as_it_was(parts, kind, fails):
    model, x, loader = parts
    model[-1] = Adapted(24, 3)
    model[2].eval()
    before = copy.deepcopy(model)
    posterior = POSTERIORS[kind](model, loader)
    with pytest.raises(RuntimeError) if fails else nullcontext():
        logits = posterior.logits([x, x[:5].repeat(1, 2, 1, 1)] if fails else x)
    torch.testing.assert_close(model.state_dict(), before.state_dict(), atol=0, rtol=0)
    assert [layer.training for layer in model.modules()] == [layer.training for layer in before.modules()]
    assert model[-1].bias.requires_grad and not hasattr(model[-1], "switches") and not model[-1]._forward_hooks
    if not fails:
        torch.testing.assert_close(logits[:, 0], before.eval()(x))


@pytest.mark.parametrize("kind", POSTERIORS)
def test_a_compiled_model_that_has_run_gives_the_same_samples(parts, kind):
    model, x, loader = parts
    compiled = torch.compile(model.eval(), backend="eager")
    with torch.no_grad():
        compiled(x)
    logits = [POSTERIORS[kind](each, loader).logits(x) for each in (model, compiled)]
    torch.testing.assert_close(*(each[:, : 1 if kind == "ensemble" else 4] for each in logits))


def test_an_ensemble_of_one_model_many_times_warns(parts):
    with pytest.warns(UserWarning, match="All samples are the same"):
        Ensemble([parts[0]] * 3).logits(parts[1])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda model, loader: Ensemble(model), "a list of models"),
        (lambda model, loader: Ensemble([print]), "not a torch module"),
        (lambda model, loader: Ensemble([model, model[:-1]]).logits(loader), "the same classes"),
        (lambda model, loader: Dropout(model, masks="own"), '"shared" or "per-input"'),
        (lambda model, loader: Laplace(model, loader, prior_precision=0), "positive number"),
        (lambda model, loader: Laplace(model, loader, likelihood="poisson"), '"classification" or "regression"'),
        (lambda model, loader: Dropout(nn.Linear(2, 2)), "no dropout layer"),
        (lambda model, loader: Dropout(model, samples=1), "at least 2"),
        (lambda model, loader: Laplace(nn.Sequential(model, nn.Softmax(-1)), loader), "remove any softmax"),
    ],
)
def test_misuse_is_named(parts, make, message):
    with pytest.raises(ValueError, match=message):
        make(parts[0], parts[2])


def test_a_nan_does_not_hide_that_samples_are_equal(module):
    x, model = torch.tensor([[torch.nan, 0], [1, 2]]), module(lambda self, x: 2 * x, unused=nn.Dropout(0.5))
    with pytest.warns(UserWarning, match="All samples are the same"):
        Ensemble([model, model]).logits(x)
    with pytest.raises(ValueError, match="all samples are equal"):
        Dropout(model).logits(x)


def test_dropout_that_ignores_the_mode_is_off_in_an_ensemble(module):
    x = torch.randn(6, 4)
    members = [module(lambda self, x: self.head(nn.functional.dropout(x, 0.5)), head=nn.Linear(4, 3)) for _ in range(2)]
    expected = torch.stack([member.head(x) for member in members], 1)
    torch.testing.assert_close(Ensemble(members).logits(x, batch_size=2), expected)


def test_members_must_number_their_classes_alike(module):
    def member(*names):
        return module(lambda self, x: x, config=SimpleNamespace(id2label=dict(enumerate(names))))

    Ensemble([member("neg", "pos"), member("LABEL_0", "LABEL_1"), member("NEG", "POS"), nn.Identity()])
    for other in [member("POS", "NEG"), nn.DataParallel(member("pos", "neg"))]:
        with pytest.raises(ValueError, match="'pos' is class 0 of member 2, but class 1"):
            Ensemble([nn.Identity(), member("neg", "pos"), other])
