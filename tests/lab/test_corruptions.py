import numpy as np
import pytest
import torch

from uqbook.lab.datasets.corruptions import CORRUPTIONS, Corrupted, corrupt
from uqbook.lab.datasets.images import Split
from uqbook.lab.datasets.layouts import CIFAR10_C_SPLITS

DIGITS = Split("mnist", "test", packed=True)


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_a_higher_severity_does_more_damage(fresh_workspace, name):
    images = (
        fresh_workspace().get(DIGITS)["x"][:6].permute(0, 2, 3, 1).numpy() // 2 + 60
    )  # grey, so noise is not clipped
    np.random.seed(0)
    mild, harsh = (np.stack([corrupt(image, name, severity) for image in images]) for severity in (1, 5))
    assert mild.shape == images.shape and mild.dtype == np.uint8
    assert 0 < np.square(mild - images.astype(float)).mean() < np.square(harsh - images.astype(float)).mean()
    assert f"{name}-5" in CIFAR10_C_SPLITS


def test_the_stand_in_repeats_and_leaves_numpys_generator_alone(fresh_workspace):
    np.random.seed(7)
    one, other = (fresh_workspace(folder).get(Corrupted(DIGITS, 3, 2)) for folder in ("one", "other"))
    assert torch.equal(one["x"], other["x"]) and torch.equal(one["y"], fresh_workspace().get(DIGITS)["y"][:30])
    assert np.random.rand() == np.random.RandomState(7).rand()
