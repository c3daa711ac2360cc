"""The networks of "Is the split real?": ensembles under two interventions, and classifiers beside people's votes."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from uqbook.lab.datasets.blends import Blends
from uqbook.lab.datasets.composing import NoisyLabels
from uqbook.lab.datasets.votes import HumanVotes, SimulatedVotes
from uqbook.lab.engine.jobs import Job
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import EnsembleSamples, Logits
from uqbook.lab.models.training import Trained
from uqbook.lab.studies.classifiers import Classifiers, Setting
from uqbook.lab.studies.profiles import made

FIRST_MEMBER = 300  # no seed is shared with a network of another study


class Treatment(NamedTuple):
    """The fields are columns of the recorded tables."""

    images: int
    random_labels: float
    same: str  # "steps" or "epochs": what stays as it is at the base size
    run: int


def interventions(lab: Lab) -> dict[Treatment, Logits]:
    sizes = lab.settings("interventions")
    cases = [(images, 0.0, same) for same in ["steps", "epochs"] for images in sizes["images"]]
    cases += [(sizes["base_images"], share, "steps") for share in sizes["random_labels"]]
    treatments = [Treatment(*case, part.run) for part in lab.parts("interventions") for case in cases]
    return {treatment: _treated(lab, sizes, treatment) for treatment in treatments}


def _treated(lab: Lab, sizes: dict[str, Any], treatment: Treatment) -> Logits:
    images, share, same, run = treatment
    network, recipe = made(Network, sizes["network"]), made(Recipe, sizes["recipe"])
    if same == "steps":
        recipe = replace(recipe, epochs=max(1, round(recipe.epochs * sizes["base_images"] / images)))
    blends = Blends(lab.training_split("mnist", run, images), lab.seed_of(run, 1))
    training = NoisyLabels(blends, share, lab.seed_of(run, 2))
    seeds = (lab.seed_of(run, FIRST_MEMBER + n) for n in range(sizes["members"]))
    test = Blends(lab.split("mnist", "test", sizes["test_images"]), lab.seed_of(run, 3))
    return Logits(EnsembleSamples(tuple(Trained(network, recipe, training, seed) for seed in seeds)), test)


def beside_votes(lab: Lab) -> dict[Setting, tuple[Job, dict[str, Logits]]]:
    """For each posterior of the main study: its logits with the votes on the test images, and those on each OOD set."""
    study = Classifiers(lab)
    people = study.sizes["people"]

    def asked(setting: Setting) -> tuple[Job, dict[str, Logits]]:
        samples, test = study.samples(setting), lab.split(setting.dataset, "test")
        if isinstance(samples, EnsembleSamples):
            samples = EnsembleSamples(samples.members[: people["members"]])
        ood = {name: Logits(samples, images) for name, images in study.ood(setting).items()}
        if people["official"]:
            return HumanVotes(Logits(samples, test)), ood
        blends = Blends(test, lab.seed_of(setting.run))
        return SimulatedVotes(Logits(samples, blends), lab.seed_of(setting.run, 1)), ood

    cases = product(lab.parts("people"), ["ensemble", "laplace", "dropout"], study.networks)
    settings = [Setting(posterior, network, part.dataset, part.run) for part, posterior, network in cases]
    return {setting: asked(setting) for setting in settings}
