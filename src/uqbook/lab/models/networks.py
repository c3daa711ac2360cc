"""The papers' networks for small images, at full or at reduced width. They take pixels from 0 to 255.

Each starts from the weights that its authors' code draws, which differ from one architecture to the next.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import nn
from torch.nn.utils import parametrize

from uqbook.lab.models.layers import CappedSpectralNorm, Normalise, PreActivationBlock, SmallMapConv2d, SubsampledConv2d
from uqbook.lab.models.whitened import Group, Whiten


@dataclass(frozen=True)
class Network:
    """An architecture with its options."""

    architecture: str
    width: float = 1.0  # the share of the original's channels
    stem_stride: int = 1  # mlp, lenet and whitened-resnet ignore it
    dropout: float = 0.0  # for MC dropout: after each trained convolution, and before the last layer
    spectral_norm: float | None = None  # the cap on each convolution, as an operator on its whole map

    @property
    def revision(self) -> int:
        """Part of the cache key. It rises whenever the same options would train to other weights."""
        return 1 if self.architecture in ("lenet", "mlp") and not self.spectral_norm else 2

    def scale(self, channels: int) -> int:
        return max(1, round(channels * self.width))

    def build(self, channels: int, side: int, classes: int) -> nn.Sequential:
        """Normalisation, the body, and the last linear layer; `model[:-1]` gives the features."""
        if self.architecture not in BODIES:
            raise ValueError(f"Unknown architecture {self.architecture!r}: choose from {', '.join(BODIES)}.")
        body, last = BODIES[self.architecture](self, channels, side, classes)
        sides = _input_sides(body, channels, side) if self.spectral_norm else {}
        for parent in list(body.modules()):
            for name, layer in list(parent.named_children()):
                if isinstance(layer, nn.Conv2d):
                    setattr(parent, name, self._adapt(layer, sides))
        last_dropout = [nn.Dropout(self.dropout)] if self.dropout else []
        return nn.Sequential(Normalise(channels), body, *last_dropout, last)

    def _adapt(self, convolution: nn.Conv2d, sides: dict[nn.Module, int]) -> nn.Module:
        for kind in (SmallMapConv2d, SubsampledConv2d):
            if kind.fits(convolution):
                convolution.__class__ = kind
        if self.spectral_norm:
            cap = CappedSpectralNorm(convolution, sides[convolution], self.spectral_norm)
            parametrize.register_parametrization(convolution, "weight", cap)
        return nn.Sequential(convolution, nn.Dropout2d(self.dropout)) if self.dropout else convolution


def _input_sides(body: nn.Module, channels: int, side: int) -> dict[nn.Module, int]:
    """The side of the map that each convolution reads, found by passing one image."""
    sides: dict[nn.Module, int] = {}
    hooks = [
        layer.register_forward_pre_hook(lambda layer, inputs: sides.update({layer: inputs[0].shape[-1]}))
        for layer in body.modules()
        if isinstance(layer, nn.Conv2d)
    ]
    with torch.no_grad():
        body.eval()(torch.zeros(1, channels, side, side))
    for hook in hooks:
        hook.remove()
    body.train()
    return sides


Layers = tuple[nn.Module, nn.Linear]  # the body and the last layer


def _pooled(*layers: nn.Module) -> nn.Sequential:
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten())


def _unit(inputs: int, outputs: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True)]


def _kaiming(*modules: nn.Module) -> None:
    for layer in nn.ModuleList(modules).modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def _mlp(network: Network, channels: int, side: int, classes: int) -> Layers:
    hidden = network.scale(128)
    layers = [nn.Linear(channels * side**2, hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU()]
    return nn.Sequential(nn.Flatten(), *layers), nn.Linear(hidden, classes)


def _lenet(network: Network, channels: int, side: int, classes: int) -> Layers:
    first, second, third, fourth = map(network.scale, (6, 16, 120, 84))
    side = ((side - 4) // 2 - 4) // 2
    return nn.Sequential(
        *(nn.Conv2d(channels, first, 5), nn.MaxPool2d(2), nn.ReLU()),
        *(nn.Conv2d(first, second, 5), nn.MaxPool2d(2), nn.ReLU(), nn.Flatten()),
        *(nn.Linear(second * side**2, third), nn.ReLU(), nn.Linear(third, fourth), nn.ReLU()),
    ), nn.Linear(fourth, classes)


def _resnet18(network: Network, channels: int, side: int, classes: int) -> Layers:
    """Schweighofer et al.'s, or with a spectral cap Kirsch et al.'s, which keeps torch's default initialisation."""
    from torchvision.models.resnet import BasicBlock, conv1x1

    widths = [network.scale(width) for width in (64, 128, 256, 512)]
    stem, blocks = _unit(channels, widths[0], network.stem_stride), [BasicBlock(widths[0], widths[0]) for _ in range(2)]
    for previous, out in pairwise(widths):
        shortcut = nn.Sequential(conv1x1(previous, out, 2), nn.BatchNorm2d(out))
        blocks += [BasicBlock(previous, out, 2, shortcut), BasicBlock(out, out)]
    if not network.spectral_norm:
        _kaiming(*blocks)  # The authors put their stem in after torchvision has initialised the rest.
    return _pooled(*stem, *blocks), nn.Linear(widths[-1], classes)


