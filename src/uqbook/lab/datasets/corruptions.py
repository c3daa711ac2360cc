"""CIFAR-10-C's corruptions: the official files, or a stand-in made with the imagecorruptions package."""

import warnings
from dataclasses import dataclass

import numpy as np
import torch

from uqbook.lab.datasets.images import Images, Split
from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Workspace

# As in Schweighofer et al.'s code, which has gaussian_blur in place of CIFAR-10-C's glass_blur.
CORRUPTIONS = (
    *("gaussian_noise", "shot_noise", "impulse_noise", "defocus_blur", "gaussian_blur", "motion_blur", "zoom_blur"),
    *("snow", "frost", "fog", "brightness", "contrast", "elastic_transform", "pixelate", "jpeg_compression"),
)
SEVERITIES = (1, 2, 3, 4, 5)
SMALLEST_SIDE = 32  # that the package accepts


@dataclass(frozen=True)
class Corrupted(Images):
    """`count` images under each corruption in turn. The package's strengths are ImageNet-C's, harsher on small images.

    Each corruption takes other images, the same at every severity.
    """

    images: Split
    severity: int
    count: int

    def compute(self, workspace: Workspace) -> Tensors:
        images = workspace.get(self.images)
        chosen = torch.arange(len(CORRUPTIONS) * self.count) % len(images["y"])
        state = np.random.get_state()  # The package draws from NumPy's global generator.
        try:
            np.random.seed(self.severity)
            x = [
                corrupt(image, CORRUPTIONS[place // self.count], self.severity)
                for place, image in enumerate(images["x"][chosen].permute(0, 2, 3, 1).numpy())
            ]
        finally:
            np.random.set_state(state)
        return {"x": torch.from_numpy(np.stack(x)).permute(0, 3, 1, 2), "y": images["y"][chosen]}

    def layout(self, workspace: Workspace) -> Layout:
        return self.images.layout(workspace)._replace(images=len(CORRUPTIONS) * self.count)

    def seconds(self, workspace: Workspace) -> float:
        return 0.0015 * self.layout(workspace).images

    def describe(self) -> str:
        return f"{self.images.describe()} corrupted at severity {self.severity}"


def corrupt(image: np.ndarray, corruption: str, severity: int) -> np.ndarray:
    """One uint8 image of shape (height, width, channels). A small one is padded for the while."""
    import imagecorruptions

    side, channels = image.shape[1:]
    margin = max(0, SMALLEST_SIDE - side + 1) // 2
    padded = np.pad(image, [(margin, margin), (margin, margin), (0, 0)], mode="edge").repeat(3 // channels, axis=2)
    own_seed = {"seed": np.random.randint(2**31)} if corruption == "impulse_noise" else {}
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        result = imagecorruptions.corrupt(padded, severity, corruption, **own_seed)
    return result[margin : margin + side, margin : margin + side, :channels]
