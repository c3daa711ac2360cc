import hashlib
from pathlib import Path

import numpy as np
import pytest
import torch

from uqbook.lab.datasets import downloads, official
from uqbook.lab.datasets.blends import Blends
from uqbook.lab.datasets.images import Split
from uqbook.lab.datasets.votes import CIFAR10H, HumanVotes
from uqbook.lab.engine.jobs import Workspace
from uqbook.lab.models.sampling import Logits

LABELS = np.arange(30) % 10
COUNTS = 40 * np.eye(10, dtype=int)[LABELS] + 1
VOTES = HumanVotes(Logits(None, Split("cifar10", "test")))


@pytest.fixture
def workspace(tmp_path):
    downloads.store(tmp_path / "cifar10/test.npz", np.zeros((30, 4, 4, 3), np.uint8), LABELS)
    (tmp_path / CIFAR10H).parent.mkdir()
    return Workspace(tmp_path, tmp_path / "cache")


def test_blends_draw_their_labels_from_their_truth_and_weigh_their_pixels_by_it(tmp_path):
    labels = np.arange(20_000) % 2
    downloads.store(tmp_path / "two/test.npz", 200 * labels.astype(np.uint8).reshape(-1, 1, 1), labels)
    blends = Workspace(tmp_path, tmp_path).get(Blends(Split("two", "test"), seed=1))
    chance = blends["truth"][:, 1]
    assert torch.allclose(blends["x"].flatten() / 200, chance, atol=0.003)
    assert (chance % 1 > 0).float().mean() == pytest.approx(0.25, abs=0.01)  # half get a partner, half of those differ
    for low in (0, 0.25, 0.5, 0.75):
        inside = (low < chance) & (chance < low + 0.25)
        assert blends["y"][inside].float().mean() == pytest.approx(low + 0.125, abs=0.04)


def test_missing_votes_are_fetched_from_their_official_address_to_where_they_are_read(workspace, monkeypatch):
    def retrieve(url, checksum, name, folder, downloader):
        assert (url, checksum) == (official.CIFAR10H.url, f"md5:{official.CIFAR10H.md5}")
        np.save(Path(folder, name), COUNTS)

    monkeypatch.setattr(downloads.pooch, "retrieve", retrieve)
    assert VOTES.counts(workspace).tolist() == COUNTS.tolist()
    assert VOTES.contents(workspace) == hashlib.sha256((workspace.data / CIFAR10H).read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        (np.roll(COUNTS, 1, axis=0), "official order"),
        (COUNTS[:20], r"in shape \(30, 10\)"),
        (COUNTS / 50, "must count"),
        (COUNTS // 41, "two or more votes"),
    ],
)
def test_votes_that_do_not_fit_the_images_stop_a_run_before_it_trains(workspace, counts, message):
    np.save(workspace.data / CIFAR10H, counts)
    with pytest.raises(ValueError, match=message):
        VOTES.prepare(workspace)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_a_file_that_is_no_array_is_named(workspace, content):
    (workspace.data / CIFAR10H).write_bytes(content)
    with pytest.raises(ValueError, match="is not a NumPy array"):
        VOTES.prepare(workspace)
