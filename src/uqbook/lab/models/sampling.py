"""Jobs that turn trained networks into the logits of posterior samples."""

from dataclasses import dataclass
from typing import ClassVar, cast

from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from uqbook import posteriors
from uqbook.lab.datasets.images import Images
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.engine.seeds import seeded
from uqbook.lab.models.costs import seconds_per_image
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
    masks: str = "shared"  # or "per-input", as the authors draw them

    @property
    def passes(self) -> int:
        return self.samples

    def posterior(self, workspace: Workspace) -> posteriors.Posterior:
        return posteriors.Dropout(self.trained.model(workspace), self.samples, self.trained.seed, self.masks)


@dataclass(frozen=True)
class LaplaceSamples(Samples):
    trained: Trained
    samples: int
    augmented: bool = False  # fit on one augmented pass over the images, as the authors do
    redraw: int = 0  # draw anew for every so many images (the authors: 256); 0 keeps one set of draws

    stored: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if self.redraw < 0:
            raise ValueError(f"redraw is a number of images, or 0 for never, not {self.redraw}.")

    def compute(self, workspace: Workspace) -> Tensors:
        model, (x, y) = self.trained.model(workspace), self.trained.divided(workspace)[0]
        if self.augmented:
            epoch = self.trained.recipe.epochs  # the one that would follow training
            with seeded(workspace.device, self.trained.seed, epoch + 1):
                x, y = self.trained.recipe.shuffled(x, y, epoch)
        # Only the last layer's curvature is needed, so the body runs once and without gradients.
        features = posteriors.Ensemble([model[:-1]]).logits(x)[:, 0]
        loader = DataLoader(TensorDataset(features, y.cpu()), batch_size=1000)
        fitted = posteriors.Laplace(model[-1:], loader, self.samples, self.trained.seed)
        return fitted.factors if self.redraw else {"draws": fitted.draws}

    def posterior(self, workspace: Workspace) -> posteriors.Posterior:
        model = self.trained.model(workspace)
        layer, fitted = cast(nn.Linear, model[-1]), workspace.get(self)
        if self.redraw:
            return posteriors.Redrawn(model, layer, fitted, self.samples, self.trained.seed, self.redraw)
        return posteriors.LastLayer(model, layer, fitted["draws"])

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

    def size(self, workspace: Workspace) -> int:
        trained_on = self.samples.single.images.layout(workspace)
        samples, classes = getattr(self.samples, "samples", self.samples.passes), trained_on.classes
        return 4 * self.images.layout(workspace).images * samples * classes

    def describe(self) -> str:
        return f"logits of {self.samples.describe()}, on {self.images.describe()}"


def forward_seconds(trained: Trained, images: Images, workspace: Workspace) -> float:
    return images.layout(workspace).images * seconds_per_image(
        trained.network, trained.images.layout(workspace), workspace.device
    )
