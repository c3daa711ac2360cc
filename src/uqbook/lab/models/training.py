"""Training a network, as a job that resumes where it was stopped."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from uqbook.lab.datasets.images import Images
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.hardware import seconds_per_image
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.models.loop import train_epoch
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

    def compute(self, workspace: Workspace) -> Tensors:
        (x, y), held_out = self.parts(workspace)
        with seeded(workspace.device, self.seed):
            model = self._build(workspace)
        optimisers = self.recipe.optimisers(model)
        kept: Tensors = {"epoch": torch.tensor(0), "best": torch.tensor(-1.0), "seconds": torch.tensor(0.0)}
        if (progress := workspace.cache.read(workspace.progress_key(self))) is not None:
            kept = _under("kept", progress)
            _restore(model, optimisers, progress)
        for epoch in range(int(kept["epoch"]), self.recipe.epochs):
            start = time.perf_counter()
            with seeded(workspace.device, self.seed, epoch + 1):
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
            workspace.cache.write(workspace.progress_key(self), _named("kept", kept) | _snapshot(model, optimisers))
        return kept

    def model(self, workspace: Workspace, epoch: int | None = None) -> nn.Sequential:
        """The trained network in evaluation mode, or its snapshot after `epoch`."""
        with seeded(workspace.device, 0):  # Leave the caller's random numbers alone.
            model = self._build(workspace)
        last = epoch is None or (epoch == self.recipe.epochs and not self.recipe.keep_best)
        model.load_state_dict(_under("final" if last else str(epoch), workspace.get(self)))
        return model.eval()

    def parts(self, workspace: Workspace) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """The images and labels to train on, then those held out, on the device."""
        images = workspace.get(self.images)
        x, y = images["x"].to(workspace.device), images["y"].to(workspace.device)
        order = torch.randperm(len(y), generator=torch.Generator().manual_seed(0))
        cut = len(y) - round(len(y) * self.recipe.held_out)
        return [(x[part], y[part]) for part in (order[:cut], order[cut:])]

    def seconds(self, workspace: Workspace) -> float:
        layout = self.images.layout(workspace)
        return self.recipe.epochs * layout.images * seconds_per_image(self.network, layout, workspace.device, True)

    def describe(self) -> str:
        kind = self.network.architecture + (" with dropout" if self.network.dropout else "")
        return f"train {kind} on {self.images.describe()}, seed {self.seed}"

    def _build(self, workspace: Workspace) -> nn.Sequential:
        model = self.network.build(*self.images.layout(workspace)[1:])
        return model.to(workspace.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _accuracy(self, model: nn.Module, x: torch.Tensor, y: torch.Tensor, epoch: int) -> float:
        x, y = self.recipe.shuffled(x, y, epoch)  # The authors' held-out images are augmented too.
        return (Ensemble([model]).logits(x)[:, 0].argmax(-1) == y.cpu()).float().mean().item()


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
