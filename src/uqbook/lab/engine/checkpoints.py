"""The state from which a long job resumes. It is a cache entry that goes when the job is done."""

import math
import time
from collections.abc import Iterator, Sequence

import torch
from torch import nn

from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Job, Workspace

# A GPU's epoch takes seconds, and saving each would write terabytes.
SECONDS_BETWEEN_SAVES = 60.0


class Checkpoint:
    """`state` is what the job keeps from step to step. A model and its optimisers are saved and restored with it."""

    def __init__(
        self,
        workspace: Workspace,
        job: Job,
        model: nn.Module | None = None,
        optimisers: Sequence[torch.optim.Optimizer] = (),
    ) -> None:
        self._cache, self._key = workspace.cache, workspace.progress_key(job)
        self._model, self._optimisers = model or nn.Module(), optimisers
        saved = self._cache.read(self._key) or {}
        if saved and not under("kept", saved):
            saved = self._from_flat(saved)
        self.state = {"seconds": torch.tensor(0.0)} | under("kept", saved)
        if saved:
            self._restore(saved)

    def steps(self, start: int, stop: int) -> Iterator[int]:
        """The epochs or rounds that are left. It saves after the first, and then at most once a minute."""
        saved = -math.inf
        for step in range(start, stop):
            began = time.perf_counter()
            yield step
            self.state["seconds"] = self.state["seconds"] + (time.perf_counter() - began)
            if step + 1 < stop and time.perf_counter() - saved >= SECONDS_BETWEEN_SAVES:
                self._cache.write(self._key, named("kept", self.state) | self._training_state())
                saved = time.perf_counter()

    def put_aside(self, name: str, tensors: Tensors) -> None:
        """Write what will not change again, so that later saves need not repeat it."""
        self._cache.write(f"{self._key}-{name}", tensors)

    def take_back(self, name: str) -> Tensors | None:
        return under(name, self.state) or self._cache.read(f"{self._key}-{name}")

    def discard(self) -> None:
        self._cache.remove_all(self._key)

    def _training_state(self) -> Tensors:
        tensors = named("model", self._model.state_dict())
        states = {weight: state for optimiser in self._optimisers for weight, state in optimiser.state.items()}
        for name, weight in self._model.named_parameters():
            tensors |= named(f"state of {name}", states.get(weight, {}))
        return tensors

    def _restore(self, tensors: Tensors) -> None:
        self._model.load_state_dict(under("model", tensors))
        names = {weight: name for name, weight in self._model.named_parameters()}
        for optimiser in self._optimisers:
            for weight in (weight for group in optimiser.param_groups for weight in group["params"]):
                # Fused optimisers need each state in its weight's memory layout.
                optimiser.state[weight] = {
                    key: torch.empty_like(weight).copy_(value) if value.ndim else value.to(weight.device, copy=True)
                    for key, value in under(f"state of {names[weight]}", tensors).items()
                }

    def _from_flat(self, saved: Tensors) -> Tensors:
        """The VAE and active learning once saved without prefixes, and optimiser states by the weight's number."""
        prefixes = {str(n): f"state of {name}" for n, (name, _) in enumerate(self._model.named_parameters())}
        weights, tensors = self._model.state_dict(), {}
        for name, value in saved.items():
            first, _, rest = name.partition("/")
            own = f"{prefixes[first]}/{rest}" if first in prefixes else f"kept/{name}"
            tensors[f"model/{name}" if name in weights else own] = value
        return tensors


def named(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}/{name}": value for name, value in tensors.items()}


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.partition("/")[2]: value for name, value in tensors.items() if name.startswith(f"{prefix}/")}
