import pytest
import torch

from uqbook.lab.datasets.composing import Joined, NoisyLabels, Rows
from uqbook.lab.datasets.images import Split
from uqbook.lab.engine.jobs import Workspace

DIGITS = Split("mnist", "train", packed=True)


def test_parts_join_into_the_whole(tmp_path):
    workspace, joined = Workspace(tmp_path, tmp_path), Joined((Rows(DIGITS, 0, 1000), Rows(DIGITS, 1000, 3500)))
    assert joined.layout(workspace) == DIGITS.layout(workspace)
    assert all(torch.equal(workspace.get(joined)[name], workspace.get(DIGITS)[name]) for name in "xy")


def test_a_part_beyond_the_end_is_refused(tmp_path):
    with pytest.raises(ValueError, match="4000 rows of mnist/train: 3500 exist"):
        Workspace(tmp_path, tmp_path).get(Rows(DIGITS, 0, 4000))


def test_random_labels_are_wrong_nine_times_in_ten_and_spare_the_original(tmp_path):
    workspace = Workspace(tmp_path, tmp_path)
    before = workspace.get(DIGITS)["y"].clone()
    noisy = workspace.get(NoisyLabels(DIGITS, 0.5, 0))["y"]
    assert (noisy != before).float().mean().item() == pytest.approx(0.45, abs=0.015)
    assert torch.equal(workspace.get(DIGITS)["y"], before)
    assert torch.equal(workspace.get(NoisyLabels(DIGITS, 0.5, 0))["y"], noisy)
