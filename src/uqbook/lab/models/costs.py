"""Rough costs of a network, for a dry run: counted from its layers, and scaled by the speed of one small network."""

import functools
import time
from typing import NamedTuple

import torch
from torch import nn

from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.engine.hardware import has_bfloat16
from uqbook.lab.engine.seeds import seeded
from uqbook.lab.models.networks import Network

ACTIVATION = 20  # a layer's output value costs about as much as this many multiply-adds
CALL = {False: 1e-7, True: 4e-7}  # seconds for calling a layer, shared by a batch: in evaluation and in training
# Work a second on an H100, assumed and not measured: ResNet-18 evaluates in float32 on about 25,000 images a second,
# and trains in bfloat16 on about 20,000. It serves where the device is not on this machine.
ASSUMED_SPEED = {False: 1.8e13, True: 2.2e13}


class Counts(NamedTuple):
    work: int  # for one image
    layers: int
    weights: int


def seconds_per_image(network: Network, layout: Layout, device: str, training: bool = False) -> float:
    counted = counts(network, layout.channels, layout.side)
    return counted.work / _speed(device, training) + counted.layers * CALL[training]


def is_here(device: str) -> bool:
    kind = torch.device(device).type
    return kind == "cpu" or (kind == "cuda" and torch.cuda.is_available())


@functools.cache
def counts(network: Network, channels: int, side: int) -> Counts:
    work = []

    def count(layer: nn.Module, inputs: object, output: torch.Tensor) -> None:
        weighted = isinstance(layer, nn.Conv2d | nn.Linear)
        work.append(output.numel() * (ACTIVATION + (layer.weight[0].numel() if weighted else 0)))  # type: ignore[index]

    with seeded("cpu", 0), torch.no_grad():
        model = network.build(channels, side, 10).eval()
        for layer in model.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear | nn.BatchNorm2d | nn.ReLU | nn.MaxPool2d | nn.Dropout2d):
                layer.register_forward_hook(count)
        model(torch.zeros(1, channels, side, side))
    return Counts(sum(work), len(work), sum(value.numel() for value in model.state_dict().values()))


@functools.cache
def _speed(device: str, training: bool) -> float:
    """Work a second. On a CPU it is that of one thread, as in a worker."""
    if not is_here(device):
        return ASSUMED_SPEED[training]
    network, batch = (Network("resnet18", width=0.5), 32) if device == "cpu" else (Network("resnet18"), 256)
    threads, times = torch.get_num_threads(), []
    torch.set_num_threads(1)
    clock = time.thread_time if device == "cpu" else time.perf_counter  # Other programs must not count.
    with seeded(device, 0):
        model = network.build(3, 32, 10).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        x = torch.randint(256, (batch, 3, 32, 32), device=device)
        half = training and has_bfloat16(x.device)
        for _ in range(3):  # The first pass sets the kernels up.
            start = clock()
            with torch.set_grad_enabled(training), torch.autocast(x.device.type, torch.bfloat16, enabled=half):
                total = model.train(training)(x).sum()
            if training:
                total.backward()
            total.item()
            times.append(clock() - start)
    torch.set_num_threads(threads)
    return batch * counts(network, 3, 32).work / min(times)
