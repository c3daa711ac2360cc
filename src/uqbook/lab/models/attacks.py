"""FGSM and PGD under the maximum norm. Pixels and strengths run from 0 to 255, so the paper's 8/255 is 8."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import nn
from torch.nn import functional as F

from uqbook.lab.datasets.images import Images
from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Workspace
from uqbook.lab.engine.seeds import seeded
from uqbook.lab.models.sampling import forward_seconds
from uqbook.lab.models.training import Trained


def gradient_sign(model: nn.Module, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """The sign of the loss's gradient in each pixel."""
    x = x.detach().requires_grad_()
    return torch.autograd.grad(F.cross_entropy(model(x), y, reduction="sum"), x)[0].sign()


def fgsm(model: nn.Module, x: torch.Tensor, y: torch.Tensor, strength: float) -> torch.Tensor:
    """One step of full length (Goodfellow et al., 2015)."""
    return (x + strength * gradient_sign(model, x, y)).clamp(0, 255)


def pgd(
    model: nn.Module, x: torch.Tensor, y: torch.Tensor, strength: float, steps: int, random_start: bool = True
) -> torch.Tensor:
    """Steps of a thirtieth of `strength`, as in Foolbox, each projected back near `x` (Madry et al., 2018)."""
    low, high = (x - strength).clamp(min=0), (x + strength).clamp(max=255)
    attacked = (x + random_start * strength * (2 * torch.rand_like(x) - 1)).clamp(low, high)
    for _ in range(steps):
        attacked = (attacked + strength / 30 * gradient_sign(model, attacked, y)).clamp(low, high)
    return attacked


@dataclass(frozen=True)
class Attacked(Images):
    """Every image, altered to fool one network and truncated to 8 bits again, as in the authors' code."""

    trained: Trained
    images: Images
    method: Literal["fgsm", "pgd"]
    strength: int
    steps: int  # of PGD

    def compute(self, workspace: Workspace) -> Tensors:
        model, images = self.trained.model(workspace).requires_grad_(False), workspace.get(self.images)
        size, parts = workspace.batch_size, []
        with seeded(workspace.device, self.trained.seed):
            for x, y in zip(images["x"].split(size), images["y"].split(size), strict=True):
                batch = (model, x.to(workspace.device).float(), y.to(workspace.device), self.strength)
                parts.append((fgsm(*batch) if self.method == "fgsm" else pgd(*batch, self.steps)).byte().cpu())
        return {"x": torch.cat(parts), "y": images["y"]}

    def layout(self, workspace: Workspace) -> Layout:
        return self.images.layout(workspace)

    def seconds(self, workspace: Workspace) -> float:
        return 2 * (1 if self.method == "fgsm" else self.steps) * forward_seconds(self.trained, self.images, workspace)

    def describe(self) -> str:
        return f"{self.method} of {self.images.describe()} against seed {self.trained.seed}"
