"""The laboratory's training loop beside a plain DataLoader loop, with the network and the recipe of a profile.

The images are random, since their content does not change the time. Writes the table of the manual's page on profiles.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

from uqbook.lab.engine.hardware import has_bfloat16
from uqbook.lab.models.layers import SmallMapConv2d
from uqbook.lab.models.loop import train_epoch
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.studies import profiles

REPEATS = 4
Epoch = Callable[[], None]


class Augmented(Dataset):
    def __init__(self, x: torch.Tensor, y: torch.Tensor, shift: int) -> None:
        self.x, self.y = x, y
        self.transform = v2.Compose([v2.RandomCrop(32, shift)] * bool(shift) + [v2.RandomHorizontalFlip()])

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        return self.transform(self.x[index]), self.y[index]


def plain(network: Network, recipe: Recipe, x: torch.Tensor, y: torch.Tensor, device: str) -> Epoch:
    """Float32, torch's own layers and layout, an image at a time from the CPU, and the loss read at each step."""
    model = network.build(3, 32, 10)[1:].to(device)  # without our normalisation, which turns images channels-last
    for layer in model.modules():
        if isinstance(layer, SmallMapConv2d):
            layer.__class__ = nn.Conv2d
    optimisers = recipe.optimisers(model)
    loader = DataLoader(Augmented(x, y, recipe.shift), recipe.batch_size, shuffle=True, drop_last=True)

    def epoch() -> None:
        for images, labels in loader:
            loss = F.cross_entropy(model((images.to(device) - 120.0) / 51), labels.to(device))
            loss.backward()
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
            loss.item()

    return epoch


def ours(network: Network, recipe: Recipe, x: torch.Tensor, y: torch.Tensor, device: str) -> Epoch:
    model = network.build(3, 32, 10).to(device, memory_format=torch.channels_last)
    optimisers, x, y = recipe.optimisers(model), x.to(device), y.to(device)

    def epoch() -> None:
        train_epoch(model, optimisers, recipe, x, y, epoch=0)
        next(model.parameters()).sum().item()  # waits for the device

    return epoch


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="cpu")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=15, help="in each timed epoch")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "book/manual/training-speed.csv")
    options = parser.parse_args()

    torch.set_num_threads(1)  # as on a worker
    sizes, device = profiles.load(options.profile).studies["classifiers"], torch.device(options.device)
    network, recipe = Network(**sizes["network"]), Recipe(**sizes["recipe"])
    count = options.steps * recipe.batch_size
    x, y = torch.randint(256, (count, 3, 32, 32), dtype=torch.uint8), torch.randint(10, (count,))
    loops = {
        "plain": plain(network, recipe, x, y, options.device),
        "uqbook": ours(network, recipe, x, y, options.device),
    }
    speeds = dict.fromkeys(loops, 0.0)
    for _ in range(REPEATS):
        for name, epoch in loops.items():
            start = time.perf_counter()
            epoch()
            speeds[name] = max(speeds[name], count / (time.perf_counter() - start))

    cpu = f"one CPU core ({torch.backends.cpu.get_cpu_capability()})"
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else cpu
    row = {
        "Profile": options.profile,
        "Hardware": hardware + (" with bfloat16" if has_bfloat16(device) else ""),
        "Plain (images/s)": f"{speeds['plain']:.0f}",
        "uqbook (images/s)": f"{speeds['uqbook']:.0f}",
        "Ratio": f"{speeds['uqbook'] / speeds['plain']:.1f}",
    }
    pd.DataFrame([row]).to_csv(options.out, index=False, lineterminator="\n")
    print(pd.Series(row).to_string())


if __name__ == "__main__":
    main()
