"""The trained classifiers of Schweighofer et al.'s experiments, as the profile sizes them."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from uqbook.lab.datasets.composing import Joined
from uqbook.lab.datasets.corruptions import CORRUPTIONS, Corrupted
from uqbook.lab.datasets.images import Images, Split
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import DropoutSamples, EnsembleSamples, LaplaceSamples, Samples
from uqbook.lab.models.training import Trained
from uqbook.lab.studies.profiles import made

LAPLACE_BATCH = 256


class Setting(NamedTuple):
    """One set of posterior samples. The fields are columns of the recorded tables."""

    posterior: str
    architecture: str
    dataset: str
    run: int


class Classifiers:
    """The main study or, with `architectures`, the smaller one of appendix B.4 that compares ensembles."""

    def __init__(self, lab: Lab, architectures: bool = False) -> None:
        self.lab = lab
        self.sizes: dict[str, Any] = lab.settings("classifiers")
        if architectures:
            side = self.sizes["architectures"]
            self.sizes = self.sizes | side | {"test_images": side["images"], "ood_images": side["images"]}
            self.sizes |= {"datasets": lab.settings("classifiers")["datasets"], "epochs_on": {}}
            networks = [made(Network, {"architecture": name, **rest}) for name, rest in side["networks"].items()]
        else:
            networks = [made(Network, self.sizes["network"])]
        self.networks = {network.architecture: network for network in networks}
        self.recipe = made(Recipe, self.sizes["recipe"])
        posteriors = ["ensemble"] if architectures else ["ensemble", "laplace", "dropout"]
        parts = lab.parts("architectures" if architectures else "classifiers")
        self.settings = [
            Setting(posterior, architecture, dataset, run)
            for (_, dataset, run), architecture, posterior in product(parts, self.networks, posteriors)
        ]
        # Error bars come from independent runs; a single run gets a bootstrap over its inputs.
        self.resamples: int = self.sizes["resamples"] if self.sizes["runs"] == 1 else 0

    def samples(self, setting: Setting) -> Samples:
        """Laplace starts from the ensemble's first member; dropout has a network of its own."""
        network, count = self.networks[setting.architecture], self.sizes["samples"]
        recipe, images = self.recipe_on(setting.dataset), self.training(setting)
        members = tuple(Trained(network, recipe, images, self.lab.seed_of(setting.run, n)) for n in range(count))
        if setting.posterior == "ensemble":
            return EnsembleSamples(members)
        if setting.posterior == "laplace":
            return as_the_authors_do(LaplaceSamples(members[0], count))
        dropout = self.sizes["dropout"]
        recipe = replace(recipe, epochs=round(dropout["epochs"] * recipe.epochs / self.recipe.epochs), snapshots=())
        trained = replace(members[0], network=replace(network, dropout=dropout["rate"]), recipe=recipe)
        return as_the_authors_do(DropoutSamples(trained, count))

    def recipe_on(self, dataset: str) -> Recipe:
        """Only the first training set's networks are scored as they learn, so only they keep snapshots."""
        snapshots = self.recipe.snapshots if dataset == self.sizes["datasets"][0] else ()
        epochs = self.sizes["epochs_on"].get(dataset, self.recipe.epochs)
        return replace(self.recipe, epochs=epochs, snapshots=snapshots)

    def training(self, setting: Setting, count: int | None = None) -> Split:
        """The run's training images, or `count` of them."""
        fewest = min(filter(None, [count, self.sizes["training_images"]]), default=None)
        return self.lab.training_split(setting.dataset, setting.run, fewest)

    def test(self, setting: Setting, count: int | None = None) -> Split:
        return self.lab.split(setting.dataset, "test", count or self.sizes["test_images"])

    def ood(self, setting: Setting, count: int | None = None) -> dict[str, Split]:
        names = [name for name in self.sizes["ood"] if name not in (setting.dataset, self.test(setting).source[0])]
        return {name: self.lab.split(name, "test", count or self.sizes["ood_images"]) for name in names}


def as_the_authors_do(samples: LaplaceSamples | DropoutSamples) -> Samples:
    """Fresh noise for each input or batch, so that the luck of a few fixed draws does not decide a run."""
    if isinstance(samples, DropoutSamples):
        return replace(samples, masks="per-input")
    return replace(samples, augmented=True, redraw=LAPLACE_BATCH)


def shifted(lab: Lab, severity: int) -> Images:
    """Equally many images of each of `CORRUPTIONS`, in that order."""
    shift = lab.settings("classifiers")["shift"]
    if shift["official"]:
        name = f"{shift['dataset']}-c"
        return Joined(tuple(lab.split(name, f"{kind}-{severity}", shift["images"]) for kind in CORRUPTIONS))
    return Corrupted(lab.split(shift["dataset"], "test"), severity, shift["images"])
