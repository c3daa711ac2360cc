"""The feature-space density of Deep Deterministic Uncertainty (Mukhoti et al., 2023): a Gaussian for each class."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch.distributions import MultivariateNormal

from uqbook.lab.datasets.images import Images
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.models.sampling import forward_seconds
from uqbook.lab.models.training import Trained
from uqbook.posteriors import Ensemble

# Units that never fire leave a covariance singular. Its diagonal gains this share of the features' mean variance.
RIDGE = 1e-4


@dataclass(frozen=True)
class NegativeLogDensity(Job):
    """Of the last hidden layer, for each image of each of `sets`, under the keys "0", "1", ..."""

    trained: Trained
    sets: tuple[Images, ...]

    stored_as: ClassVar[str] = "Surprise"

    def compute(self, workspace: Workspace) -> Tensors:
        body = Ensemble([self.trained.model(workspace)[:-1]])
        x, y = self.trained.divided(workspace)[0]
        seen = body.logits(x)[:, 0]
        return {
            str(place): -log_density(seen, y.cpu(), body.logits(workspace.get(images)["x"])[:, 0])
            for place, images in enumerate(self.sets)
        }

    def seconds(self, workspace: Workspace) -> float:
        return sum(forward_seconds(self.trained, images, workspace) for images in (self.trained.images, *self.sets))

    def describe(self) -> str:
        return f"feature density of {self.trained.network.architecture}, seed {self.trained.seed}"


def log_density(features: torch.Tensor, labels: torch.Tensor, at: torch.Tensor) -> torch.Tensor:
    """Fit a Gaussian to each class's `features`, weigh it by its share, and evaluate the mixture `at` points."""
    features, at = features.double(), at.double()
    ridge = RIDGE * features.var(0).mean() * torch.eye(features.shape[1])
    terms = []
    for label in labels.unique():
        own = labels == label
        gaussian = MultivariateNormal(features[own].mean(0), features[own].T.cov(correction=0) + ridge)
        terms.append(gaussian.log_prob(at) + own.double().mean().log())
    return torch.stack(terms).logsumexp(0)
