"""What a device can do, and how fast."""

import functools
import time

import torch

from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.models.networks import Network


def check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:
        reason = str(error).splitlines()[0].split(". ")[0]
        raise ValueError(f"The device {device!r} cannot be used here ({reason}). Try --device cpu.") from error


def has_bfloat16(device: torch.device) -> bool:
    """Only native support counts: emulation is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def seconds_per_image(network: Network, layout: Layout, device: str, training: bool = False) -> float:
    return _time_one_batch(network, layout._replace(images=0), device, training)


@functools.cache
def _time_one_batch(network: Network, layout: Layout, device: str, training: bool) -> float:
    model = network.build(*layout[1:]).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    x = torch.randint(256, (64 if device == "cpu" else 256, layout.channels, layout.side, layout.side), device=device)
    half = training and has_bfloat16(x.device)
    for _ in range(2):  # The first pass sets the kernels up.
        start = time.perf_counter()
        with torch.set_grad_enabled(training), torch.autocast(x.device.type, torch.bfloat16, enabled=half):
            total = model.train(training)(x).sum()
        if training:
            total.backward()
        total.item()
    return (time.perf_counter() - start) / len(x)
