"""Three ways to sample models, behind one method: `logits(inputs)`, of shape (inputs, samples, classes).

Sample 0 is the single model. Sample n is the same model for every input, batch and call.
"""

import copy
import itertools
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F
from torch.utils.data import DataLoader

from uqbook.posteriors.precision import without_tf32


class Posterior:
    """A fixed set of models. Subclasses write `_sample`."""

    def __init__(self, models: Iterable[nn.Module]) -> None:
        self._models = nn.ModuleList(models)

    def logits(self, inputs: torch.Tensor | Iterable[Any], batch_size: int = 250) -> torch.Tensor:
        """Float32 logits on the CPU, of shape (inputs, samples, classes).

        `inputs` is a tensor, which is cut into batches of `batch_size`, or a DataLoader of `x` or `(x, y)`. The
        models run in evaluation mode, so BatchNorm uses its stored statistics, and get their own mode back afterwards.
        """
        if isinstance(inputs, np.ndarray):
            raise ValueError("Pass a tensor of the type that the model takes, such as torch.tensor(inputs).float().")
        device = next(itertools.chain(self._models.parameters(), [torch.empty(0)])).device
        batches = inputs.split(batch_size) if isinstance(inputs, torch.Tensor) else inputs
        with evaluating(self._models), torch.no_grad(), without_tf32():
            parts = [
                torch.stack(self._sample((x if isinstance(x, torch.Tensor) else x[0]).to(device), index), dim=1)
                .float()
                .cpu()
                for index, x in enumerate(batches)
            ]
        if not parts:
            raise ValueError("There are no inputs. An iterator that was used before is empty: pass a DataLoader.")
        return torch.cat(parts)

    def _sample(self, x: torch.Tensor, index: int) -> list[torch.Tensor]:
        raise NotImplementedError


class Ensemble(Posterior):
    """A deep ensemble (Lakshminarayanan et al., 2017): each trained model is a sample, and the first is the single one.

    >>> Ensemble([nn.Linear(4, 3) for _ in range(5)]).logits(torch.zeros(20, 4)).shape
    torch.Size([20, 5, 3])
    """

    def __init__(self, models: Iterable[nn.Module]) -> None:
        if isinstance(models, nn.Module) and not isinstance(models, nn.ModuleList):
            raise ValueError("An ensemble takes a list of models, not one model.")
        super().__init__(models)
        if not self._models:
            raise ValueError("An ensemble needs at least one model.")

    def _sample(self, x: torch.Tensor, index: int) -> list[torch.Tensor]:
        return [model(x) for model in self._models]


class Dropout(Posterior):
    """MC dropout (Gal and Ghahramani, 2016): one pass without dropout, then `samples - 1` fixed masks.

    A mask is drawn from `seed` and shared by all inputs, which must have one shape, batch axis first. Only
    `nn.Dropout` and `nn.Dropout1d` to `3d` layers count; calls of `F.dropout` stay off. With `masks="per-input"`
    each input has masks of its own, as in the paper.

    >>> model = nn.Sequential(nn.Linear(4, 16), nn.Dropout(0.2), nn.Linear(16, 3))
    >>> Dropout(model, samples=10).logits(torch.zeros(20, 4)).shape
    torch.Size([20, 10, 3])
    """

    def __init__(self, model: nn.Module, samples: int = 10, seed: int = 0, masks: str = "shared") -> None:
        super().__init__([model])
        if masks not in ("shared", "per-input"):
            raise ValueError(f'masks is "shared" or "per-input", not {masks!r}.')
        self._seed, self._masks = seed, masks
        kinds = (nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.Dropout3d)
        self._layers = [layer for layer in model.modules() if isinstance(layer, kinds) and 0 < layer.p < 1]
        if not self._layers:
            raise ValueError("The model has no dropout layer with 0 < p < 1, so all samples would be equal.")
        self._seeds = np.random.SeedSequence(seed).generate_state(_draws(samples)).tolist()

    def _sample(self, x: torch.Tensor, index: int) -> list[torch.Tensor]:
        if self._masks == "per-input":
            samples = [self._models[0](x)]
            with evaluating(self._models), torch.random.fork_rng([x.device] if x.is_cuda else []):
                source = torch.cuda.default_generators[x.device.index] if x.is_cuda else torch.default_generator
                source.manual_seed(batch_seed(self._seed, index, [x]))
                for layer in self._layers:
                    layer.training = True
                return samples + [self._models[0](x) for _ in self._seeds]
        generator = torch.Generator()

        def mask(layer: Any, arguments: Any, output: torch.Tensor) -> torch.Tensor:
            shape = output.shape[1:] if isinstance(layer, nn.Dropout) else (output.shape[1], *[1] * (output.ndim - 2))
            return output * ((torch.rand(shape, generator=generator) >= layer.p) / (1 - layer.p)).to(output)

        samples = [self._models[0](x)]
        with ExitStack() as hooks:
            for layer in self._layers:
                hooks.enter_context(layer.register_forward_hook(mask))
            for seed in self._seeds:
                generator.manual_seed(seed)
                samples.append(self._models[0](x))
        return samples


class LastLayer(Posterior):
    """A model, then copies of it whose last linear layer has the weights in each row of `draws`."""

    def __init__(self, model: nn.Module, layer: nn.Linear, draws: torch.Tensor) -> None:
        super().__init__([model])
        self._layer, self.draws = layer, draws

    def _sample(self, x: torch.Tensor, index: int) -> list[torch.Tensor]:
        seen: list[torch.Tensor] = []
        with self._layer.register_forward_pre_hook(lambda layer, arguments: seen.append(arguments[0])):
            single = self._models[0](x)
        shape, size = self._layer.weight.shape, self._layer.weight.numel()
        return [single] + [
            F.linear(seen[-1], draw[:size].view(shape), None if self._layer.bias is None else draw[size:])
            for draw in self.draws.to(single)
        ]


