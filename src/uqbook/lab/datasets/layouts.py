"""The size and shape of an image set, and those of the official ones."""

from typing import NamedTuple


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
