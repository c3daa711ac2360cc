"""Readers of the data sets' official files. Each gives uint8 images, (N, H, W) or (N, H, W, 3), and their labels."""

import io
import pickle
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import numpy as np
import scipy.io
import torch
from PIL import Image
from torchvision import datasets
from torchvision.datasets.utils import extract_archive
from tqdm import tqdm

Labelled = tuple[np.ndarray, np.ndarray]

SIDE = 32
SEVERITIES = 5


def read_idx(split: str, images: Path, labels: Path) -> Labelled:
    with tempfile.TemporaryDirectory(dir=images.parent) as folder:
        for path in (images, labels):
            extract_archive(path, folder)
        x = datasets.mnist.read_image_file(str(Path(folder, images.stem)))
        return x.numpy(), datasets.mnist.read_label_file(str(Path(folder, labels.stem))).numpy()


def read_cifar(kind: type[datasets.CIFAR10], split: str, path: Path) -> Labelled:
    """The batches are pickles, which is safe only because the archive has passed its checksum."""
    names = [f"{kind.base_folder}/{name}" for name, _ in (kind.train_list if split == "train" else kind.test_list)]
    with tarfile.open(path) as archive:
        batches = [pickle.loads(_member(archive, name), encoding="latin1") for name in names]
    planes = np.concatenate([batch["data"] for batch in batches]).reshape(-1, 3, SIDE, SIDE)
    labels = np.concatenate([batch.get("labels") or batch["fine_labels"] for batch in batches])
    return planes.transpose(0, 2, 3, 1), labels


def read_svhn(split: str, file: Path) -> Labelled:
    """The digit 0 gets the label 0, where the file has 10."""
    found = scipy.io.loadmat(file)
    return found["X"].transpose(3, 0, 1, 2), found["y"].ravel() % 10


def read_tiny_imagenet(split: str, path: Path) -> Labelled:
    """Resized to 32 x 32. "test" is the validation split, as the test split has no labels."""
    root = "tiny-imagenet-200"
    with zipfile.ZipFile(path) as archive:
        if split == "train":
            names = sorted(name for name in archive.namelist() if name.startswith(f"{root}/train/"))
            files = {name: PurePosixPath(name).parts[2] for name in names if name.endswith(".JPEG")}
        else:
            rows = map(str.split, archive.read(f"{root}/val/val_annotations.txt").decode().splitlines())
            files = {f"{root}/val/images/{name}": wordnet_id for name, wordnet_id, *_ in rows}
        classes = sorted(archive.read(f"{root}/wnids.txt").decode().split())
        return _decoded(map(archive.read, files), len(files)), np.searchsorted(classes, list(files.values()))


def read_lsun(split: str, path: Path) -> Labelled:
    """The resized test images of Liang et al.'s ODIN. They have no classes, so every label is 0."""
    with tarfile.open(path) as archive:
        files = {member.name: _member(archive, member) for member in archive if member.name.endswith(".jpg")}
    images = [files[name] for name in sorted(files) if not PurePosixPath(name).name.startswith(".")]
    return _decoded(images, len(images)), np.zeros(len(images), int)


def read_cifar10_c(split: str, path: Path) -> Labelled:
    """`split` is "<corruption>-<severity>". Each array holds the five severities one after another."""
    corruption, _, severity = split.rpartition("-")
    with tarfile.open(path) as archive:
        x, y = (np.load(io.BytesIO(_member(archive, f"CIFAR-10-C/{name}.npy"))) for name in (corruption, "labels"))
    return np.split(x, SEVERITIES)[int(severity) - 1], np.split(y, SEVERITIES)[int(severity) - 1]


def read_ambiguous_mnist(split: str, samples: Path, labels: Path) -> Labelled:
    """One row for each image and each of its labels. The first half of the images is for training.

    The file holds floats from 0 to 1, of shape (images, 1, 28, 28); the authors' loader normalises them afterwards.
    """
    x, y = (torch.load(path, "cpu", weights_only=True).chunk(2)[split == "test"] for path in (samples, labels))
    pixels = (255 * x[:, 0]).round().clamp(0, 255).byte()
    return pixels.repeat_interleave(y.shape[1], dim=0).numpy(), y.flatten().numpy()


def _member(archive: tarfile.TarFile, member: str | tarfile.TarInfo) -> bytes:
    stream = archive.extractfile(member)
    assert stream is not None  # The archive has passed its checksum.
    return stream.read()


def _decoded(files: Iterable[bytes], count: int) -> np.ndarray:
    images = (
        Image.open(io.BytesIO(content)).convert("RGB")
        for content in tqdm(files, "Decoding", count, unit="image", delay=2)
    )
    return np.stack([np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR)) for image in images])
