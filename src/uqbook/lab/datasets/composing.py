"""Image sets made from others: a part of one, several in a row, or one with noisy labels."""

from dataclasses import dataclass
from typing import ClassVar

import torch

from uqbook.lab.datasets.images import Images
from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Workspace


@dataclass(frozen=True)
class Rows(Images):
    """The rows from `start` up to `stop`."""

    whole: Images
    start: int
    stop: int

    stored: ClassVar[bool] = False
    stored_as: ClassVar[str] = "Part"

    def compute(self, workspace: Workspace) -> Tensors:
        whole = workspace.get(self.whole)
        if len(whole["y"]) < self.stop:
            raise ValueError(
                f"The profile asks for {self.stop} rows of {self.whole.describe()}: {len(whole['y'])} exist."
            )
        return {name: whole[name][self.start : self.stop] for name in "xy"}

    def layout(self, workspace: Workspace) -> Layout:
        return self.whole.layout(workspace)._replace(images=self.stop - self.start)

    def describe(self) -> str:
        return f"rows {self.start} to {self.stop} of {self.whole.describe()}"


@dataclass(frozen=True)
class Joined(Images):
    parts: tuple[Images, ...]

    stored: ClassVar[bool] = False

    def compute(self, workspace: Workspace) -> Tensors:
        parts = [workspace.get(part) for part in self.parts]
        return {name: torch.cat([part[name] for part in parts]) for name in "xy"}

    def layout(self, workspace: Workspace) -> Layout:
        layouts = [part.layout(workspace) for part in self.parts]
        return layouts[0]._replace(images=sum(layout.images for layout in layouts))

    def describe(self) -> str:
        return " and ".join(part.describe() for part in self.parts)


@dataclass(frozen=True)
class NoisyLabels(Images):
    """A random `share` of the labels is drawn again, uniformly from all classes, so some of them stay right."""

    clean: Images
    share: float
    seed: int

    stored: ClassVar[bool] = False

    def compute(self, workspace: Workspace) -> Tensors:
        clean, generator = workspace.get(self.clean), torch.Generator().manual_seed(self.seed)
        y = clean["y"].clone()
        redrawn = torch.randperm(len(y), generator=generator)[: round(self.share * len(y))]
        y[redrawn] = torch.randint(self.layout(workspace).classes, redrawn.shape, generator=generator)
        return {"x": clean["x"], "y": y}

    def layout(self, workspace: Workspace) -> Layout:
        return self.clean.layout(workspace)

    def describe(self) -> str:
        return f"{self.clean.describe()} with {self.share:.0%} random labels"
