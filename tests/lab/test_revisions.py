"""A tiny job of each kind is pinned to its key. If its result changes, its revision must too, or caches go stale.

After raising a revision or adding a job, run `python tests/lab/test_revisions.py`. It pins the keys that are new, and
never changes the values of an old one.
"""

import json
import pkgutil
import tempfile
from dataclasses import MISSING, fields, is_dataclass, replace
from importlib import import_module
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch

import uqbook.lab
from uqbook.lab.datasets import vae
from uqbook.lab.datasets.ambiguous import Ambiguous
from uqbook.lab.datasets.blends import Blends
from uqbook.lab.datasets.composing import Joined, NoisyLabels, Rows
from uqbook.lab.datasets.corruptions import Corrupted
from uqbook.lab.datasets.images import Images, Split
from uqbook.lab.datasets.texts import Passages
from uqbook.lab.datasets.votes import HumanVotes, SimulatedVotes
from uqbook.lab.engine import keys
from uqbook.lab.engine.jobs import Job, Workspace, closure
from uqbook.lab.models import loop
from uqbook.lab.models.attacks import Attacked
from uqbook.lab.models.density import NegativeLogDensity
from uqbook.lab.models.language import Characters
from uqbook.lab.models.networks import BODIES, Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import DropoutSamples, EnsembleSamples, LaplaceSamples, Logits, Samples
from uqbook.lab.models.training import Trained
from uqbook.lab.studies.active_learning import Budget, Campaign
from uqbook.lab.studies.language import Reading

PINS = Path(__file__).with_name("revisions.json")
TRAIN, TEST = Split("mnist", "train", 100, packed=True), Split("mnist", "test", 20, packed=True)
# Few steps of plain SGD, so that another processor's rounding has no time to grow.
SGD = Recipe(2, 50, 0.1, weight_decay=0.01)
MLP = Trained(Network("mlp", width=0.25), replace(SGD, epochs=6), TRAIN, seed=1)
BOTH = EnsembleSamples((MLP, replace(MLP, seed=2)))
DROPPING = replace(MLP, network=Network("mlp", width=0.25, dropout=0.3))
VAE = vae.TrainedVAE(TRAIN, 2, (1,), seed=1)
LETTERS = Characters(Passages("train", 0, 1), 16, 10, seed=1)


def trained(network=MLP.network, **changes):
    return Trained(network, replace(SGD, **changes), TRAIN, seed=1)


JOBS = {
    **{name: trained(Network(name, width=0.125), epochs=1, batch_size=100, learning_rate=0.01) for name in BODIES},
    "spectral cap": trained(Network("resnet18", 0.0625, 2, spectral_norm=1.0), epochs=1, batch_size=100),
    "adam": trained(optimiser="adam", learning_rate=0.01, schedule="triangle"),
    "muon": trained(Network("resnet18", 0.0625, 2), optimiser="muon", epochs=1, batch_size=100),
    "augmentation": trained(shift=2, flip="random", schedule="linear-cosine"),
    "best epoch": trained(flip="alternate", schedule="steps", milestones=(1,), held_out=0.3, keep_best=True),
    "snapshots": trained(held_out=0.3, keep_best=True, snapshots=(1,)),
    "subset": replace(TRAIN, seed=1000),
    "composed": Joined((Rows(TRAIN, 5, 15), NoisyLabels(TEST, 0.5, seed=1))),
    "blends": Blends(TEST, seed=1),
    "votes": SimulatedVotes(Logits(BOTH, Blends(TEST, seed=1)), seed=1),
    "corrupted": Corrupted(TEST, 2, 1),
    "vae": VAE,
    "mixtures": vae.Mixtures(VAE, TRAIN, 20, seed=1),
    "ambiguous": Ambiguous(Logits(BOTH, TRAIN), 2, 3, seed=1, filtered=False),
    "ensemble": Logits(BOTH, TEST),
    "shared masks": Logits(DropoutSamples(DROPPING, 3), TEST),
    "per-input masks": Logits(DropoutSamples(DROPPING, 3, "per-input"), TEST),
    "laplace": Logits(LaplaceSamples(MLP, 2000), TEST),
    "redrawn laplace": Logits(LaplaceSamples(trained(shift=2), 2000, augmented=True, redraw=10), TEST),
    "fgsm": Attacked(MLP, TEST, "fgsm", 30, 1),
    "pgd": Attacked(MLP, TEST, "pgd", 30, 2),
    "density": NegativeLogDensity(MLP, (TEST,)),
    "campaign": Campaign(TRAIN, TEST, Budget(1, 2, 2), replace(SGD, batch_size=8), 16, seed=1, members=2),
    "characters": LETTERS,
    "reading": Reading((LETTERS, replace(LETTERS, seed=2)), LETTERS, Passages("novel", 0, 2), 3, 3, 0.5, seed=1),
}


