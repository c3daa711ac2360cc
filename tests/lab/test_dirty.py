import pytest

from uqbook.lab.datasets.composing import Rows
from uqbook.lab.datasets.images import Split
from uqbook.lab.engine.jobs import closure
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.training import Trained
from uqbook.lab.studies.dirty_mnist import DIRTY, JUDGES, DirtyMNIST, Training
from uqbook.lab.studies.which_paper import Sweep

PROFILES = ["quick", "cpu", "paper"]


def splits(job):
    return {(need.name, need.split) for need in closure([job]) if isinstance(need, Split)}


@pytest.mark.parametrize("profile", PROFILES)
def test_no_test_image_reaches_any_network(profile, tmp_path):
    sweep = Sweep(Lab(profile, data=tmp_path))
    for training in sweep.trainings:
        assert {split for _, split in splits(sweep.member(training, 0))} == {"train"}
    assert sweep.data.judged("test").images.parents.split == "test"


@pytest.mark.parametrize("profile", PROFILES)
def test_every_training_set_is_equally_large_and_asks_for_no_more_than_is_generated(profile, tmp_path):
    lab = Lab(profile, data=tmp_path)
    sweep = Sweep(lab)
    for training in sweep.trainings:
        images = sweep.member(training, 0).images
        if ("ambiguous-mnist", "train") not in splits(images):  # Those would have to be downloaded.
            assert images.layout(lab.workspace).images == sweep.sizes["training_rows"]
            parts = [job for job in closure([images]) if isinstance(job, Rows)]
            assert all(part.stop <= part.whole.layout(lab.workspace).images for part in parts)


def test_the_recorded_judges_share_neither_images_nor_seeds_with_the_classifiers(tmp_path):
    sweep = Sweep(Lab("cpu", data=tmp_path))
    assert sweep.data.digits.start >= max(sweep.sizes["training_rows"], sweep.data.sizes["training_rows"])
    judges = {
        job.seed
        for name in JUDGES
        for job in closure([sweep.data.regenerated("train", name)])
        if isinstance(job, Trained)
    }
    assert not judges & {member.seed for run in sweep.runs for member in sweep.ensemble(DIRTY, run, 25).members}


def test_the_paper_profile_uses_the_authors_files(tmp_path):
    dirty = DirtyMNIST(Lab("paper", data=tmp_path))
    assert splits(dirty.classifier("lenet", 0)) == {("mnist", "train"), ("ambiguous-mnist", "train")}
    assert splits(dirty.tests()["ambiguous-mnist"]) == {("ambiguous-mnist", "test")}


@pytest.mark.parametrize("share", [-0.1, 1.0, 50])
def test_an_impossible_share_is_refused(share, tmp_path):
    with pytest.raises(ValueError, match="at least 0 and below 1"):
        DirtyMNIST(Lab(data=tmp_path)).training(Training("labels", share), 100)
