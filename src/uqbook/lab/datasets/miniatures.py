"""Tiny imitations of every official data set, for the `rehearsal` profile.

The pictures are the digits and clothes that come with the install, tinted where colour is needed. They are written in
the official file formats and read back by the readers of the real files. No number from them means anything.
"""

import gzip
import io
import pickle
import struct
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import torch
from filelock import FileLock
from PIL import Image

from uqbook.files.output import replacing
from uqbook.lab.datasets import official
from uqbook.lab.datasets.downloads import store
from uqbook.lab.datasets.formats import SEVERITIES, Labelled
from uqbook.lab.datasets.images import PACKED
from uqbook.lab.datasets.layouts import CIFAR10_C_SPLITS
from uqbook.lab.datasets.votes import CIFAR10H, VOTES

FOLDER = "miniatures-v1"  # Raise the number when the pictures change.
DIGITS = {"train": 1500, "test": 200}
PHOTOS = {"train": 200, "test": 60}
TINTS = np.random.default_rng(0).uniform(0.3, 1, (20, 3))

Files = dict[str, bytes]


def miniature_folder(cache: Path) -> Path:
    """A data folder of its own, so that no imitation is ever taken for the real set."""
    folder = cache / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        for name, splits in official.SOURCES.items():
            missing = {
                split: source for split, source in splits.items() if not (folder / name / f"{split}.npz").exists()
            }
            if not missing:
                continue
            with tempfile.TemporaryDirectory() as originals:
                for file, content in WRITERS[name]().items():
                    Path(originals, file).write_bytes(content)
                for split, source in missing.items():
                    images = source.read(split, *(Path(originals, file.name) for file in source.files))
                    store(folder / name / f"{split}.npz", *images)
        if not (folder / CIFAR10H).exists():
            (folder / CIFAR10H).parent.mkdir(exist_ok=True)
            with replacing(folder / CIFAR10H) as draft:
                draft.write_bytes(_cifar10h())
    return folder


def _grey(name: str, split: str, count: int) -> Labelled:
    with np.load(PACKED / name / f"{split}.npz") as packed:
        return packed["x"][:count], packed["y"][:count]


def _tinted(name: str, split: str, tints: int, count: int = 0) -> Labelled:
    """32 x 32 pixels in colour, with a class for each pair of a tint and an original class."""
    x, y = _grey(name, split, count or PHOTOS[split])
    y = y.copy()
    y[tints - 1] = 9  # The last class must occur, since it sets their number.
    tint = np.arange(len(y)) % tints
    pixels = np.pad(x, [(0, 0), (2, 2), (2, 2)])[..., None] * TINTS[(tint + tints) % len(TINTS), None, None]
    return pixels.astype(np.uint8), 10 * tint + y


def _saved(save: Callable[[io.BytesIO], Any]) -> bytes:
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def _tar(members: Files, compressed: bool = True) -> bytes:
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return gzip.compress(stream.getvalue(), 1) if compressed else stream.getvalue()


def _jpeg(pixels: np.ndarray, side: int) -> bytes:
    return _saved(partial(Image.fromarray(pixels).resize((side, side)).save, format="JPEG"))


def _idx(name: str) -> Files:
    def file(array: np.ndarray) -> bytes:
        header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
        return gzip.compress(header + array.astype(np.uint8).tobytes(), 1)

    return {
        each.name: file(array)
        for split, source in official.SOURCES[name].items()
        for each, array in zip(source.files, _grey(name, split, DIGITS[split]), strict=True)
    }


def _cifar(kind: Any, pictures: str, tints: int, labels: str) -> Files:
    members = {}
    for split, listing in {"train": kind.train_list, "test": kind.test_list}.items():
        x, y = _tinted(pictures, split, tints)
        for (batch, _), rows in zip(listing, np.array_split(np.arange(len(y)), len(listing)), strict=True):
            planes = x[rows].transpose(0, 3, 1, 2).reshape(len(rows), -1)
            members[f"{kind.base_folder}/{batch}"] = pickle.dumps({"data": planes, labels: y[rows].tolist()})
    return {kind.filename: _tar(members)}


