"""Jobs that turn trained networks into the logits of posterior samples."""

from dataclasses import dataclass
from typing import ClassVar

from torch.utils.data import DataLoader, TensorDataset

from uqbook import posteriors
from uqbook.lab.datasets.images import Images
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.hardware import seconds_per_image
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.models.training import Trained


@dataclass(frozen=True)
class Samples(Job):
    """A posterior over cached networks."""

    stored: ClassVar[bool] = False

    @property
    def single(self) -> Trained:
        """The network of sample 0."""
        return next(need for need in self.needs() if isinstance(need, Trained))

    @property
    def passes(self) -> int:
        """How many times an image goes through a network."""
        return 1

    def posterior(self, workspace: Workspace) -> posteriors.Posterior:
        raise NotImplementedError

    def describe(self) -> str:
        kind = type(self).__name__.removesuffix("Samples").lower()
        return f"{kind} of {self.single.network.architecture}, seed {self.single.seed}"


@dataclass(frozen=True)
class EnsembleSamples(Samples):
    members: tuple[Trained, ...]
    epoch: int | None = None  # a snapshot; None is the finished network

    @property
    def passes(self) -> int:
        return len(self.members)

    def posterior(self, workspace: Workspace) -> posteriors.Posterior:
        return posteriors.Ensemble([member.model(workspace, self.epoch) for member in self.members])


@dataclass(frozen=True)
class DropoutSamples(Samples):
    trained: Trained
    samples: int

    @property
    def passes(self) -> int:
        return self.samples

    def posterior(self, workspace: Workspace) -> posteriors.Posterior:
        return posteriors.Dropout(self.trained.model(workspace), self.samples, self.trained.seed)


@dataclass(frozen=True)
class LaplaceSamples(Samples):
    trained: Trained
    samples: int

    stored: ClassVar[bool] = True

    def compute(self, workspace: Workspace) -> Tensors:
        model, (x, y) = self.trained.model(workspace), self.trained.parts(workspace)[0]
        # Only the last layer's curvature is needed, so the body runs once and without gradients.
        features = posteriors.Ensemble([model[:-1]]).logits(x)[:, 0]
        loader = DataLoader(TensorDataset(features, y.cpu()), batch_size=1000)
        return {"draws": posteriors.Laplace(model[-1:], loader, self.samples, self.trained.seed).draws}

    def posterior(self, workspace: Workspace) -> posteriors.Posterior:
        model = self.trained.model(workspace)
        return posteriors.LastLayer(model, model[-1], workspace.get(self)["draws"])  # type: ignore[arg-type]

    def seconds(self, workspace: Workspace) -> float:
        return forward_seconds(self.trained, self.trained.images, workspace)


@dataclass(frozen=True)
class Logits(Job):
    """`logits` of shape (inputs, samples, classes), with the images' labels `y`."""

    samples: Samples
    images: Images

    def compute(self, workspace: Workspace) -> Tensors:
        images = workspace.get(self.images)
        wanted, found = self.samples.single.images.layout(workspace)[1:3], tuple(images["x"].shape[1:3])
        if wanted != found:
            raise ValueError(
                f"{self.images.describe()} has (channels, side) {found}, but the network was trained on {wanted}."
            )
        return {"logits": self.samples.posterior(workspace).logits(images["x"], workspace.batch_size), "y": images["y"]}

    def seconds(self, workspace: Workspace) -> float:
        return self.samples.passes * forward_seconds(self.samples.single, self.images, workspace)

    def describe(self) -> str:
        return f"logits of {self.samples.describe()}, on {self.images.describe()}"


def forward_seconds(trained: Trained, images: Images, workspace: Workspace) -> float:
    return images.layout(workspace).images * seconds_per_image(
        trained.network, trained.images.layout(workspace), workspace.device
    )
