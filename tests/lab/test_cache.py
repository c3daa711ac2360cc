"""What the cache promises: a killed job resumes, damage is noticed, and no key outlives its result."""

import pickle
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
import torch

from uqbook.lab.datasets.composing import Rows
from uqbook.lab.datasets.images import Split
from uqbook.lab.models import training
from uqbook.lab.models.density import NegativeLogDensity
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import DropoutSamples, LaplaceSamples, Logits
from uqbook.lab.models.training import Trained

DIGITS = Split("mnist", "train", 200, packed=True)
JOB = Trained(Network("lenet"), Recipe(2, 50, 0.005, "adam"), DIGITS, seed=1)


def same_weights(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one.keys() - {"seconds"})


@pytest.fixture
def epochs(monkeypatch):
    """The numbers of the epochs that this process trains."""
    seen, real = [], training.train_epoch
    monkeypatch.setattr(training, "train_epoch", lambda *arguments: (seen.append(arguments[-1]), real(*arguments)))
    return seen


def test_a_killed_process_resumes_from_its_checkpoint_to_the_same_weights(fresh_workspace, epochs):
    job, workspace = replace(JOB, recipe=replace(JOB.recipe, epochs=60, shift=1)), fresh_workspace()
    program = f"import pickle; workspace, job = pickle.loads({pickle.dumps((workspace, job))!r}); workspace.get(job)"
    progress = workspace.progress_key(job)
    with subprocess.Popen([sys.executable, "-c", program]) as child:
        while child.poll() is None and not workspace.cache.peek(progress, "kept/epoch") >= 1:
            time.sleep(0.005)
        child.kill()
    done = int(workspace.cache.read(progress)["kept/epoch"])

    resumed = workspace.get(job)
    assert epochs == list(range(done, 60))
    assert not workspace.cache.path(progress).exists()
    # The child ran on its own threads, so sums may round differently there.
    whole = fresh_workspace("undisturbed").get(job)
    for name in resumed.keys() - {"seconds"}:
        torch.testing.assert_close(resumed[name], whole[name], atol=0 if torch.get_num_threads() == 1 else 0.1, rtol=0)


@pytest.mark.parametrize("optimiser", ["sgd", "adam", "muon"])
def test_every_optimiser_resumes_with_its_state(fresh_workspace, monkeypatch, optimiser):
    network = Network("resnet18", width=0.0625, stem_stride=2, dropout=0.1, spectral_norm=3.0)
    job = Trained(network, Recipe(2, 50, 0.01, optimiser, flip="random", snapshots=(1,)), DIGITS, seed=1)
    whole, real = fresh_workspace("undisturbed").get(job), training.train_epoch

    def interrupted(*arguments):
        if arguments[-1] == 1:
            raise KeyboardInterrupt
        real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "train_epoch", interrupted)
        fresh_workspace().get(job)
    assert same_weights(fresh_workspace().get(job), whole)


DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[:-100],
    "one bit flipped": lambda content: content[:-999] + bytes([content[-999] ^ 1]) + content[-998:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_recomputed_with_a_message(fresh_workspace, caplog, epochs, damage):
    workspace = fresh_workspace()
    first, path = workspace.get(JOB), workspace.cache.path(workspace.key(JOB))
    assert same_weights(workspace.get(JOB), first) and epochs == [0, 1] and not caplog.text

    path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert same_weights(workspace.get(JOB), first) and epochs == [0, 1, 0, 1]
    assert f"{path} is damaged" in caplog.text


def test_the_key_follows_the_recipe_the_seed_and_the_images_but_not_the_folder(fresh_workspace):
    workspace, own = fresh_workspace(), replace(JOB, images=Split("own", "train"))
    (workspace.data / "own").mkdir(parents=True)
    jobs = [JOB, replace(JOB, seed=2), replace(JOB, recipe=replace(JOB.recipe, learning_rate=0.004))]
    keys = [workspace.key(job) for job in jobs]
    for count in (2, 3):
        np.savez(workspace.data / "own/train.npz", x=np.zeros((count, 28, 28), np.uint8), y=np.arange(count))
        keys.append(workspace.key(own))
    assert len(set(keys)) == 5
    assert fresh_workspace("elsewhere").key(JOB) == keys[0]


def test_jobs_whose_results_have_not_changed_have_the_keys_of_the_release(fresh_workspace):
    assert fresh_workspace().key(JOB) == "trained-edfd76e3f91ce5a048c66ba5"
    assert (
        fresh_workspace().key(Logits(DropoutSamples(JOB, 3), Rows(DIGITS, 0, 10))) == "logits-8f0ddfd9cdb3664e9421e82a"
    )
    assert fresh_workspace().key(LaplaceSamples(JOB, 3)) == "laplacesamples-3a50d337b1b7712c6b8af11e"
    assert fresh_workspace().key(NegativeLogDensity(JOB, (DIGITS,))) == "surprise-eb7e92de0a17c46c97d42fbf"


def test_a_changed_default_and_a_changed_architecture_change_the_key(fresh_workspace, monkeypatch):
    workspace = fresh_workspace()
    before = workspace.key(JOB)
    monkeypatch.setattr(Network.__dataclass_fields__["width"], "default", 0.5)
    assert workspace.key(replace(JOB, network=Network("lenet", width=0.5))) != before == workspace.key(JOB)
    monkeypatch.setattr(Network, "revision", 2)
    assert workspace.key(JOB) != before


@pytest.mark.parametrize("half", [False, True])
def test_an_entry_keeps_the_precision_that_computed_it(fresh_workspace, monkeypatch, half):
    workspace, logits = fresh_workspace(), Logits(LaplaceSamples(JOB, 2), DIGITS)
    monkeypatch.setattr("uqbook.lab.engine.jobs.has_bfloat16", lambda device: half)
    workspace.get(logits)
    found = [workspace.cache.origin(workspace.key(job)) for job in (JOB, logits)]
    assert [origin["precision"] for origin in found] == ["bfloat16" if half else "float32", "float32"]
    assert found[0].keys() == {"device", "precision", "commit", "torch"}
