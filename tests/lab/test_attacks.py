"""Our attacks beside Foolbox's, which the paper uses."""

import foolbox
import pytest
import torch

from uqbook.lab.datasets.images import Split
from uqbook.lab.engine.jobs import Workspace
from uqbook.lab.models import attacks
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.training import Trained

VICTIM = Trained(Network("lenet"), Recipe(3, 50, 0.005, "adam"), Split("mnist", "train", 500, packed=True), seed=0)
DIGITS = Split("mnist", "test", 20, packed=True)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("cache"))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (attacks.fgsm, foolbox.attacks.FGSM()),
        (lambda *given: attacks.pgd(*given, steps=40, random_start=False), foolbox.attacks.LinfPGD(random_start=False)),
    ],
    ids=["fgsm", "pgd"],
)
def test_an_attack_gives_the_images_that_foolbox_gives(workspace, ours, theirs):
    model, images = VICTIM.model(workspace).double(), workspace.get(DIGITS)
    x, y = images["x"].double(), images["y"]
    _, expected, fooled = theirs(foolbox.PyTorchModel(model, bounds=(0, 255), device="cpu"), x, y, epsilons=30)
    assert fooled.any()
    # A gradient within rounding of 0 may take either sign.
    assert ((ours(model, x, y, 30) - expected).abs() < 1e-6).double().mean() > 0.99


@pytest.mark.parametrize("method", ["fgsm", "pgd"])
def test_stored_images_have_8_bits_and_use_the_whole_strength_but_no_more(workspace, method):
    attacked, clean = workspace.get(attacks.Attacked(VICTIM, DIGITS, method, 8, 40)), workspace.get(DIGITS)
    assert attacked["x"].dtype == torch.uint8 and torch.equal(attacked["y"], clean["y"])
    assert (attacked["x"].int() - clean["x"].int()).abs().max() == 8
