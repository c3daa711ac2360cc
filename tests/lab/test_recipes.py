import pytest
import torch
from torch import nn
from torch.optim import lr_scheduler

from uqbook.lab.models import loop, muon
from uqbook.lab.models.muon import orthogonalise
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe


def test_muon_keeps_the_singular_vectors_and_evens_out_the_values():
    left, _, right = torch.linalg.svd(torch.randn(3, 8), full_matrices=False)
    values = left.T @ orthogonalise(left @ torch.diag(torch.tensor([10.0, 3.0, 1.0])) @ right) @ right.T
    torch.testing.assert_close(values, torch.eye(3), atol=0.35, rtol=0)
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-4, rtol=0)


def test_augmentation_gives_crops_and_mirror_images_with_their_labels():
    x = torch.randint(1, 256, (30, 3, 6, 6), dtype=torch.uint8)
    torch.manual_seed(0)
    images, labels = Recipe(1, 1, 0.1, shift=1, flip="random").shuffled(x, torch.arange(30), epoch=0)
    seen = set()
    for image, label in zip(images, labels, strict=True):
        crops = nn.functional.pad(x[label], [1] * 4).unfold(1, 6, 1).unfold(2, 6, 1).flatten(1, 2).unbind(1)
        seen.add([torch.equal(image, each) for crop in crops for each in (crop, crop.flip(-1))].index(True))
    assert sorted(labels.tolist()) == list(range(30)) and len(seen) > 10


def rates(recipe, steps):
    """The learning rate that the loop really gives each step."""
    model, seen = Network("mlp", 0.01).build(1, 2, 2), []
    (optimiser,) = recipe.optimisers(model)
    optimiser.register_step_pre_hook(lambda optimiser, *_: seen.append(optimiser.param_groups[0]["lr"]))
    for epoch in range(recipe.epochs):
        loop.train_epoch(model, [optimiser], recipe, torch.zeros(steps, 1, 2, 2), torch.arange(steps) % 2, epoch)
    return seen


@pytest.mark.parametrize(
    ("schedule", "schedulers"),
    [
        ("constant", lambda sgd: []),
        ("steps", lambda sgd: [lr_scheduler.MultiStepLR(sgd, [3, 7], 0.1)]),
        (
            "linear-cosine",
            lambda sgd: [lr_scheduler.LinearLR(sgd, 1, 0.1, 10), lr_scheduler.CosineAnnealingLR(sgd, 10)],
        ),
    ],
)
def test_the_papers_schedules_are_those_of_torchs_schedulers(schedule, schedulers):
    sgd = torch.optim.SGD([nn.Parameter(torch.zeros(1))], 0.1)
    chain, expected = schedulers(sgd), []
    for _ in range(10):
        expected += [sgd.param_groups[0]["lr"]] * 2
        sgd.step()
        for scheduler in chain:
            scheduler.step()
    assert rates(Recipe(10, 1, 0.1, schedule=schedule, milestones=(3, 7)), steps=2) == pytest.approx(expected)


def test_the_triangle_rises_for_a_twentieth_of_the_steps_and_falls_to_nothing():
    expected = [0.25, 0.75] + [(37.5 - step) / 38 for step in range(38)]
    assert rates(Recipe(4, 1, 1.0, schedule="triangle"), steps=10) == pytest.approx(expected)


@pytest.mark.parametrize("optimiser", ["sgd", "muon"])
@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float32])
def test_training_learns_in_either_precision_and_keeps_float32_weights(monkeypatch, optimiser, precision):
    for module in (loop, muon):
        monkeypatch.setattr(module, "has_bfloat16", lambda device: precision == torch.bfloat16)
    torch.manual_seed(0)
    y = torch.arange(64) % 2
    x = (torch.randint(128, (64, 1, 8, 8)) + 127 * y.view(-1, 1, 1, 1)).byte()
    model, seen = Network("whitened-resnet", 1 / 16).build(1, 8, 2).to(memory_format=torch.channels_last), set()
    model.register_forward_hook(lambda model, x, logits: seen.add((model.training, logits.dtype)))
    recipe = Recipe(8, 16, 0.05, optimiser, schedule="triangle")
    optimisers = recipe.optimisers(model)
    for epoch in range(recipe.epochs):
        loop.train_epoch(model, optimisers, recipe, x, y, epoch)
    assert nn.functional.cross_entropy(model.eval()(x), y) < 0.1
    assert seen == {(True, precision), (False, torch.float32)}
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}
