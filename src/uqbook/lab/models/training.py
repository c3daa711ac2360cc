"""One training loop for CPU and GPU, as a job that resumes from its last whole epoch."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from uqbook.lab.datasets.images import Images
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.hardware import has_bfloat16, seconds_per_image
from uqbook.lab.engine.jobs import Bench, Job
from uqbook.lab.models.networks import Network
from uqbook.lab.models.recipes import Recipe
from uqbook.posteriors import Ensemble


@dataclass(frozen=True)
class Trained(Job):
    """A network trained from `seed`. The result holds `final/...` and, for each snapshot, `<epoch>/...`."""

    network: Network
    recipe: Recipe
    images: Images
    seed: int

    def compute(self, bench: Bench) -> Tensors:
        (x, y), held_out = self.parts(bench)
        with seeded(bench.device, self.seed):
            model = self._build(bench)
        optimisers = self.recipe.optimisers(model)
        kept: Tensors = {"epoch": torch.tensor(0), "best": torch.tensor(-1.0), "seconds": torch.tensor(0.0)}
        if (progress := bench.cache.read(bench.progress_key(self))) is not None:
            kept = _under("kept", progress)
            _restore(model, optimisers, progress)
        for epoch in range(int(kept["epoch"]), self.recipe.epochs):
            start = time.perf_counter()
            with seeded(bench.device, self.seed, epoch + 1):
                train_epoch(model, optimisers, self.recipe, x, y, epoch)
                accuracy = self._accuracy(model, *held_out, epoch) if self.recipe.keep_best else float(epoch)
            weights = {name: value.to("cpu", copy=True) for name, value in model.state_dict().items()}
            if not all(value.isfinite().all() for value in weights.values()):
                raise ValueError(f"Training diverged in epoch {epoch + 1} of {self.describe()}: lower the rate.")
            if accuracy > kept["best"]:
                kept |= _named("final", weights) | {"best": torch.tensor(accuracy)}
            if epoch + 1 in self.recipe.snapshots:
                kept |= _named(str(epoch + 1), weights)
            kept |= {"epoch": torch.tensor(epoch + 1), "seconds": kept["seconds"] + (time.perf_counter() - start)}
            bench.cache.write(bench.progress_key(self), _named("kept", kept) | _snapshot(model, optimisers))
        return kept

    def model(self, bench: Bench, epoch: int | None = None) -> nn.Sequential:
        """The trained network in evaluation mode, or its snapshot after `epoch`."""
        with seeded(bench.device, 0):  # Leave the caller's random numbers alone.
            model = self._build(bench)
        last = epoch is None or (epoch == self.recipe.epochs and not self.recipe.keep_best)
        model.load_state_dict(_under("final" if last else str(epoch), bench.get(self)))
        return model.eval()

    def parts(self, bench: Bench) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """The images and labels to train on, then those held out, on the device."""
        images = bench.get(self.images)
        x, y = images["x"].to(bench.device), images["y"].to(bench.device)
        order = torch.randperm(len(y), generator=torch.Generator().manual_seed(0))
        cut = len(y) - round(len(y) * self.recipe.held_out)
        return [(x[part], y[part]) for part in (order[:cut], order[cut:])]

    def seconds(self, bench: Bench) -> float:
        layout = self.images.layout(bench)
        return self.recipe.epochs * layout.images * seconds_per_image(self.network, layout, bench.device, True)

    def describe(self) -> str:
        kind = self.network.architecture + (" with dropout" if self.network.dropout else "")
        return f"train {kind} on {self.images.describe()}, seed {self.seed}"

    def _build(self, bench: Bench) -> nn.Sequential:
        model = self.network.build(*self.images.layout(bench)[1:])
        return model.to(bench.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _accuracy(self, model: nn.Module, x: torch.Tensor, y: torch.Tensor, epoch: int) -> float:
        x, y = self.recipe.shuffled(x, y, epoch)  # The authors' held-out images are augmented too.
        return (Ensemble([model]).logits(x)[:, 0].argmax(-1) == y.cpu()).float().mean().item()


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


@contextmanager
def seeded(device: str, *entropy: int) -> Iterator[None]:
    """Draw torch's random numbers from `entropy` alone, and restore the global generator afterwards."""
    target = torch.device(device)
    with torch.random.fork_rng([target] if target.type == "cuda" else []):
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
        yield


def _named(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}/{name}": value for name, value in tensors.items()}


def _under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.partition("/")[2]: value for name, value in tensors.items() if name.startswith(f"{prefix}/")}


def _snapshot(model: nn.Module, optimisers: list[torch.optim.Optimizer]) -> Tensors:
    tensors = _named("model", model.state_dict())
    states = {weight: state for optimiser in optimisers for weight, state in optimiser.state.items()}
    for name, weight in model.named_parameters():
        tensors |= _named(f"state of {name}", states[weight])
    return tensors


def _restore(model: nn.Module, optimisers: list[torch.optim.Optimizer], tensors: Tensors) -> None:
    model.load_state_dict(_under("model", tensors))
    names = {weight: name for name, weight in model.named_parameters()}
    for optimiser in optimisers:
        for weight in optimiser.param_groups[0]["params"]:
            # Fused optimisers need each state in its weight's memory layout.
            optimiser.state[weight] = {
                key: torch.empty_like(weight).copy_(value) if value.ndim else value.to(weight.device, copy=True)
                for key, value in _under(f"state of {names[weight]}", tensors).items()
            }
