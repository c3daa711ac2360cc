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

# A stand-in for SVHN, made of its test images alone. The digits of one house number are neighbours in the file and
# overlap in the picture, so the cut is not random.
CUT_FROM = {
    ("svhn-part", "train"): ("svhn", "test", slice(8000)),
    ("svhn-part", "test"): ("svhn", "test", slice(8000, None)),
}


@dataclass(frozen=True)
class Images(Job):
    """A job whose result has `x`, uint8 of shape (images, channels, height, width), and labels `y`."""

    def layout(self, workspace: Workspace) -> Layout:
        """The result's size, without computing it."""
        raise NotImplementedError

    def size(self, workspace: Workspace) -> int:
        layout = self.layout(workspace)
        return layout.images * layout.channels * layout.side**2


@dataclass(frozen=True)
class Split(Images):
    """One split of a data set, or a random subset of `count` images. A seed's smaller subsets lie within its larger.

    With a seed other than 0, the whole split comes in a random order too.
    """

    name: str
    split: str
    count: int | None = None
    packed: bool = False
    seed: int = 0

    stored: ClassVar[bool] = False

    @property
    def source(self) -> tuple[str, str, slice]:
        """The data set and split whose file holds the images, and their rows in it."""
        return CUT_FROM.get((self.name, self.split), (self.name, self.split, slice(None)))

    def path(self, workspace: Workspace) -> Path:
        name, split, _ = self.source
        return (PACKED if self.packed else workspace.data) / name / f"{split}.npz"

    def prepare(self, workspace: Workspace) -> None:
        """Download the split unless it is there."""
        if not self.path(workspace).exists():
            from uqbook.lab.datasets.downloads import download

            download(*self.source[:2], workspace.data)

    def compute(self, workspace: Workspace) -> Tensors:
        self.prepare(workspace)
        x, y = (array[self.source[2]] for array in _read(*_version(self.path(workspace))))
        if not len(y):
            raise ValueError(f"{self.path(workspace)} has too few images to cut {self.describe()} from.")
        if not self.seed and (self.count is None or self.count >= len(y)):
            return {"x": x, "y": y}
        chosen = torch.randperm(len(y), generator=torch.Generator().manual_seed(self.seed))[: self.count]
        return {"x": x[chosen], "y": y[chosen]}

    def contents(self, workspace: Workspace) -> str:
        return _summary(*_version(self.path(workspace)))[0]

    def layout(self, workspace: Workspace) -> Layout:
        name, split, rows = self.source
        if self.path(workspace).exists() or split not in OFFICIAL.get(name, {}):
            self.prepare(workspace)
            whole = _summary(*_version(self.path(workspace)))[1]
        else:
            whole = OFFICIAL[name][split]
        return whole._replace(images=len(range(whole.images)[rows][: self.count]))

    def describe(self) -> str:
        return f"{self.name}/{self.split}" + (f"[{self.count}]" if self.count else "")


def _version(path: Path) -> tuple[Path, int, int]:
    status = path.stat()
    return path, status.st_mtime_ns, status.st_size


@functools.cache
def _summary(path: Path, modified: int, size: int) -> tuple[str, Layout]:
    """The SHA-256 of the images and their labels, and their layout."""
    x, y = _read(path, modified, size)
    sha = hashlib.sha256(x.permute(0, 2, 3, 1).numpy().data)
    sha.update(y.numpy().data)
    return sha.hexdigest(), Layout(len(x), x.shape[1], x.shape[2], int(y.max()) + 1)


@functools.lru_cache(maxsize=16)
def _read(path: Path, modified: int, size: int) -> tuple[torch.Tensor, torch.Tensor]:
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
    images = torch.from_numpy(np.ascontiguousarray(x).reshape(*x.shape[:3], -1)).permute(0, 3, 1, 2)
    return images, torch.from_numpy(y.astype(np.int64))
