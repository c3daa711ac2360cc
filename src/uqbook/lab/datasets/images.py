"""Image sets: the data folder's `<name>/<split>.npz`, and the few thousand images that come with the install."""

import functools
import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import torch

from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Bench, Job

PACKED = Path(__file__).parent / "packed"


class Layout(NamedTuple):
    images: int
    channels: int
    side: int
    classes: int


def _official(train: int, test: int, *rest: int) -> dict[str, Layout]:
    return {"train": Layout(train, *rest), "test": Layout(test, *rest)}


_CORRUPTIONS = (
    *("gaussian_noise", "shot_noise", "impulse_noise", "defocus_blur", "glass_blur", "motion_blur", "zoom_blur"),
    *("snow", "frost", "fog", "brightness", "contrast", "elastic_transform", "pixelate", "jpeg_compression"),
    *("speckle_noise", "gaussian_blur", "spatter", "saturate"),
)
CIFAR10_C_SPLITS = [f"{corruption}-{severity}" for corruption in _CORRUPTIONS for severity in range(1, 6)]

# Lets a dry run estimate its time before anything is downloaded.
OFFICIAL = {
    "mnist": _official(60_000, 10_000, 1, 28, 10),
    "fashion-mnist": _official(60_000, 10_000, 1, 28, 10),
    "cifar10": _official(50_000, 10_000, 3, 32, 10),
    "cifar100": _official(50_000, 10_000, 3, 32, 100),
    "svhn": _official(73_257, 26_032, 3, 32, 10),
    "tiny-imagenet": _official(100_000, 10_000, 3, 32, 200),
    "lsun": {"test": Layout(10_000, 3, 32, 1)},
    "cifar10-c": dict.fromkeys(CIFAR10_C_SPLITS, Layout(10_000, 3, 32, 10)),
    "ambiguous-mnist": _official(60_000, 60_000, 1, 28, 10),
}


@dataclass(frozen=True)
class Images(Job):
    """A job whose result has `x`, uint8 of shape (images, channels, height, width), and labels `y`."""

    def layout(self, bench: Bench) -> Layout:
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

    def path(self, bench: Bench) -> Path:
        return (PACKED if self.packed else bench.data) / self.name / f"{self.split}.npz"

    def fetch(self, bench: Bench) -> None:
        """Download the split unless it is there."""
        if not self.path(bench).exists():
            from uqbook.lab.datasets.downloads import download

            download(self.name, self.split, bench.data)

    def compute(self, bench: Bench) -> Tensors:
        self.fetch(bench)
        x, y, _ = _read(self.path(bench))
        if self.count is None or self.count >= len(y):
            return {"x": x, "y": y}
        chosen = torch.randperm(len(y), generator=torch.Generator().manual_seed(0))[: self.count]
        return {"x": x[chosen], "y": y[chosen]}

    def contents(self, bench: Bench) -> str:
        return _read(self.path(bench))[2]

    def layout(self, bench: Bench) -> Layout:
        if self.path(bench).exists() or self.split not in OFFICIAL.get(self.name, {}):
            self.fetch(bench)
            x, y, _ = _read(self.path(bench))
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