class Laplace(LastLayer):
    """The last-layer Laplace approximation with Kronecker-factored curvature, from laplace-torch.

    The trained model (the MAP) comes first, then `samples - 1` draws. The model must end in an `nn.Linear` that gives
    the logits. `training_loader` yields `(x, y)`; the prior precision maximises the marginal likelihood.

    >>> from torch.utils.data import TensorDataset
    >>> model = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), nn.Linear(16, 3))
    >>> x, y = torch.randn(20, 4), torch.randint(3, (20,))
    >>> Laplace(model, DataLoader(TensorDataset(x, y), batch_size=10)).logits(x).shape
    torch.Size([20, 10, 3])
    """

    def __init__(self, model: nn.Module, training_loader: DataLoader, samples: int = 10, seed: int = 0) -> None:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # from its own imports
            import laplace

        count, device = _draws(samples), next(model.parameters()).device
        name = _last_layer(model, next(iter(training_loader))[0].to(device))
        fitted: Any = laplace.KronLLLaplace(
            copy.deepcopy(model).requires_grad_(), "classification", last_layer_name=name
        )
        with warnings.catch_warnings():
            # It warns of its default link function, which sampling weights does not use.
            warnings.filterwarnings("ignore", "By default `link_approx`")
            fitted.fit(training_loader)
            fitted.optimize_prior_precision(pred_type="glm", method="marglik")
        # Drawn once: `predictive_samples` would draw other models for each batch, and return probabilities.
        draws = fitted.sample(count, torch.Generator(device).manual_seed(seed)).detach()
        precision = fitted.posterior_precision
        self.factors = {"mean": fitted.mean.detach(), "prior": fitted.prior_precision.detach()}
        for part, values, vectors in zip(
            ["weight", "bias"], precision.eigenvalues, precision.eigenvectors, strict=False
        ):
            for side, value, vector in zip(["out", "in"], values, vectors, strict=False):
                self.factors |= {f"{part} {side} values": value, f"{part} {side} vectors": vector.contiguous()}
        super().__init__(model, model.get_submodule(name), draws)  # type: ignore[arg-type]


class Redrawn(LastLayer):
    """Laplace from its stored `factors`, with new draws for each block of `every` inputs."""

    def __init__(
        self, model: nn.Module, layer: nn.Linear, factors: dict[str, torch.Tensor], samples: int, seed: int, every: int
    ) -> None:
        super().__init__(model, layer, torch.empty(0))
        self._factors, self._count, self._seed, self._every = factors, _draws(samples), seed, every

    def logits(self, inputs: Any, batch_size: int = 250) -> torch.Tensor:
        parts = []
        for index, block in enumerate(inputs.split(self._every)):
            generator = torch.Generator().manual_seed(batch_seed(self._seed, index, [block]))
            self.draws = draw(self._factors, self._count, generator)
            parts.append(super().logits(block, batch_size))
        return torch.cat(parts)


def draw(factors: dict[str, torch.Tensor], count: int, generator: torch.Generator) -> torch.Tensor:
    """Rows of weights, then biases: the mean, plus white noise times the inverse square root of the precision."""
    mean, prior = factors["mean"], factors["prior"]
    noise = torch.randn(count, len(mean), generator=generator, dtype=mean.dtype, device=mean.device)
    left, right = factors["weight out vectors"], factors["weight in vectors"]
    precision = factors["weight out values"].outer(factors["weight in values"]) + prior
    weights = noise[:, : precision.numel()].unflatten(1, precision.shape)
    steps = [(left @ (left.T @ weights @ right * precision.rsqrt()) @ right.T).flatten(1)]
    if (vectors := factors.get("bias out vectors")) is not None:
        biases = noise[:, precision.numel() :]
        steps.append((biases @ vectors * (factors["bias out values"] + prior).rsqrt()) @ vectors.T)
    return mean + torch.cat(steps, dim=1)


def batch_seed(seed: int, index: int, tensors: Iterable[torch.Tensor]) -> int:
    """A seed for one batch. Its contents count, so that two data sets do not get the same noise row by row."""
    contents = [zlib.crc32(x.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data) for x in tensors]
    return int(np.random.SeedSequence([seed, index, *contents]).generate_state(1)[0])


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    modes = {layer: layer.training for layer in model.modules()}
    model.eval()
    try:
        yield
    finally:
        for layer, mode in modes.items():
            layer.training = mode


def _draws(samples: int) -> int:
    if samples < 2:
        raise ValueError(f"samples counts the single model too, so it must be at least 2, not {samples}.")
    return samples - 1


def _last_layer(model: nn.Module, x: torch.Tensor) -> str:
    """The name of the linear layer whose output the model returns."""
    outputs: dict[nn.Module, torch.Tensor] = {}
    with ExitStack() as hooks, evaluating(model), torch.no_grad():
        for layer in model.modules():
            if isinstance(layer, nn.Linear):
                hooks.enter_context(layer.register_forward_hook(lambda m, _, out: outputs.update({m: out.clone()})))
        result = model(x)
    for name, layer in model.named_modules():
        if layer in outputs and isinstance(result, torch.Tensor) and torch.equal(outputs[layer], result):
            return name
    raise ValueError("The model must return the output of an nn.Linear layer: remove any softmax that follows it.")
