"""Samples that differ in their last linear layer only, so that the rest of the model runs once."""

from contextlib import ExitStack
from typing import Any

import torch
from torch import nn
from torch.nn import functional as F

from uqbook.posteriors.calling import Batch, call
from uqbook.posteriors.classes import check_not_positions
from uqbook.posteriors.interception import Intercepting
from uqbook.posteriors.posterior import Posterior, sample_count
from uqbook.posteriors.state import batch_seed, uncompiled


class LastLayer(Posterior):
    """A model, then copies of it whose last linear layer has the weights in each row of `draws`."""

    def __init__(self, model: nn.Module, layer: nn.Linear, draws: torch.Tensor) -> None:
        super().__init__([model])
        self._layer, self.draws = layer, draws

    def _sample(self, batch: Batch, index: int) -> list[torch.Tensor]:
        layer, features, single = last_layer(self._models[0], batch, [self._layer])
        samples = drawn_logits(layer, features, self.draws)
        if layer.weight.dtype != features.dtype:
            # The single model's rounding to 16 bits is no disagreement, so every sample gets it.
            rounding = single - F.linear(features, *wide_weights(layer))
            samples = [sample + rounding for sample in samples]
        return [single, *samples]


class Redrawn(LastLayer):
    """Laplace from its stored `factors`, with new draws for each block of `every` rows of a tensor."""

    def __init__(
        self, model: nn.Module, layer: nn.Linear, factors: dict[str, torch.Tensor], samples: int, seed: int, every: int
    ) -> None:
        super().__init__(model, layer, torch.empty(0))
        self._factors, self._count, self._seed, self._every = factors, sample_count(samples), seed, every

    def logits(self, inputs: Any, batch_size: int = 250, class_axis: int | None = None) -> torch.Tensor:
        parts = []
        for index, block in enumerate(inputs.split(self._every)):
            self.draws = self._drawn(torch.Generator().manual_seed(batch_seed(self._seed, index, [block])))
            parts.append(super().logits(block, batch_size, class_axis))
        return torch.cat(parts)

    def _drawn(self, generator: torch.Generator) -> torch.Tensor:
        """Rows of weights, then biases: the mean, plus white noise times the inverse square root of the precision."""
        factors, mean, prior = self._factors, self._factors["mean"], self._factors["prior"]
        noise = torch.randn(self._count, len(mean), generator=generator, dtype=mean.dtype)
        left, right = factors["weight out vectors"], factors["weight in vectors"]
        precision = factors["weight out values"].outer(factors["weight in values"]) + prior
        weights = noise[:, : precision.numel()].unflatten(1, precision.shape)
        steps = [(left @ (left.T @ weights @ right * precision.rsqrt()) @ right.T).flatten(1)]
        if (vectors := factors.get("bias out vectors")) is not None:
            biases = noise[:, precision.numel() :]
            steps.append((biases @ vectors * (factors["bias out values"] + prior).rsqrt()) @ vectors.T)
        return mean + torch.cat(steps, dim=1)


def last_layer(
    model: nn.Module, batch: Batch, candidates: list[nn.Linear]
) -> tuple[nn.Linear, torch.Tensor, torch.Tensor]:
    """The layer whose output the model returns, the features that it was given, and the logits, in 32 bits or more."""
    calls: list[tuple[nn.Linear, torch.Tensor, torch.Tensor]] = []

    def note(layer: Any, args: Any, kwargs: Any, output: torch.Tensor) -> None:
        # A copy, since a ReLU may overwrite it. Only the latest calls can matter, and a deep model makes many.
        calls[:] = [*calls[-7:], (layer, [*args, *kwargs.values()][0], output.clone())]

    with ExitStack() as hooks, uncompiled(), Intercepting():
        for layer in candidates:
            hooks.enter_context(layer.register_forward_hook(note, with_kwargs=True))
        logits = _wide(call(model, batch))
    if logits.isnan().any():
        raise ValueError("The model's output holds NaN. Check its inputs, and in float16 its range.")
    for layer, features, output in reversed(calls):
        if logits.shape[-1] != layer.out_features:
            continue
        if output.numel() == logits.numel() and torch.equal(output.reshape(logits.shape).to(logits), logits):
            return layer, _wide(features).reshape(*logits.shape[:-1], -1), logits
        if output.ndim == 3 and (len(output), output.shape[-1]) == logits.shape:
            # GPT-2's classifier scores every token, and returns the scores of one.
            found, position = (output == logits[:, None]).all(-1).max(1)
            if found.all():
                return layer, _wide(features)[torch.arange(len(logits)), position], logits
    check_not_positions(model, batch, logits)
    raise ValueError(
        "The model must return the output of an nn.Linear layer: remove any softmax or scaling that follows it. For a "
        "model that ends in a convolution, or in several heads, use Dropout or an Ensemble."
    )


def drawn_logits(layer: nn.Linear, features: torch.Tensor, draws: torch.Tensor) -> list[torch.Tensor]:
    """The layer's output with each row of `draws` as its weights and biases."""
    shape, size = layer.weight.shape, layer.weight.numel()
    return [
        F.linear(features, draw[:size].view(shape), None if layer.bias is None else draw[size:])
        for draw in draws.to(features)
    ]


def wide_weights(layer: nn.Linear) -> list[torch.Tensor]:
    """The weight and any bias, in 32 bits or more."""
    return [_wide(each.detach()) for each in (layer.weight, layer.bias) if each is not None]


def _wide(x: torch.Tensor) -> torch.Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))
