"""The papers' networks for small images, at full or at reduced width. They take pixels from 0 to 255."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import nn
from torch.nn.utils import parametrize

from uqbook.lab.models.layers import CappedSpectralNorm, Normalise, SmallMapConv2d


@dataclass(frozen=True)
class Network:
    """An architecture with its options."""

    architecture: str
    width: float = 1.0  # the share of the original's channels
    stem_stride: int = 1
    dropout: float = 0.0
    spectral_norm: float | None = None  # the cap on each convolution

    def scale(self, channels: int) -> int:
        return max(1, round(channels * self.width))

    def build(self, channels: int, side: int, classes: int) -> nn.Sequential:
        """Normalisation, the body, and the last linear layer; `model[:-1]` gives the features."""
        if self.architecture not in BODIES:
            raise ValueError(f"Unknown architecture {self.architecture!r}: choose from {', '.join(BODIES)}.")
        body, features = BODIES[self.architecture](self, channels, side)
        for parent in list(body.modules()):
            for name, layer in list(parent.named_children()):
                if isinstance(layer, nn.Conv2d):
                    setattr(parent, name, self._adapt(layer))
        last_dropout = [nn.Dropout(self.dropout)] if self.dropout else []
        return nn.Sequential(Normalise(channels), body, *last_dropout, nn.Linear(features, classes))

    def _adapt(self, convolution: nn.Conv2d) -> nn.Module:
        if SmallMapConv2d.fits(convolution):
            convolution.__class__ = SmallMapConv2d
        if self.spectral_norm:
            cap = CappedSpectralNorm(convolution.weight, self.spectral_norm)
            parametrize.register_parametrization(convolution, "weight", cap)
        return nn.Sequential(convolution, nn.Dropout2d(self.dropout)) if self.dropout else convolution


Body = tuple[nn.Module, int]


def _pooled(*layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


def _stem(network: Network, channels: int, out: int) -> list[nn.Module]:
    return [nn.Conv2d(channels, out, 3, network.stem_stride, 1, bias=False), nn.BatchNorm2d(out), nn.ReLU(True)]


def _mlp(network: Network, channels: int, side: int) -> Body:
    hidden = network.scale(128)
    layers = [nn.Linear(channels * side**2, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()]
    return nn.Sequential(nn.Flatten(), *layers), hidden


def _lenet(network: Network, channels: int, side: int) -> Body:
    first, second, third, fourth = map(network.scale, (6, 16, 120, 84))
    side = ((side - 4) // 2 - 4) // 2
    return nn.Sequential(
        *(nn.Conv2d(channels, first, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(first, second, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(second * side**2, third), nn.ReLU(), nn.Linear(third, fourth), nn.ReLU()),
    ), fourth


def _residual(network: Network, channels: int, stem: int, stages: list[int], blocks: int) -> Body:
    from torchvision.models.resnet import BasicBlock, conv1x1

    layers, previous = _stem(network, channels, stem), stem
    for stage, out in enumerate(map(network.scale, stages)):
        stride = 2 if stage else 1
        shortcut = nn.Sequential(conv1x1(previous, out, stride), nn.BatchNorm2d(out))
        layers.append(BasicBlock(previous, out, stride, shortcut if stage or previous != out else None))
        layers += [BasicBlock(out, out) for _ in range(blocks - 1)]
        previous = out
    return _pooled(*layers), previous


def _resnet18(network: Network, channels: int, side: int) -> Body:
    return _residual(network, channels, network.scale(64), [64, 128, 256, 512], blocks=2)


def _wide_resnet(network: Network, channels: int, side: int) -> Body:
    """Wide-ResNet-28-10, with the activation after each block's sum as in torchvision."""
    return _residual(network, channels, 16, [160, 320, 640], blocks=4)


def _densenet169(network: Network, channels: int, side: int) -> Body:
    from torchvision.models import DenseNet

    stem = network.scale(64)
    model = DenseNet(network.scale(32), (6, 12, 32, 32), stem)
    blocks = list(model.features)[4:]  # without the stem for large images
    return _pooled(*_stem(network, channels, stem), *blocks, nn.ReLU(True)), model.classifier.in_features


def _regnet(network: Network, channels: int, side: int) -> Body:
    from torchvision.models.regnet import BlockParams, RegNet

    widths, stem = [network.scale(width) for width in (64, 144, 320, 784)], network.scale(32)
    parameters = BlockParams([1, 3, 8, 2], widths, [network.scale(16)] * 4, [1.0] * 4, [2] * 4, se_ratio=0.25)
    return _pooled(*_stem(network, channels, stem), RegNet(parameters, stem_width=stem).trunk_output), widths[-1]


def _vgg16(network: Network, channels: int, side: int) -> Body:
    """With BatchNorm and without the first pooling, as in Kirsch et al.'s code."""
    layers, previous = _stem(network, channels, network.scale(64)), network.scale(64)
    for stage in [[64, 128, 128], [256] * 3, [512] * 3, [512] * 3]:
        for out in map(network.scale, stage):
            layers += [nn.Conv2d(previous, out, 3, padding=1, bias=False), nn.BatchNorm2d(out), nn.ReLU(True)]
            previous = out
        layers.append(nn.MaxPool2d(2, ceil_mode=True))
    return _pooled(*layers), previous


BODIES: dict[str, Callable[[Network, int, int], Body]] = {
    "mlp": _mlp,
    "lenet": _lenet,
    "resnet18": _resnet18,
    "densenet169": _densenet169,
    "regnet-y-800mf": _regnet,
    "vgg16": _vgg16,
    "wide-resnet-28-10": _wide_resnet,
}
