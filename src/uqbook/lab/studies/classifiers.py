"""The trained classifiers of Schweighofer et al.'s experiments, as the profile sizes them."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from uqbook.lab.datasets.images import Split
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import DropoutSamples, EnsembleSamples, LaplaceSamples, Samples
from uqbook.lab.models.training import Trained
from uqbook.lab.studies.profiles import made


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
            networks = [made(Network, {"architecture": name, **rest}) for name, rest in side["networks"].items()]
        else:
            networks = [made(Network, self.sizes["network"])]
        self.networks = {network.architecture: network for network in networks}
        self.recipe = made(Recipe, self.sizes["recipe"])
        posteriors = ["ensemble"] if architectures else ["ensemble", "laplace", "dropout"]
        self.settings = [
            Setting(posterior, architecture, dataset, run)
            for dataset, run, architecture, posterior in product(
                self.sizes["datasets"], range(self.sizes["runs"]), self.networks, posteriors
            )
        ]
        # Error bars come from independent runs; a single run gets a bootstrap over its inputs.
        self.resamples: int = self.sizes["resamples"] if self.sizes["runs"] == 1 else 0

    def samples(self, setting: Setting) -> Samples:
        """Laplace starts from the ensemble's first member; dropout has a network of its own."""
        network, count = self.networks[setting.architecture], self.sizes["samples"]
        members = tuple(
            Trained(network, self.recipe, self.training(setting), self.lab.seed_of(setting.run, member))
            for member in range(count)
        )
        if setting.posterior == "ensemble":
            return EnsembleSamples(members)
        if setting.posterior == "laplace":
            return LaplaceSamples(members[0], count)
        dropout = self.sizes["dropout"]
        recipe = replace(self.recipe, epochs=dropout["epochs"], snapshots=())
        return DropoutSamples(
            replace(members[0], network=replace(network, dropout=dropout["rate"]), recipe=recipe), count
        )

    def training(self, setting: Setting, count: int | None = None) -> Split:
        """The training images, or `count` of them."""
        fewest = min(filter(None, [count, self.sizes["training_images"]]), default=None)
        return self.lab.split(setting.dataset, "train", fewest)

    def test(self, setting: Setting, count: int | None = None) -> Split:
        return self.lab.split(setting.dataset, "test", count or self.sizes["test_images"])

    def ood(self, setting: Setting, count: int | None = None) -> dict[str, Split]:
        names = [name for name in self.sizes["ood"] if name != setting.dataset]
        return {name: self.lab.split(name, "test", count or self.sizes["ood_images"]) for name in names}
