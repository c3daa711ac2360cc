"""Ambiguous-MNIST (Kirsch et al., appendix A): the mixtures that an ensemble of judges finds ambiguous."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from uqbook import decompose
from uqbook.lab.datasets.images import Images
from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Workspace
from uqbook.lab.models.sampling import Logits

# As in the authors' code, in nats.
MOST_INFORMATION = 0.05
ENTROPY_EDGES = np.linspace(0.05, 1.6, 51)
QUOTA_POWER = 0.2


@dataclass(frozen=True)
class Ambiguous(Images):
    """`count` different images, each in `labels` consecutive rows, with labels drawn from the judges' average.

    `judged` holds the judges' logits for the candidates. The result's `chosen` says which candidates were taken.
    """

    judged: Logits
    count: int
    labels: int
    seed: int
    filtered: bool = True

    def compute(self, workspace: Workspace) -> Tensors:
        logits, rng = workspace.get(self.judged)["logits"], np.random.default_rng(self.seed)
        measures = decompose(logits=logits.numpy())
        most = MOST_INFORMATION if self.filtered else math.inf
        chosen = torch.from_numpy(stratified(measures["AU(B)"], measures["EU(C2)"] <= most, self.count, rng))
        average = logits[chosen].double().softmax(-1).mean(1)
        y = torch.multinomial(average, self.labels, True, generator=torch.Generator().manual_seed(self.seed))
        x = workspace.get(self.judged.images)["x"][chosen]
        return {"x": x.repeat_interleave(self.labels, 0), "y": y.flatten(), "chosen": chosen}

    def layout(self, workspace: Workspace) -> Layout:
        return self.judged.images.layout(workspace)._replace(images=self.count * self.labels)

    def describe(self) -> str:
        judges = self.judged.samples.single.network.architecture
        return f"{self.count} ambiguous digits ({judges} judges{', no filter' * (not self.filtered)})"


def stratified(entropy: np.ndarray, allowed: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` different indices in random order, with far more high entropies than a uniform draw would have.

    A bin of entropy that holds n allowed candidates is drawn from in proportion to n ** 0.2, less as it empties. The
    authors draw with replacement, which repeats the rare images.
    """
    (pool,) = np.nonzero(allowed & (entropy >= ENTROPY_EDGES[0]) & (entropy < ENTROPY_EDGES[-1]))
    if len(pool) < count:
        raise ValueError(
            f"Only {len(pool)} of {len(entropy)} mixtures are ambiguous enough, and {count} are needed: "
            "raise the profile's number of candidates."
        )
    bins = np.digitize(entropy[pool], ENTROPY_EDGES)
    weights = np.bincount(bins)[bins] ** (QUOTA_POWER - 1)
    return rng.permutation(rng.choice(pool, count, replace=False, p=weights / weights.sum()))
