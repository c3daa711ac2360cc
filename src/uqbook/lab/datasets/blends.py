"""Double exposures: images whose label distribution is known, because we draw their labels from it."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch.nn import functional as F

from uqbook.lab.datasets.images import Images
from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Workspace


@dataclass(frozen=True)
class Blends(Images):
    """Half of the `parents` get a random partner, which weighs up to one half in the pixels and in `truth`."""

    parents: Images
    seed: int

    stored: ClassVar[bool] = False

    def compute(self, workspace: Workspace) -> Tensors:
        parents, generator = workspace.get(self.parents), torch.Generator().manual_seed(self.seed)
        x, labels = parents["x"], F.one_hot(parents["y"], self.layout(workspace).classes)
        partner = torch.randperm(len(x), generator=generator)
        weight = (torch.rand(len(x), 1, generator=generator) - 0.5).clamp(min=0)
        pixels = (1 - weight) * x.flatten(1) + weight * x[partner].flatten(1)
        truth = (1 - weight) * labels + weight * labels[partner]
        y = torch.multinomial(truth, 1, generator=generator)[:, 0]
        return {"x": pixels.round().byte().view(x.shape), "y": y, "truth": truth}

    def layout(self, workspace: Workspace) -> Layout:
        return self.parents.layout(workspace)

    def describe(self) -> str:
        return f"blends of {self.parents.describe()}"
