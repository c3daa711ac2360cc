"""Users' own data sets and profiles."""

import numpy as np
import pytest
import torch

from uqbook.lab.datasets.images import Split
from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.studies import profiles

X, Y = np.arange(5 * 4 * 4 * 3, dtype=np.uint8).reshape(5, 4, 4, 3), np.array([0, 1, 2, 1, 0])


@pytest.fixture
def saved(fresh_workspace):
    def save(**arrays):
        workspace = fresh_workspace()
        (workspace.data / "own").mkdir(parents=True)
        np.savez(workspace.data / "own" / "test.npz", **arrays)
        return workspace

    return save


def test_a_folder_is_a_data_set_and_smaller_subsets_lie_within_larger_ones(saved):
    workspace = saved(x=np.asfortranarray(X), y=Y.astype(np.uint8))
    assert Split("own", "test").layout(workspace) == Layout(5, 3, 4, 3)
    assert workspace.get(Split("own", "test"))["x"][2, 1, 3, 0] == X[2, 3, 0, 1]
    assert torch.equal(workspace.get(Split("own", "test", 2))["x"], workspace.get(Split("own", "test", 4))["x"][:2])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"images": X, "y": Y}, "the arrays x and y"),
        ({"x": X / 255, "y": Y}, "uint8"),
        ({"x": X.transpose(0, 3, 1, 2), "y": Y}, "square uint8 images"),
        ({"x": X, "y": Y[:4]}, "each of the 5 images"),
        ({"x": X, "y": Y - 1}, "from 0 up"),
    ],
)
def test_a_wrong_data_set_is_refused_with_its_cause(saved, arrays, message):
    with pytest.raises(ValueError, match=message):
        saved(**arrays).get(Split("own", "test"))


def test_svhn_part_trains_on_the_first_8000_test_images_and_tests_on_the_rest(fresh_workspace):
    workspace, parts = fresh_workspace(), [Split("svhn-part", split) for split in ("train", "test")]
    assert [part.layout(workspace).images for part in parts] == [8000, 18_032]
    (workspace.data / "svhn").mkdir(parents=True)
    np.savez(workspace.data / "svhn" / "test.npz", x=np.zeros((8002, 1, 1, 3), np.uint8), y=np.arange(8002))
    assert [workspace.get(part)["y"].tolist() for part in parts] == [list(range(8000)), [8000, 8001]]


@pytest.fixture
def own_profile(tmp_path, monkeypatch):
    def load(text):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "profiles").mkdir()
        (tmp_path / "profiles" / "own.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
        return profiles.load("own")

    return load


def test_a_profile_changes_only_what_it_names(own_profile):
    found = own_profile('base = "cpu"\n[classifiers]\nruns = 7\nrecipe.shift = 2\n').studies["classifiers"]
    base = profiles.load("cpu").studies["classifiers"]
    assert found == base | {"runs": 7, "recipe": base["recipe"] | {"shift": 2}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[classifiers]\nruns = 7\n", "must start with"),
        ('base = "cpu"\n[classifiers]\nrnus = 7\n', "rnus is not a setting"),
        ('base = "cpu"\n[classifiers]\nruns = "7"\n', "runs should look like 5"),
        ("base = cpu", "not valid TOML"),
    ],
)
def test_a_wrong_profile_is_refused_with_its_cause(own_profile, text, message):
    with pytest.raises(ValueError, match=message):
        own_profile(text)