def _svhn() -> Files:
    files = {}
    for split in official.SPLITS:
        x, y = _tinted("mnist", split, 1)
        arrays = {"X": 255 - x.transpose(1, 2, 3, 0), "y": np.where(y, y, 10).astype(np.uint8)[:, None]}
        files[f"{split}_32x32.mat"] = _saved(partial(scipy.io.savemat, mdict=arrays))
    return files


def _tiny_imagenet() -> Files:
    stream, (train, test) = io.BytesIO(), (zip(*_tinted("mnist", s, 20), strict=True) for s in official.SPLITS)
    members: dict[str, bytes | str] = {"wnids.txt": "".join(f"n{label:08d}\n" for label in range(200))}
    members |= {f"train/n{y:08d}/images/n{y:08d}_{n}.JPEG": _jpeg(x, 64) for n, (x, y) in enumerate(train)}
    annotations = []
    for n, (x, y) in enumerate(test):
        members[f"val/images/val_{n}.JPEG"] = _jpeg(x, 64)
        annotations.append(f"val_{n}.JPEG\tn{y:08d}\t0\t0\t63\t63\n")
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in (members | {"val/val_annotations.txt": "".join(annotations)}).items():
            archive.writestr(f"tiny-imagenet-200/{name}", content)
    return {official.TINY_IMAGENET.name: stream.getvalue()}


def _lsun() -> Files:
    pictures = 255 - _tinted("fashion-mnist", "test", 7)[0]
    return {
        official.LSUN.name: _tar({f"LSUN_resize/LSUN_resize/{n}.jpg": _jpeg(x, 32) for n, x in enumerate(pictures)})
    }


def _cifar10_c() -> Files:
    """Every corruption is noise that grows with the severity."""
    x, y = _tinted("mnist", "test", 1, count=10)
    rng, arrays = np.random.default_rng(0), {"labels": np.tile(y, SEVERITIES)}
    for name in dict.fromkeys(split.rpartition("-")[0] for split in CIFAR10_C_SPLITS):
        noisy = [x + rng.normal(0, 10 * (severity + 1), x.shape) for severity in range(SEVERITIES)]
        arrays[name] = np.concatenate(noisy).clip(0, 255).astype(np.uint8)
    members = {f"CIFAR-10-C/{name}.npy": _saved(partial(np.save, arr=array)) for name, array in arrays.items()}
    return {official.CIFAR10_C.name: _tar(members, compressed=False)}


def _cifar10h() -> bytes:
    """Every other image gets some votes at random."""
    _, y = _tinted("mnist", "test", 1)
    stray = np.arange(len(y))[:, None] % 2 * 0.3
    counts = np.random.default_rng(0).multinomial(VOTES, (1 - stray) * np.eye(10)[y] + stray / 10)
    return _saved(partial(np.save, arr=counts))


def _ambiguous_mnist() -> Files:
    """Double exposures of two digits, with five labels of each."""
    x, y = (torch.from_numpy(array) for array in _grey("mnist", "train", 200))
    tensors = [(x / 255).view(-1, 2, 1, 28, 28).mean(1), y.view(-1, 2).repeat(1, 5)]
    files = zip(official.AMBIGUOUS_MNIST, tensors, strict=True)
    return {file.name: _saved(partial(torch.save, tensor)) for file, tensor in files}


WRITERS: dict[str, Callable[[], Files]] = {
    "mnist": partial(_idx, "mnist"),
    "fashion-mnist": partial(_idx, "fashion-mnist"),
    "cifar10": partial(_cifar, official.CIFAR10, "mnist", 1, "labels"),
    "cifar100": partial(_cifar, official.CIFAR100, "fashion-mnist", 10, "fine_labels"),
    "svhn": _svhn,
    "tiny-imagenet": _tiny_imagenet,
    "lsun": _lsun,
    "cifar10-c": _cifar10_c,
    "ambiguous-mnist": _ambiguous_mnist,
}
