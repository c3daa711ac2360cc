"""The jobs that sample from Laplace and dropout, beside laplace-torch and torch's own dropout."""

from dataclasses import replace

import laplace
import pytest
import torch
from torch.utils.data import DataLoader, TensorDataset

from uqbook.lab.datasets.images import Split
from uqbook.lab.engine.jobs import Workspace
from uqbook.lab.engine.seeds import seeded
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import DropoutSamples, LaplaceSamples, Logits
from uqbook.lab.models.training import Trained

RECIPE = Recipe(2, 50, 0.005, "adam", shift=3)
TRAINED = Trained(Network("lenet", dropout=0.3), RECIPE, Split("mnist", "train", 300, packed=True), seed=3)
DIGITS = Split("mnist", "test", 20, packed=True)

pytestmark = pytest.mark.filterwarnings("ignore:By default `link_approx`")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("cache"))


def fitted_directly(workspace, augmented=False):
    """laplace-torch on the whole network and its images, where the job fits the head to stored features."""
    x, y = TRAINED.divided(workspace)[0]
    if augmented:
        with seeded("cpu", TRAINED.seed, RECIPE.epochs + 1):
            x, y = RECIPE.shuffled(x, y, RECIPE.epochs)
    model = TRAINED.model(workspace).to(memory_format=torch.contiguous_format)
    fitted = laplace.Laplace(model, "classification", "last_layer", "kron")
    fitted.fit(DataLoader(TensorDataset(x, y), batch_size=100))
    fitted.optimize_prior_precision(pred_type="glm", method="marglik")
    return fitted


@pytest.mark.parametrize("augmented", [False, True])
def test_laplace_predicts_what_laplace_torch_predicts(workspace, augmented):
    ours = workspace.get(Logits(LaplaceSamples(TRAINED, 6, augmented), DIGITS))["logits"]
    x, generator = workspace.get(DIGITS)["x"], torch.Generator().manual_seed(TRAINED.seed)
    theirs = fitted_directly(workspace, augmented).predictive_samples(x, "nn", 5, generator=generator)
    torch.testing.assert_close(ours[:, 1:].softmax(-1), theirs.transpose(0, 1), atol=1e-3, rtol=0)


def test_redrawn_logits_have_the_mean_and_covariance_of_laplace_torch(workspace):
    x = workspace.get(DIGITS)["x"][:1]
    logits = LaplaceSamples(TRAINED, 101, redraw=1).posterior(workspace).logits(x.expand(100, -1, -1, -1))
    mean, covariance = fitted_directly(workspace)._glm_predictive_distribution(x)
    white = torch.linalg.solve(torch.linalg.cholesky(covariance[0]), (logits[:, 1:].flatten(0, 1) - mean).T)
    torch.testing.assert_close(white @ white.T / white.shape[1], torch.eye(10), atol=0.06, rtol=0)


def test_laplace_is_redrawn_for_each_block_whatever_the_batches(workspace):
    posterior = LaplaceSamples(TRAINED, 3, redraw=4).posterior(workspace)
    x = workspace.get(DIGITS)["x"][:1].expand(10, -1, -1, -1)
    logits = posterior.logits(x, batch_size=3)
    same = torch.cdist(logits[:, 1].double(), logits[:, 1].double()) < 1e-3
    assert torch.equal(same, torch.block_diag(*[torch.ones(n, n) for n in (4, 4, 2)]).bool())
    torch.testing.assert_close(posterior.logits(x, batch_size=100), logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize("samples", [DropoutSamples(TRAINED, 4, "per-input"), LaplaceSamples(TRAINED, 4, True, 256)])
def test_fresh_noise_is_seeded_and_differs_between_image_sets(workspace, samples):
    x = workspace.get(DIGITS)["x"]
    logits = workspace.get(Logits(samples, DIGITS))["logits"]
    state = torch.get_rng_state()
    assert torch.equal(samples.posterior(workspace).logits(x), logits)
    assert torch.equal(torch.get_rng_state(), state)
    other = samples.posterior(workspace).logits(torch.cat([x[:-1], x[:1]]))  # Only the last image is another.
    close = torch.isclose(other, logits, atol=1e-5).all(-1)[:-1]
    assert close[:, 0].all() and not close[:, 1:].any()


def test_only_shared_masks_treat_equal_images_alike(workspace):
    shared, x = DropoutSamples(TRAINED, 4), workspace.get(DIGITS)["x"][:1].expand(2, -1, -1, -1)
    torch.testing.assert_close(*shared.posterior(workspace).logits(x))
    first, second = replace(shared, masks="per-input").posterior(workspace).logits(x)
    assert torch.isclose(first, second, atol=1e-5).all(-1).tolist() == [True, False, False, False]
