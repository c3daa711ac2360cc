"""Image sets: the data folder's `<name>/<split>.npz`, and the few thousand images that come with the install."""

import functools
import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch

from uqbook.lab.datasets.layouts import OFFICIAL, Layout
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Job, Workspace

PACKED = Path(__file__).parent / "packed"


@dataclass(frozen=True)
class Images(Job):
    """A job whose result has `x`, uint8 of shape (images, channels, height, width), and labels `y`."""

    def layout(self, workspace: Workspace) -> Layout:
        """The result's size, without computing it."""
        raise NotImplementedError


@dataclass(frozen=True)
class Split(Images):
    """One split of a data set, or a fixed random subset of `count` images. Smaller subsets lie within larger ones."""

    name: str
    split: str
    count: int | None = None
    packed: bool = False

    stored: ClassVar[bool] = False

    def path(self, workspace: Workspace) -> Path:
        return (PACKED if self.packed else workspace.data) / self.name / f"{self.split}.npz"

    def fetch(self, workspace: Workspace) -> None:
        """Download the split unless it is there."""
        if not self.path(workspace).exists():
            from uqbook.lab.datasets.downloads import download

            download(self.name, self.split, workspace.data)

    def compute(self, workspace: Workspace) -> Tensors:
        self.fetch(workspace)
        x, y, _ = _read(self.path(workspace))
        if self.count is None or self.count >= len(y):
            return {"x": x, "y": y}
        chosen = torch.randperm(len(y), generator=torch.Generator().manual_seed(0))[: self.count]
        return {"x": x[chosen], "y": y[chosen]}

    def contents(self, workspace: Workspace) -> str:
        return _read(self.path(workspace))[2]

    def layout(self, workspace: Workspace) -> Layout:
        if self.path(workspace).exists() or self.split not in OFFICIAL.get(self.name, {}):
            self.fetch(workspace)
            x, y, _ = _read(self.path(workspace))
            whole = Layout(len(x), x.shape[1], x.shape[2], int(y.max()) + 1)
        else:
            whole = OFFICIAL[self.name][self.split]
        return whole._replace(images=min(whole.images, self.count or whole.images))

    def describe(self) -> str:
        return f"{self.name}/{self.split}" + (f"[{self.count}]" if self.count else "")


def _read(path: Path) -> tuple[torch.Tensor, torch.Tensor, str]:
    status = path.stat()
    return _read_version(path, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=16)
def _read_version(path: Path, modified: int, size: int) -> tuple[torch.Tensor, torch.Tensor, str]:
    """The images, their labels and the SHA-256 of both."""
    try:
        with np.load(path) as archive:
            x, y = archive["x"], archive["y"]
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError, TypeError) as error:
        raise ValueError(f"{path} is not an .npz archive with the arrays x and y ({error}).") from error
    if x.dtype != np.uint8 or x.shape[3:] not in {(), (1,), (3,)} or x.ndim < 3 or x.shape[1] != x.shape[2]:
        raise ValueError(
            f"{path}: x must hold square uint8 images, (N, H, W) or (N, H, W, 3), not {x.dtype} of shape {x.shape}."
        )
    if y.shape != x.shape[:1] or not len(y) or y.dtype.kind not in "iu" or y.min() < 0:
        raise ValueError(
            f"{path}: y must hold one integer from 0 up for each of the {len(x)} images, not {y.dtype} {y.shape}."
        )
    x, y = np.ascontiguousarray(x), y.astype(np.int64)
    sha = hashlib.sha256(x.data)
    sha.update(y.data)
    images = torch.from_numpy(x.reshape(*x.shape[:3], -1)).permute(0, 3, 1, 2)
    return images, torch.from_numpy(y), sha.hexdigest()
