"""Training a network, as a job that resumes where it was stopped."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import nn

from uqbook.lab.datasets.images import Images
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.checkpoints import Checkpoint, named, under
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.engine.seeds import seeded
from uqbook.lab.models.costs import counts, seconds_per_image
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

    mixed_precision: ClassVar[bool] = True

    @property
    def revision(self) -> int:  # type: ignore[override]
        return 1 if self._snapshots == self.recipe.snapshots else 2

    @property
    def _snapshots(self) -> tuple[int, ...]:
        """Under `keep_best` the final weights are not the last epoch's, so a series of snapshots needs that too."""
        wanted, last = self.recipe.snapshots, self.recipe.epochs
        return (*wanted, last) if wanted and self.recipe.keep_best and last not in wanted else wanted

    def compute(self, workspace: Workspace) -> Tensors:
        (x, y), held_out = self.divided(workspace)
        with seeded(workspace.device, self.seed):
            model = self._build(workspace)
        optimisers = self.recipe.optimisers(model)
        checkpoint = Checkpoint(workspace, self, model, optimisers)
        kept = checkpoint.state
        for epoch in checkpoint.steps(int(kept.get("epoch", 0)), self.recipe.epochs):
            with seeded(workspace.device, self.seed, epoch + 1):
                train_epoch(model, optimisers, self.recipe, x, y, epoch)
                accuracy = self._accuracy(model, *held_out, epoch) if self.recipe.keep_best else float(epoch)
            weights = {name: value.to("cpu", copy=True) for name, value in model.state_dict().items()}
            if not all(value.isfinite().all() for value in weights.values()):
                raise ValueError(f"Training diverged in epoch {epoch + 1} of {self.describe()}: lower the rate.")
            if accuracy > kept.get("best", -1):
                kept |= named("final", weights) | {"best": torch.tensor(accuracy)}
            if epoch + 1 in self._snapshots:
                checkpoint.put_aside(str(epoch + 1), weights)
            kept["epoch"] = torch.tensor(epoch + 1)
        for name in map(str, self._snapshots):
            if (snapshot := checkpoint.take_back(name)) is None:  # It was damaged meanwhile.
                checkpoint.discard()
                return self.compute(workspace)
            kept |= named(name, snapshot)
        return kept

    def model(self, workspace: Workspace, epoch: int | None = None) -> nn.Sequential:
        """The trained network in evaluation mode, or its snapshot after `epoch`."""
        with seeded(workspace.device, 0):  # Leave the caller's random numbers alone.
            model = self._build(workspace)
        last = epoch is None or (epoch == self.recipe.epochs and not self.recipe.keep_best)
        if not last and epoch not in self._snapshots:
            raise ValueError(f"The recipe keeps no snapshot of epoch {epoch}: add it to `snapshots`.")
        model.load_state_dict(under("final" if last else str(epoch), workspace.get(self)))
        return model.eval()

    def divided(self, workspace: Workspace) -> list[tuple[torch.Tensor, torch.Tensor]]:
        """The images and labels to train on, then those held out, on the device."""
        images = workspace.get(self.images)
        x, y = images["x"].to(workspace.device), images["y"].to(workspace.device)
        order = torch.randperm(len(y), generator=torch.Generator().manual_seed(0))
        cut = len(y) - round(len(y) * self.recipe.held_out)
        return [(x[part], y[part]) for part in (order[:cut], order[cut:])]

    def seconds(self, workspace: Workspace) -> float:
        layout = self.images.layout(workspace)
        return self.recipe.epochs * layout.images * seconds_per_image(self.network, layout, workspace.device, True)

    def size(self, workspace: Workspace) -> int:
        return 4 * counts(self.network, *self.images.layout(workspace)[1:3]).weights * (1 + len(self._snapshots))

    def describe(self) -> str:
        kind = self.network.architecture + (" with dropout" if self.network.dropout else "")
        return f"train {kind} on {self.images.describe()}, seed {self.seed}"

    def _build(self, workspace: Workspace) -> nn.Sequential:
        model = self.network.build(*self.images.layout(workspace)[1:])
        return model.to(workspace.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _accuracy(self, model: nn.Module, x: torch.Tensor, y: torch.Tensor, epoch: int) -> float:
        x, y = self.recipe.shuffled(x, y, epoch)  # The authors' held-out images are augmented too.
        return (Ensemble([model]).logits(x)[:, 0].argmax(-1) == y.cpu()).float().mean().item()
