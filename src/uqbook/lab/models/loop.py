"""One training loop for CPU and GPU."""

import torch
from torch import nn
from torch.nn import functional as F

from uqbook.lab.engine.hardware import has_bfloat16
from uqbook.lab.models.recipes import Recipe


def train_epoch(
    model: nn.Module,
    optimisers: list[torch.optim.Optimizer],
    recipe: Recipe,
    x: torch.Tensor,
    y: torch.Tensor,
    epoch: int,
) -> None:
    """One pass over images that lie on the model's device. No step reads a value back, so a GPU never waits."""
    model.train()
    x, y = recipe.shuffled(x, y, epoch)
    steps = max(1, len(y) // recipe.batch_size)  # Whole batches only: BatchNorm fails on a batch of one.
    autocast = torch.autocast(x.device.type, torch.bfloat16, enabled=has_bfloat16(x.device), cache_enabled=False)
    for step in range(steps):
        batch = slice(step * recipe.batch_size, (step + 1) * recipe.batch_size)
        with autocast:
            loss = F.cross_entropy(model(x[batch]), y[batch])
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * recipe.rate(epoch * steps + step, steps)
            optimiser.step()
            optimiser.zero_grad()
