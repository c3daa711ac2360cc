"""Dirty-MNIST and the classifiers that learn from it, as the profile sizes them."""

from typing import Any, NamedTuple

from uqbook.lab.datasets.ambiguous import Ambiguous
from uqbook.lab.datasets.composing import Joined, NoisyLabels, Rows
from uqbook.lab.datasets.images import Images
from uqbook.lab.datasets.vae import Mixtures, TrainedVAE
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.sampling import EnsembleSamples, Logits
from uqbook.lab.models.training import Trained
from uqbook.lab.studies.profiles import made

# Who picks the ambiguous digits, and whether they drop those on which they disagree. The first is the paper's way.
JUDGES = {
    "lenet": ("lenet", True),
    "lenet, no filter": ("lenet", False),
    "mlp": ("mlp", True),
    "mlp, no filter": ("mlp", False),
}
NO_JUDGES = "none"  # half-and-half mixtures of two digits, as they come
FIRST_CLASSIFIER = 100  # members are numbered from here, so that none shares a seed with a judge


class Training(NamedTuple):
    """A training set. The fields are columns of the recorded tables."""

    noise: str  # "none", "ambiguity" or "labels"
    training_share: float
    training_judges: str = ""


CLEAN = Training("none", 0.0)
DIRTY = Training("ambiguity", 0.5, "lenet")


class DirtyMNIST:
    """The digits of one run. Each run has a generator and training images of its own."""

    def __init__(self, lab: Lab, run: int = 0) -> None:
        self.lab, self.run = lab, run
        self.sizes: dict[str, Any] = lab.settings("dirty-mnist")
        self.generator: dict[str, Any] = self.sizes["generator"]
        start, stop = self.generator["rows"]
        self.digits = Rows(self._clean("train", stop), start, stop) if start else self._clean("train", stop)
        self.vae = TrainedVAE(self.digits, self.generator["epochs"], self.generator["milestones"], lab.seed_of(run))

    def judged(self, split: str, architecture: str = "lenet") -> Logits:
        """The judges' logits for all candidates. Those for testing have only test digits as parents."""
        recipe = made(Recipe, self.generator["recipe"])
        judges = tuple(
            Trained(Network(architecture), recipe, self.digits, self.lab.seed_of(self.run, judge))
            for judge in range(self.generator["judges"])
        )
        parents = self.digits if split == "train" else self._clean("test")
        candidates = Mixtures(self.vae, parents, self.generator["candidates"][split], self._seed(split))
        return Logits(EnsembleSamples(judges), candidates)

    def regenerated(self, split: str, judges: str = "lenet") -> Ambiguous:
        architecture, filtered = JUDGES[judges]
        count = self.generator["images"] if split == "train" else self.sizes["test_images"]
        labels = self.generator["labels"] if split == "train" else 1
        return Ambiguous(self.judged(split, architecture), count, labels, self._seed(split), filtered)

    def ambiguous(self, split: str, rows: int, judges: str = "lenet") -> Images:
        if judges == NO_JUDGES:
            return Mixtures(self.vae, self._clean(split), rows, self._seed(split), halves=True)
        if judges == "lenet" and self.sizes["official"]:
            return self._split("ambiguous-mnist", split, rows)
        return Rows(self.regenerated(split, judges), 0, rows)

    def training(self, kind: Training, rows: int) -> Images:
        """`rows` examples: ambiguous digits take the place of clean ones, so every training set is equally large."""
        if not 0 <= kind.training_share < 1:
            raise ValueError(f"A share of the training set must be at least 0 and below 1, not {kind.training_share}.")
        if kind.noise == "ambiguity":
            dirty = round(kind.training_share * rows)
            return Joined((self._clean("train", rows - dirty), self.ambiguous("train", dirty, kind.training_judges)))
        clean = self._clean("train", rows)
        return NoisyLabels(clean, kind.training_share, self.lab.seed_of(self.run)) if kind.noise == "labels" else clean

    def tests(self) -> dict[str, Images]:
        count = self.sizes["test_images"]
        return {
            "mnist": self._clean("test", count),
            "ambiguous-mnist": self.ambiguous("test", count),
            "fashion-mnist": self.lab.split("fashion-mnist", "test", count),
        }

    def classifier(self, architecture: str, run: int) -> Trained:
        """One of Figure 1's networks, on the digits of `run`."""
        model = self.sizes["models"][architecture]
        network = made(Network, {"architecture": architecture, **model["network"]})
        images = DirtyMNIST(self.lab, run).training(DIRTY, self.sizes["training_rows"])
        return Trained(network, made(Recipe, model["recipe"]), images, self.lab.seed_of(run, FIRST_CLASSIFIER))

    def _clean(self, split: str, count: int = 0) -> Images:
        return self._split("mnist", split, count)

    def _split(self, name: str, split: str, count: int) -> Images:
        return (
            self.lab.training_split(name, self.run, count) if split == "train" else self.lab.split(name, split, count)
        )

    def _seed(self, split: str) -> int:
        return self.lab.seed_of(self.run, 1 + (split == "test"))
