"""Held-out selection, snapshots and checkpoints."""

from dataclasses import replace

import pytest
import torch

from uqbook.lab.datasets.images import Split
from uqbook.lab.datasets.vae import TrainedVAE
from uqbook.lab.engine import checkpoints
from uqbook.lab.engine.cache import Cache
from uqbook.lab.engine.checkpoints import under
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.training import Trained

DIGITS = Split("mnist", "train", 100, packed=True)
JOB = Trained(Network("mlp", width=0.1), Recipe(4, 20, 0.01, "adam", snapshots=(1, 2, 3)), DIGITS, seed=1)


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one.keys() - {"seconds"})


@pytest.fixture
def writes(monkeypatch):
    """The key and the names of the tensors of each write to a cache."""
    seen, write = [], Cache.write
    monkeypatch.setattr(Cache, "write", lambda *args: (write(*args), seen.append((args[1], list(args[2])))))
    return seen


def stop_after(monkeypatch, ending):
    write = Cache.write

    def write_and_stop(self, key, *rest):
        write(self, key, *rest)
        if key.endswith(ending):
            monkeypatch.setattr(Cache, "write", write)
            raise KeyboardInterrupt

    monkeypatch.setattr(Cache, "write", write_and_stop)
    return pytest.raises(KeyboardInterrupt)


def test_keep_best_keeps_the_first_most_accurate_epoch_and_the_last_as_a_snapshot(fresh_workspace, monkeypatch):
    job, workspace = replace(JOB, recipe=replace(JOB.recipe, held_out=0.2, keep_best=True)), fresh_workspace()
    monkeypatch.setattr(Trained, "_accuracy", lambda *arguments: [0.25, 0.75, 0.75, 0.5][arguments[-1]])
    best, *epochs = (job.model(workspace, epoch).state_dict() for epoch in (None, 1, 2, 3, 4))
    assert [same(best, weights) for weights in epochs] == [False, True, False, False]
    unselected = replace(job, recipe=replace(job.recipe, keep_best=False))
    assert same(epochs[-1], unselected.model(workspace).state_dict())


def test_the_best_epoch_is_judged_on_images_that_were_not_trained_on(fresh_workspace):
    job, workspace = replace(JOB, recipe=replace(JOB.recipe, held_out=0.2, keep_best=True)), fresh_workspace()
    (seen, _), (x, y) = job.divided(workspace)
    assert (len(seen), len(x), len(torch.cat([seen, x]).unique(dim=0))) == (80, 20, 100)
    accuracies = [(job.model(workspace, epoch)(x).argmax(-1) == y).float().mean().item() for epoch in (1, 2, 3, 4)]
    assert workspace.get(job)["best"].item() == pytest.approx(max(accuracies)) and len(set(accuracies)) > 1


def test_a_snapshot_that_was_not_kept_is_named(fresh_workspace):
    with pytest.raises(ValueError, match="no snapshot of epoch 2"):
        replace(JOB, recipe=replace(JOB.recipe, snapshots=(1,))).model(fresh_workspace(), 2)


def test_no_checkpoint_repeats_a_snapshot_and_quick_epochs_are_not_all_saved(fresh_workspace, writes):
    workspace = fresh_workspace()
    workspace.get(JOB)
    key = workspace.key(JOB)
    assert [name.removeprefix(key) for name, _ in writes] == [
        "-progress-1",
        "-progress",
        "-progress-2",
        "-progress-3",
        "",
    ]
    assert not any(name.startswith("kept/1/") for name in writes[1][1])
    assert [path.stem for path in workspace.cache.folder.glob("*.safetensors")] == [key]


def test_a_snapshot_that_is_lost_before_the_end_is_trained_again(fresh_workspace, monkeypatch):
    workspace = fresh_workspace()
    with stop_after(monkeypatch, "-progress"):
        workspace.get(JOB)
    workspace.cache.path(f"{workspace.progress_key(JOB)}-1").unlink()
    assert same(workspace.get(JOB), fresh_workspace("whole").get(JOB))


def test_a_released_checkpoint_with_its_snapshots_inside_resumes(fresh_workspace, monkeypatch, writes):
    workspace = fresh_workspace()
    cache, key = workspace.cache, workspace.progress_key(JOB)
    with stop_after(monkeypatch, "-progress"):
        workspace.get(JOB)
    cache.write(key, cache.read(key) | checkpoints.named("kept/1", cache.read(f"{key}-1")))
    cache.path(f"{key}-1").unlink()
    writes.clear()
    resumed = workspace.get(JOB)
    assert f"{key}-1" not in dict(writes)
    assert same(resumed, fresh_workspace("whole").get(JOB))


@pytest.mark.parametrize("released", [False, True])
def test_an_interrupted_vae_resumes_to_the_same_weights(fresh_workspace, monkeypatch, writes, released):
    job, workspace = TrainedVAE(DIGITS, epochs=3, milestones=(2,), seed=0), fresh_workspace()
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    with stop_after(monkeypatch, "-progress"):
        workspace.get(job)
    if released:  # It had no prefixes, and numbered the weights.
        saved = workspace.cache.read(workspace.progress_key(job))
        flat = under("kept", saved) | under("model", saved)
        for number, (name, _) in enumerate(job._build(workspace).named_parameters()):
            flat |= checkpoints.named(str(number), under(f"state of {name}", saved))
        workspace.cache.write(workspace.progress_key(job), flat)
    writes.clear()
    resumed = workspace.get(job)
    assert len(writes) == 2  # the second epoch's checkpoint, and the result
    assert same(resumed, fresh_workspace("whole").get(job))
