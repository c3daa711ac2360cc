from dataclasses import replace

import pytest
import torch
import torchvision
from torch import nn

from uqbook.lab.models.layers import CappedSpectralNorm, SmallMapConv2d
from uqbook.lab.models.loop import train_epoch
from uqbook.lab.models.muon import orthogonalise
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.studies import profiles


def paper_networks():
    """(network, recipe, channels, side) for everything that the profile trains with the common loop."""
    studies = profiles.load("paper").studies
    main, ensembles, sweep = studies["classifiers"], studies["one-softmax"], studies["which-paper"]
    yield "resnet18 with dropout", main["network"] | {"dropout": main["dropout"]["rate"]}, main["recipe"], 3, 32
    for study in (main["architectures"], ensembles):
        for name, options in study["networks"].items():
            yield name, {"architecture": name, **options}, study["recipe"], 3, 32
    for name, model in studies["dirty-mnist"]["models"].items():
        yield f"{name} on digits", {"architecture": name, **model["network"]}, model["recipe"], 1, 28
    yield "the sweep", sweep["network"], sweep["recipe"], 1, 28


PAPER = {name: rest for name, *rest in paper_networks()}


@pytest.mark.parametrize("name", PAPER)
def test_a_network_of_the_paper_profile_takes_real_steps(name):
    network, recipe, channels, side = PAPER[name]
    torch.manual_seed(0)
    model, recipe = Network(**network).build(channels, side, 10), replace(Recipe(**recipe), batch_size=4)
    before = [weight.detach().clone() for weight in model.parameters()]
    x, y = torch.randint(256, (8, channels, side, side), dtype=torch.uint8), torch.arange(8)
    train_epoch(model, recipe.optimisers(model), recipe, x, y, epoch=0)
    assert all(weight.isfinite().all() for weight in model.parameters())
    assert all(not torch.equal(old, new) for old, new in zip(before, model.parameters(), strict=True) if old.ndim > 1)


@pytest.mark.parametrize("name", ["resnet18", "densenet169", "regnet-y-800mf"])
def test_at_full_width_only_the_first_convolution_differs_from_torchvision(name):
    theirs = torchvision.models.get_model(name.replace("-", "_"), num_classes=10)
    ours = Network(name).build(3, 32, 10)
    assert [weight.shape for weight in ours.parameters()][1:] == [weight.shape for weight in theirs.parameters()][1:]


def test_the_shortcut_on_small_maps_is_a_convolution():
    layer, x = SmallMapConv2d(3, 5, 3, padding=1, bias=False), torch.randn(4, 3, 2, 2)
    torch.testing.assert_close(layer(x), nn.functional.conv2d(x, layer.weight, padding=1))


@pytest.mark.parametrize(("norm", "capped"), [(12.0, 3.0), (2.0, 2.0)])
def test_the_spectral_norm_is_capped_but_never_raised(norm, capped):
    torch.manual_seed(0)
    weight = torch.randn(4, 3, 3, 3)
    weight *= norm / torch.linalg.matrix_norm(weight.flatten(1), 2)
    cap = CappedSpectralNorm(weight, 3.0)
    for _ in range(200):
        result = cap(weight)
    assert torch.linalg.matrix_norm(result.flatten(1), 2).item() == pytest.approx(capped, rel=1e-3)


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