def _wide_resnet(network: Network, channels: int, side: int, classes: int) -> Layers:
    widths = [16] + [network.scale(width) for width in (160, 320, 640) for _ in range(4)]
    layers: list[nn.Module] = [nn.Conv2d(channels, widths[0], 3, network.stem_stride, 1, bias=False)]
    for place, (previous, out) in enumerate(pairwise(widths)):
        layers.append(PreActivationBlock(previous, out, stride=2 if place in (4, 8) else 1, dropout=0.3))
    body, last = _pooled(*layers, nn.BatchNorm2d(widths[-1]), nn.ReLU(True)), nn.Linear(widths[-1], classes)
    _kaiming(body, last)
    return body, last


def _densenet169(network: Network, channels: int, side: int, classes: int) -> Layers:
    from torchvision.models import DenseNet

    model = DenseNet(network.scale(32), (6, 12, 32, 32), network.scale(64), num_classes=classes)
    model.features.conv0 = nn.Conv2d(channels, network.scale(64), 3, network.stem_stride, 1, bias=False)
    for layer in model.modules():
        if isinstance(layer, nn.AvgPool2d):
            layer.ceil_mode = True  # No change on 32 pixels, and a smaller map cannot vanish.
    return _pooled(*model.features, nn.ReLU(True)), model.classifier


def _regnet(network: Network, channels: int, side: int, classes: int) -> Layers:
    from torchvision.models.regnet import BlockParams, RegNet

    # Every stage has whole groups, and the first squeeze, to a quarter of the stem, keeps a channel.
    group, stem = network.scale(16), max(4, network.scale(32))
    widths = [group * groups for groups in (4, 9, 20, 49)]
    parameters = BlockParams([1, 3, 8, 2], widths, [group] * 4, [1.0] * 4, [2] * 4, se_ratio=0.25)
    model = RegNet(parameters, classes, stem_width=stem)
    return _pooled(*_unit(channels, stem, network.stem_stride), model.trunk_output), model.fc


def _vgg16(network: Network, channels: int, side: int, classes: int) -> Layers:
    """With BatchNorm. A map too small for five pools goes without the first, as MNIST does in Kirsch et al.'s code."""
    layers, previous = _unit(channels, network.scale(64), network.stem_stride), network.scale(64)
    side = math.ceil(side / network.stem_stride)
    for place, stage in enumerate([[64], [128] * 2, [256] * 3, [512] * 3, [512] * 3]):
        for out in map(network.scale, stage):
            layers += _unit(previous, out)
            previous = out
        if place or side >= 32:
            layers.append(nn.MaxPool2d(2, ceil_mode=side < 16))
    return _pooled(*layers), nn.Linear(previous, classes)


def _whitened_resnet(network: Network, channels: int, side: int, classes: int) -> Layers:
    """In neither paper: it stands in for their ResNet-18 on a CPU."""
    stem = Whiten(channels)
    widths = [len(stem.filters), *map(network.scale, (64, 128, 192))]
    return _pooled(stem, *(Group(*pair) for pair in pairwise(widths))), nn.Linear(widths[-1], classes)


BODIES: dict[str, Callable[[Network, int, int, int], Layers]] = {
    "mlp": _mlp,
    "lenet": _lenet,
    "resnet18": _resnet18,
    "densenet169": _densenet169,
    "regnet-y-800mf": _regnet,
    "vgg16": _vgg16,
    "wide-resnet-28-10": _wide_resnet,
    "whitened-resnet": _whitened_resnet,
}
