"""Many copies of the paper's small CNN as one module, so that one step trains them all.

Grouped convolutions and batched matrix products keep the copies apart. Each has its own weights, batches and
gradients, and ends where it would have ended alone.
"""

from collections.abc import Iterable, Sequence

import torch
from torch import nn
from torch.nn import functional as F

from uqbook.lab.models.layers import Normalise
from uqbook.lab.models.recipes import Recipe
from uqbook.posteriors.precision import without_tf32

HIDDEN = 32


def small_cnn(channels: int, side: int, classes: int) -> nn.Sequential:
    """The network of Schweighofer et al., B.7, without its dropout. It takes pixels from 0 to 255."""
    side = ((side - 4) // 2 - 4) // 2
    return nn.Sequential(
        *(Normalise(channels), nn.Conv2d(channels, 6, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(6, 12, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(12 * side**2, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()),
        nn.Linear(HIDDEN, classes),
    )


def stack(networks: Sequence[nn.Module]) -> list[torch.Tensor]:
    """Each weight and bias of the networks, with a new first axis that runs over them."""
    return [torch.stack(same).detach() for same in zip(*(network.parameters() for network in networks), strict=True)]


class SideBySide(nn.Module):
    """Networks of `small_cnn`, from their stacked weights. `dropout` follows both hidden linear layers."""

    def __init__(self, weights: Iterable[torch.Tensor], dropout: float = 0.0) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weight.detach().clone() for weight in weights)
        self.count, self.dropout = len(self.weights[0]), dropout
        self.normalise = Normalise(self.weights[0].shape[2]).to(self.weights[0].device)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        """Training logits (networks, batch, classes) of images (batch, networks, channels, height, width)."""
        images = ((x - self.normalise.mean) / self.normalise.deviation).flatten(1, 2)
        hidden = self._first_hidden(images, groups=self.count)
        return self._head(hidden, *F.dropout(hidden.new_ones(2, *hidden.shape), self.dropout))

    @torch.no_grad()
    def logits(self, x: torch.Tensor, masks: torch.Tensor | None = None) -> torch.Tensor:
        """(networks, inputs, masks, classes) for images that all networks share. `masks` is (masks, 2, HIDDEN)."""
        masks = torch.ones(1, 2, HIDDEN) if masks is None else masks
        # On a CPU, a batch's activations should stay in the cache.
        batches = x.split(max(1, 1000 // self.count) if x.device.type == "cpu" else 500)
        with without_tf32():
            hidden = torch.cat([self._first_hidden(self.normalise(batch), groups=1) for batch in batches], dim=1)
        return torch.stack([self._head(hidden, *pair) for pair in masks.to(hidden)], dim=2)

    def _first_hidden(self, x: torch.Tensor, groups: int) -> torch.Tensor:
        for layer, layer_groups in [(0, groups), (2, self.count)]:
            # `to` also settles the layout of a single channel, which `contiguous` leaves ambiguous.
            filters = self.weights[layer].flatten(0, 1).to(memory_format=torch.channels_last)
            x = F.conv2d(x.contiguous(memory_format=torch.channels_last), filters, groups=layer_groups)
            x = (F.max_pool2d(x, 2) + self.weights[layer + 1].view(-1, 1, 1)).relu_()
        return self._linear(x.reshape(len(x), self.count, -1).transpose(0, 1), 4).relu()

    def _head(self, hidden: torch.Tensor, first_mask: torch.Tensor, second_mask: torch.Tensor) -> torch.Tensor:
        return self._linear(self._linear(hidden * first_mask, 6).relu() * second_mask, 8)

    def _linear(self, x: torch.Tensor, layer: int) -> torch.Tensor:
        return torch.baddbmm(self.weights[layer + 1][:, None], x, self.weights[layer].mT)


def train(
    networks: SideBySide,
    recipe: Recipe,
    x: torch.Tensor,
    y: torch.Tensor,
    order: torch.Tensor,
    held_out: tuple[torch.Tensor, torch.Tensor],
) -> None:
    """Train in place. `order` (epochs, examples, networks) says which of the images each network sees when.

    Under `keep_best`, each network ends with the weights of its own most accurate epoch on `held_out`.
    """
    (optimiser,) = recipe.optimisers(networks)
    best = torch.full([networks.count], -1, device=x.device)
    kept = [weight.detach().clone() for weight in networks.weights]
    for epoch, examples in enumerate(order):
        batches = examples.split(recipe.batch_size)
        for step, batch in enumerate(batches, start=epoch * len(batches)):
            # The sum of the networks' mean losses gives each one its own gradient, unscaled.
            losses = F.cross_entropy(networks(x[batch]).flatten(0, 1), y[batch].T.flatten(), reduction="sum")
            (losses / len(batch)).backward()
            optimiser.param_groups[0]["lr"] = recipe.learning_rate * recipe.rate(step, len(batches))
            optimiser.step()
            optimiser.zero_grad()
        if recipe.keep_best:
            right = (networks.logits(held_out[0])[:, :, 0].argmax(-1) == held_out[1]).sum(1)
            for old, new in zip(kept, networks.weights, strict=True):
                old.copy_(torch.where((right > best).view(-1, *[1] * (old.ndim - 1)), new.detach(), old))
            best = torch.maximum(best, right)
    if recipe.keep_best:
        for weight, old in zip(networks.weights, kept, strict=True):
            weight.detach().copy_(old)
