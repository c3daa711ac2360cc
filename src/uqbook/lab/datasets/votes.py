"""Many answers for each image, beside a posterior's logits: those of people (CIFAR-10H), or simulated ones."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch

from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.models.sampling import Logits

CIFAR10H = Path("cifar10h", "cifar10h-counts.npy")  # in the data folder
VOTES = 51  # the mean number of people who saw an image of CIFAR-10H
LEAST_AGREEMENT = 0.9  # their majority has CIFAR-10's label on 99% of the images, and on 10% of shuffled ones


@dataclass(frozen=True)
class HumanVotes(Job):
    """The result of `logits`, on all of CIFAR-10's test images, with `counts` of shape (images, classes)."""

    logits: Logits

    stored: ClassVar[bool] = False

    def prepare(self, workspace: Workspace) -> None:
        self.counts(workspace)

    def compute(self, workspace: Workspace) -> Tensors:
        return workspace.get(self.logits) | {"counts": self.counts(workspace)}

    def contents(self, workspace: Workspace) -> str:
        return hashlib.sha256((workspace.data / CIFAR10H).read_bytes()).hexdigest()

    def counts(self, workspace: Workspace) -> torch.Tensor:
        path = workspace.data / CIFAR10H
        if not path.exists():
            from uqbook.lab.datasets import downloads, official

            downloads.fetch((official.CIFAR10H,), path.parent, path)
        try:
            counts = np.load(path)
        except (ValueError, EOFError) as error:
            raise ValueError(f"{path} is not a NumPy array ({error}). Delete it to download it again.") from error
        images, y = self.logits.images, workspace.get(self.logits.images)["y"].numpy()
        shape = len(y), images.layout(workspace).classes
        if counts.shape != shape or counts.dtype.kind not in "iu" or counts.min() < 0 or counts.sum(1).min() < 2:
            raise ValueError(f"{path} must count two or more votes for each of {images.describe()}, in shape {shape}.")
        if (agreement := np.mean(counts.argmax(1) == y)) < LEAST_AGREEMENT:
            raise ValueError(
                f"The majority in {path} has the label of {images.describe()} on only {agreement:.0%} of the images. "
                "The votes need those images in their official order."
            )
        return torch.from_numpy(counts.astype(np.int64))


@dataclass(frozen=True)
class SimulatedVotes(Job):
    """The result of `logits`, on `Blends`, with `counts` drawn from their true label distributions."""

    logits: Logits
    seed: int

    stored: ClassVar[bool] = False

    def compute(self, workspace: Workspace) -> Tensors:
        truth, generator = workspace.get(self.logits.images)["truth"], torch.Generator().manual_seed(self.seed)
        votes = torch.multinomial(truth, VOTES, replacement=True, generator=generator)
        counts = torch.zeros_like(truth, dtype=torch.int64).scatter_add(1, votes, torch.ones_like(votes))
        return workspace.get(self.logits) | {"counts": counts}
