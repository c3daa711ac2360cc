"""The variational autoencoder behind Ambiguous-MNIST (Kirsch et al., appendix A), and the digits that it mixes."""

from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar

import torch
from torch import nn
from torch.nn import functional as F

from uqbook.lab.datasets.images import Images
from uqbook.lab.datasets.layouts import Layout
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.checkpoints import Checkpoint
from uqbook.lab.engine.hardware import has_bfloat16
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.engine.seeds import seeded
from uqbook.lab.models.costs import seconds_per_image
from uqbook.lab.models.networks import Network

HIDDEN, LATENT = (512, 256), 32
BATCH_SIZE, LEARNING_RATE = 128, 1e-3
CHUNK = 5000  # images that are encoded or decoded at once


class VAE(nn.Module):
    """Works on flat images with pixels from 0 to 1. The decoder gives logits."""

    def __init__(self, pixels: int) -> None:
        super().__init__()
        self.encoder = _perceptron(pixels, *HIDDEN, 2 * LATENT)
        self.decoder = _perceptron(LATENT, *reversed(HIDDEN), pixels)

    def loss(self, x: torch.Tensor) -> torch.Tensor:
        """The negative evidence lower bound, in nats for each image."""
        mean, log_variance = self.encoder(x).float().chunk(2, -1)
        logits = self.decoder(mean + torch.randn_like(mean) * (log_variance / 2).exp())
        divergence = (mean**2 + log_variance.exp() - log_variance - 1).sum() / 2
        return (F.binary_cross_entropy_with_logits(logits.float(), x, reduction="sum") + divergence) / len(x)

    def means(self, x: torch.Tensor) -> torch.Tensor:
        return self.encoder(x)[:, :LATENT]


@dataclass(frozen=True)
class TrainedVAE(Job):
    """Adam, with the rate divided by five at each of the `milestones`."""

    images: Images
    epochs: int
    milestones: tuple[int, ...]
    seed: int

    mixed_precision: ClassVar[bool] = True

    def compute(self, workspace: Workspace) -> Tensors:
        x = _flat(workspace.get(self.images)["x"], workspace.device)
        model = self._build(workspace)
        optimiser = torch.optim.Adam(model.parameters(), fused=True)
        checkpoint = Checkpoint(workspace, self, model, [optimiser])
        autocast = torch.autocast(x.device.type, torch.bfloat16, enabled=has_bfloat16(x.device), cache_enabled=False)
        for epoch in checkpoint.steps(int(checkpoint.state.get("epoch", 0)), self.epochs):
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * 0.2 ** sum(epoch >= step for step in self.milestones)
            with seeded(workspace.device, self.seed, epoch + 1):
                for batch in torch.randperm(len(x), device=x.device).split(BATCH_SIZE):
                    with autocast:
                        loss = model.loss(x[batch])
                    loss.backward()
                    optimiser.step()
                    optimiser.zero_grad()
            checkpoint.state["epoch"] = torch.tensor(epoch + 1)
        return checkpoint.state | model.state_dict()

    def model(self, workspace: Workspace) -> VAE:
        model, weights = self._build(workspace), workspace.get(self)
        model.load_state_dict({name: weights[name] for name in model.state_dict()})
        return model.requires_grad_(False)

    def seconds(self, workspace: Workspace) -> float:
        layout = self.images.layout(workspace)
        like_it = Network("mlp", width=5.5)  # about as many weights
        return self.epochs * layout.images * seconds_per_image(like_it, layout, workspace.device, True)

    def describe(self) -> str:
        return f"train a VAE on {self.images.describe()}"

    def _build(self, workspace: Workspace) -> VAE:
        layout = self.images.layout(workspace)
        with seeded(workspace.device, self.seed):
            return VAE(layout.channels * layout.side**2).to(workspace.device)


@dataclass(frozen=True)
class Mixtures(Images):
    """`count` images, each decoded from a weighted mean of the codes of 2 to 4 `parents` of different classes.

    The weights are uniform on the simplex; with `halves`, two parents weigh the same. `y` is the class of the heaviest.
    """

    vae: TrainedVAE
    parents: Images
    count: int
    seed: int
    halves: bool = False

    def compute(self, workspace: Workspace) -> Tensors:
        parents = workspace.get(self.parents)
        with seeded(workspace.device, self.seed):
            chosen, weights = draw_parents(parents["y"], self.count, self.halves)
        x = decode_mixtures(self.vae.model(workspace), parents["x"], chosen, weights)
        return {"x": x, "y": parents["y"][chosen.gather(1, weights.argmax(1, keepdim=True))[:, 0]]}

    def layout(self, workspace: Workspace) -> Layout:
        return self.parents.layout(workspace)._replace(images=self.count)

    def describe(self) -> str:
        return f"{self.count} {'half-and-half ' * self.halves}mixtures of {self.parents.describe()}"


def draw_parents(y: torch.Tensor, count: int, halves: bool = False) -> tuple[torch.Tensor, torch.Tensor]:
    """Indices into `y` and their weights, both of shape (count, 4). Places that are not used weigh nothing."""
    sizes = y.bincount()
    if (sizes > 0).sum() < 4:
        raise ValueError("Mixing needs images of at least four classes.")
    classes = torch.multinomial((sizes > 0).float().expand(count, -1), 4)
    within = (torch.rand(count, 4, dtype=torch.float64) * sizes[classes]).long()
    chosen = y.argsort(stable=True)[(sizes.cumsum(0) - sizes)[classes] + within]
    if halves:
        return chosen, torch.tensor([0.5, 0.5, 0, 0]).expand(count, -1)
    weights = torch.empty(count, 4).exponential_() * (torch.arange(4) < torch.randint(2, 5, (count, 1)))
    return chosen, weights / weights.sum(1, keepdim=True)


def decode_mixtures(model: VAE, images: torch.Tensor, chosen: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """The uint8 image of each row's weighted mean of codes. `chosen` indexes the uint8 `images`."""
    device = next(model.parameters()).device
    x = _flat(images, device)
    codes = torch.cat([model.means(part) for part in x.split(CHUNK)])
    # A VAE draws faintly. The authors' code restores the originals' mean and deviation, then raises the contrast.
    redrawn = model.decoder(codes[:CHUNK]).sigmoid()
    gain = x[:CHUNK].std() / redrawn.std()
    offset = x[:CHUNK].mean() - gain * redrawn.mean()
    parts = []
    for index, weight in zip(chosen.to(device).split(CHUNK), weights.to(device).split(CHUNK), strict=True):
        pixels = gain * model.decoder((weight[..., None] * codes[index]).sum(1)).sigmoid() + offset
        parts.append(((1.2 * pixels - 0.15).clamp(0, 1) * 255).round().to("cpu", torch.uint8))
    return torch.cat(parts).view(-1, *images.shape[1:])


def _perceptron(*sizes: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _flat(images: torch.Tensor, device: str | torch.device) -> torch.Tensor:
    return images.to(device).flatten(1) / 255
