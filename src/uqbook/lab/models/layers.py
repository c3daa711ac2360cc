"""The few layers that the networks need beyond torch's."""

import torch
from torch import nn
from torch.nn import functional as F

# Both papers normalise every set with the statistics of MNIST or of CIFAR-10.
STATISTICS = {1: ([0.1307], [0.3081]), 3: ([0.4914, 0.4822, 0.4465], [0.2023, 0.1994, 0.2010])}


class Normalise(nn.Module):
    """From pixels between 0 and 255, of any type, to standardised floats."""

    mean: torch.Tensor
    deviation: torch.Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        for name, values in zip(["mean", "deviation"], STATISTICS[channels], strict=True):
            self.register_buffer(name, 255 * torch.tensor(values).view(-1, 1, 1), persistent=False)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return (x.contiguous(memory_format=torch.channels_last) - self.mean) / self.deviation


class SmallMapConv2d(nn.Conv2d):
    """A padded 3 x 3 convolution that becomes one matrix product on a 2 x 2 map, where 5 of 9 taps see only padding."""

    @staticmethod
    def fits(layer: nn.Module) -> bool:
        return (
            type(layer) is nn.Conv2d
            and (layer.kernel_size, layer.stride, layer.padding, layer.groups) == ((3, 3), (1, 1), (1, 1), 1)
            and layer.bias is None
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if x.shape[2:] != (2, 2) or x.device.type != "cpu":
            return super().forward(x)
        taps = self.weight.permute(0, 2, 3, 1)
        matrix = torch.stack([taps[:, 1 - i : 3 - i, 1 - j : 3 - j] for i in (0, 1) for j in (0, 1)])
        y = F.linear(x.permute(0, 2, 3, 1).flatten(1), matrix.view(4 * self.out_channels, -1))
        return y.view(len(x), 2, 2, -1).permute(0, 3, 1, 2)


class CappedSpectralNorm(nn.Module):
    """A parametrisation that shrinks a weight whose spectral norm exceeds `cap`, with one power iteration a step."""

    left: torch.Tensor

    def __init__(self, weight: torch.Tensor, cap: float) -> None:
        super().__init__()
        self.cap = cap
        self.register_buffer("left", F.normalize(torch.randn(len(weight)), dim=0))

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        matrix = weight.flatten(1)
        with torch.autocast(weight.device.type, enabled=False):
            with torch.no_grad():
                right = F.normalize(matrix.T @ self.left, dim=0)
                left = F.normalize(matrix @ right, dim=0)
                if self.training:
                    self.left.copy_(left)
            return weight / (left @ matrix @ right / self.cap).clamp(min=1)
