"""How a network is trained: optimiser, schedule and augmentation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import nn
from torch.nn import functional as F

from uqbook.lab.models.muon import Muon


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    optimiser: Literal["sgd", "adam", "muon"] = "sgd"
    weight_decay: float = 0.0
    schedule: Literal["constant", "triangle", "linear-cosine", "steps"] = "constant"
    milestones: tuple[int, ...] = ()  # under "steps", the rate falls tenfold at each of these epochs
    shift: int = 0  # random crops move an image by up to this many pixels
    flip: Literal["never", "random", "alternate"] = "never"
    held_out: float = 0.0  # the share of the images that is not trained on
    keep_best: bool = False  # keep the epoch that is most accurate on them, not the last
    snapshots: tuple[int, ...] = ()  # also keep the weights after these epochs

    def __post_init__(self) -> None:
        choices = {"optimiser": [*OPTIMISERS], "schedule": [*SCHEDULES], "flip": ["never", "random", "alternate"]}
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                raise ValueError(f"Unknown {name} {getattr(self, name)!r}: choose from {', '.join(allowed)}.")
        if self.keep_best and not self.held_out:
            raise ValueError("keep_best needs images to judge by: set held_out above 0.")
        if any(not 0 < epoch <= self.epochs for epoch in self.snapshots):
            raise ValueError(f"The snapshots {self.snapshots} must lie within the {self.epochs} epochs.")

    @property
    def revision(self) -> int:
        """Part of the cache key. It rises whenever the same options would train to other weights."""
        return 2 if self.optimiser == "muon" else 1

    def optimisers(self, model: nn.Module) -> list[torch.optim.Optimizer]:
        return OPTIMISERS[self.optimiser](self, list(model.parameters()))

    def rate(self, step: int, steps_per_epoch: int) -> float:
        """The share of the full learning rate at this step."""
        return SCHEDULES[self.schedule](self, step // steps_per_epoch, (step + 0.5) / (self.epochs * steps_per_epoch))

    def shuffled(self, x: torch.Tensor, y: torch.Tensor, epoch: int) -> tuple[torch.Tensor, torch.Tensor]:
        """A whole epoch in a new order, cropped and flipped by one gather on the images' device."""
        count, side, device = len(x), x.shape[-1], x.device
        order = torch.randperm(count, device=device)
        pixels = F.pad(x, [self.shift] * 4).permute(0, 2, 3, 1)
        rows, columns = torch.arange(side, device=device) + torch.randint(
            2 * self.shift + 1, (2, count, 1), device=device
        )
        if self.flip != "never":
            # Alternating shows both sides of each image equally often, which matters in a short schedule.
            coin = order + epoch if self.flip == "alternate" else torch.randint_like(order, 2)
            columns = torch.where(coin[:, None] % 2 == 1, columns.flip(1), columns)
        return pixels[order[:, None, None], rows[:, :, None], columns[:, None, :]].permute(0, 3, 1, 2), y[order]


def _sgd(recipe: Recipe, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
    return [torch.optim.SGD(parameters, recipe.learning_rate, 0.9, weight_decay=recipe.weight_decay, fused=True)]


def _adam(recipe: Recipe, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
    return [torch.optim.Adam(parameters, recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True)]


def _muon(recipe: Recipe, parameters: list[nn.Parameter]) -> list[torch.optim.Optimizer]:
    """Muon for the convolutions, which BatchNorm must follow, and SGD for the rest."""
    filters = [p for p in parameters if p.ndim == 4]
    rest = [p for p in parameters if p.ndim != 4]
    sgd = torch.optim.SGD(rest, 0.05, 0.9, weight_decay=recipe.weight_decay, nesterov=True, fused=True)
    return [Muon(filters, recipe.learning_rate), sgd]


OPTIMISERS = {"sgd": _sgd, "adam": _adam, "muon": _muon}

SCHEDULES: dict[str, Callable[[Recipe, int, float], float]] = {
    "constant": lambda recipe, epoch, done: 1.0,
    "triangle": lambda recipe, epoch, done: min(done / 0.05, (1 - done) / 0.95),
    "linear-cosine": lambda recipe, epoch, done: (
        (1 - 0.9 * epoch / recipe.epochs) * (1 + math.cos(math.pi * epoch / recipe.epochs)) / 2
    ),
    "steps": lambda recipe, epoch, done: 0.1 ** sum(epoch >= milestone for milestone in recipe.milestones),
}
