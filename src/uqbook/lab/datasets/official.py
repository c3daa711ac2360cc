"""Where each split of each known data set comes from, and how it is read."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from torchvision.datasets import CIFAR10, CIFAR100, MNIST, SVHN, FashionMNIST

from uqbook.lab.datasets import formats
from uqbook.lab.datasets.layouts import CIFAR10_C_SPLITS


class File(NamedTuple):
    url: str
    md5: str

    @property
    def name(self) -> str:
        return self.url.partition("?")[0].rpartition("/")[2]


class Source(NamedTuple):
    read: Callable[..., formats.Labelled]  # takes the split, then a path for each file
    files: tuple[File, ...]


def _idx(kind: type[MNIST]) -> dict[str, Source]:
    files = tuple(File(kind.mirrors[0] + name, md5) for name, md5 in kind.resources)
    return {"train": Source(formats.read_idx, files[:2]), "test": Source(formats.read_idx, files[2:])}


def _cifar(kind: type[CIFAR10]) -> dict[str, Source]:
    return dict.fromkeys(SPLITS, Source(partial(formats.read_cifar, kind), (File(kind.url, kind.tgz_md5),)))


SPLITS = ("train", "test")
AMBIGUOUS = "https://github.com/BlackHC/ddu_dirty_mnist/releases/download/data-v1.0.0/"
AMBIGUOUS_MNIST = (
    File(AMBIGUOUS + "amnist_samples.pt", "4f7865093b1d28e34019847fab917722"),
    File(AMBIGUOUS + "amnist_labels.pt", "3bfc055a9f91a76d8d493e8b898c3c95"),
)
# These three addresses are those of Schweighofer et al.'s code, which has no checksums. The sums are other loaders'.
TINY_IMAGENET = File("http://cs231n.stanford.edu/tiny-imagenet-200.zip", "90528d7ca1a48142e341f4ef8d21d0de")
LSUN = File("https://www.dropbox.com/s/moqh2wh8696c3yl/LSUN_resize.tar.gz?dl=1", "278b7b31c8cb7e804a1465a8ce03a2dc")
CIFAR10_C = File(
    "https://zenodo.org/record/2535967/files/CIFAR-10-C.tar?download=1", "56bf5dcef84df0e2308c6dcbcbbd8499"
)
# By Peterson, Battleday, Griffiths and Russakovsky, under CC BY-NC-SA 4.0. It holds votes and no images.
CIFAR10H = File(
    "https://raw.githubusercontent.com/jcpeterson/cifar-10h/48da312b193b82e6939ec20f23d1f09cbdd849c8"
    "/data/cifar10h-counts.npy",
    "f1284b6fba48a67d3db69bbafb5685ad",
)

SOURCES: dict[str, dict[str, Source]] = {
    "mnist": _idx(MNIST),
    "fashion-mnist": _idx(FashionMNIST),
    "cifar10": _cifar(CIFAR10),
    "cifar100": _cifar(CIFAR100),
    "svhn": {split: Source(formats.read_svhn, (File(*SVHN.split_list[split][::2]),)) for split in SPLITS},
    "tiny-imagenet": dict.fromkeys(SPLITS, Source(formats.read_tiny_imagenet, (TINY_IMAGENET,))),
    "lsun": {"test": Source(formats.read_lsun, (LSUN,))},
    "cifar10-c": dict.fromkeys(CIFAR10_C_SPLITS, Source(formats.read_cifar10_c, (CIFAR10_C,))),
    "ambiguous-mnist": dict.fromkeys(SPLITS, Source(formats.read_ambiguous_mnist, AMBIGUOUS_MNIST)),
}