def summary(job, workspace):
    """A few numbers, and how far rounding may move them."""
    with (
        mock.patch.object(loop, "has_bfloat16", return_value=False),
        mock.patch.object(vae, "has_bfloat16", return_value=False),
    ):
        result = workspace.get(job)
    if isinstance(getattr(job, "samples", None), LaplaceSamples):
        # The draws hang on the signs of eigenvectors, which differ between machines. Their spread does not.
        return [result["logits"].std(1).mean().log().item()], 0.03
    values = torch.cat([result[name].double().flatten() for name in sorted(result) if name != "seconds"]).numpy()
    directions = np.random.default_rng(0).standard_normal((4, len(values)))
    size = np.linalg.norm(values)
    return [np.log(size).item(), *(directions @ values / size).tolist()], 0.01 if isinstance(job, Images) else 0.002


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return Workspace(*[tmp_path_factory.mktemp("revisions")] * 2)


@pytest.mark.parametrize("name", JOBS)
def test_a_result_changes_only_with_its_key(name, workspace):
    pins, key = json.loads(PINS.read_text()), workspace.key(JOBS[name])
    assert key in pins, f"The key is new. If that is meant, run: python {Path(__file__).name}"
    found, tolerance = summary(JOBS[name], workspace)
    assert found == pytest.approx(pins[key], abs=tolerance), "The result changed: raise the revision that covers it."


def test_a_changed_result_is_noticed(tmp_path, monkeypatch):
    workspace, job = Workspace(tmp_path, tmp_path), JOBS["augmentation"]
    monkeypatch.setattr(Recipe, "rate", lambda *arguments: 0.8)
    found, tolerance = summary(job, workspace)
    assert found != pytest.approx(json.loads(PINS.read_text())[workspace.key(job)], abs=tolerance)


def laboratory_classes():
    modules = [import_module(found.name) for found in pkgutil.walk_packages(uqbook.lab.__path__, "uqbook.lab.")]
    return {
        kind for module in modules for kind in vars(module).values() if isinstance(kind, type) and is_dataclass(kind)
    }


def test_every_kind_of_job_is_pinned():
    kinds = {kind for kind in laboratory_classes() if issubclass(kind, Job)} - {Job, Images, Samples}
    kinds.remove(HumanVotes)  # It only reads a file.
    assert kinds == {type(job) for job in closure(JOBS.values())}


def test_every_optional_field_is_left_out_of_keys_so_that_adding_it_kept_them():
    for kind in laboratory_classes():
        if issubclass(kind, Job | Network | Recipe | Budget):
            optional = {field.name for field in fields(kind) if field.default is not MISSING}
            assert optional == set(keys.LEFT_OUT.get(kind.__name__, {})), kind


if __name__ == "__main__":
    old = json.loads(PINS.read_text()) if PINS.exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        here = Workspace(Path(folder), Path(folder))
        new = {here.key(job): old.get(here.key(job)) or summary(job, here)[0] for job in JOBS.values()}
    lines = [f' "{key}": {json.dumps([round(value, 5) for value in values])}' for key, values in new.items()]
    PINS.write_text("{\n" + ",\n".join(lines) + "\n}\n")
