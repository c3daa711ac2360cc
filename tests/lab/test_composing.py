import pytest
import torch

from uqbook.lab.datasets.composing import Joined, NoisyLabels, Part
from uqbook.lab.datasets.images import Split
from uqbook.lab.engine.jobs import Bench

DIGITS = Split("mnist", "train", packed=True)


def test_parts_join_into_the_whole(tmp_path):
    bench, joined = Bench(tmp_path, tmp_path), Joined((Part(DIGITS, 0, 1000), Part(DIGITS, 1000, 3500)))
    assert joined.layout(bench) == DIGITS.layout(bench)
    assert all(torch.equal(bench.get(joined)[name], bench.get(DIGITS)[name]) for name in "xy")


def test_a_part_beyond_the_end_is_refused(tmp_path):
    with pytest.raises(ValueError, match="4000 rows of mnist/train: 3500 exist"):
        Bench(tmp_path, tmp_path).get(Part(DIGITS, 0, 4000))


def test_random_labels_are_wrong_nine_times_in_ten_and_spare_the_original(tmp_path):
    bench = Bench(tmp_path, tmp_path)
    before = bench.get(DIGITS)["y"].clone()
    noisy = bench.get(NoisyLabels(DIGITS, 0.5, 0))["y"]
    assert (noisy != before).float().mean().item() == pytest.approx(0.45, abs=0.015)
    assert torch.equal(bench.get(DIGITS)["y"], before)
    assert torch.equal(bench.get(NoisyLabels(DIGITS, 0.5, 0))["y"], noisy)
