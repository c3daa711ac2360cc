"""The layers of a small residual network that learns in a few epochs on a CPU.

The design follows Page's "How to train your ResNet" and Jordan's airbench (2024): whitened patches, then three groups.
"""

import torch
from torch import nn
from torch.nn import functional as F

# Sums and differences of neighbours, and brightness with two colour contrasts: close to photographs' principal axes.
NEIGHBOURS = [[1, 1], [1, -1]]
COLOURS = {1: [[1]], 3: [[1, 1, 1], [1, 0, -1], [1, -2, 1]]}
# Added to each variance, so that the faintest components, which are mostly noise, are not blown up.
FLOOR = 0.01


class Whiten(nn.Module):
    """Turn each 2 x 2 patch into nearly uncorrelated components of variance 1 at most. No gradient changes it.

    Each component comes with both signs, so the ReLU loses nothing.
    """

    filters: torch.Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        colours, neighbours = (F.normalize(torch.tensor(rows).float()) for rows in (COLOURS[channels], NEIGHBOURS))
        filters = torch.einsum("ac,bi,dj->abdcij", colours, neighbours, neighbours).flatten(0, 2)
        self.register_buffer("filters", torch.cat([filters, -filters]), persistent=False)
        self.standardise = nn.BatchNorm2d(len(self.filters), eps=FLOOR, affine=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.standardise(F.conv2d(x, self.filters, stride=2)).relu_()


class Group(nn.Module):
    """A convolution that widens, a pool that halves the map, and a residual block of two convolutions."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.widen = _unit(inputs, outputs, nn.MaxPool2d(2, ceil_mode=True))
        self.residual = nn.Sequential(_unit(outputs, outputs), _unit(outputs, outputs))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        x = self.widen(x)
        return x + self.residual(x)


def _unit(inputs: int, outputs: int, *pool: nn.Module) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    nn.init.dirac_(convolution.weight[:inputs])  # Starting as the identity saves about an epoch.
    return nn.Sequential(convolution, *pool, nn.BatchNorm2d(outputs), nn.ReLU(True))
