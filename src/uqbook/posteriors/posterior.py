"""What all posteriors share, and the plainest of them."""

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import nn

from uqbook.measures.decomposition import decompose
from uqbook.posteriors.batches import NO_INPUTS, batches
from uqbook.posteriors.calling import Batch, call, configured
from uqbook.posteriors.classes import check_not_pixels, check_not_positions, check_same_order
from uqbook.posteriors.interception import Intercepting
from uqbook.posteriors.precision import without_tf32
from uqbook.posteriors.state import evaluating, torch_states, uncompiled

HELD = 1 << 26  # the logits that `measures` holds at once: 256 MB
ENTROPIES = ("predictive_entropy", "expected_entropy", "mutual_information")
PROBABILITIES = "The model returns probabilities, not logits. Remove its softmax"
EACH_LABEL = "for each label uqbook.decompose(logits=torch.stack([0 * z, z], -1), sample_axis=1)"


class Posterior:
    """A set of models. Subclasses write `_sample`."""

    def __init__(self, models: Iterable[nn.Module]) -> None:
        models = list(models)
        for model in models:
            if not isinstance(model, nn.Module):
                raise ValueError(
                    f"A {type(model).__name__} is not a torch module. Stack its predictions yourself, as (inputs, "
                    "samples, classes), and give them to uqbook.decompose or uqbook.report."
                )
        self._models = nn.ModuleList(models)

    def logits(self, inputs: Any, batch_size: int = 250, class_axis: int | None = None) -> torch.Tensor:
        """Float32 logits on the CPU, of shape (inputs, samples, classes). Sample 0 is the single model.

        The models run in evaluation mode, so BatchNorm uses its stored statistics, and come back as they were given.

        Args:
            inputs: A tensor or a dict of tensors, such as a tokenizer returns; or a DataLoader, without shuffling, of
                `x`, `(x, y)` or dicts. The batch axis comes first. :ref:`your-model` has the rules.
            batch_size: A tensor or a dict is cut into batches of this size.
            class_axis: For an output with further axes, where the model has its classes: -1 for tokens, 1 for pixels.
                The result is then (inputs, ..., samples, classes), as `decompose` reads it, and shorter batches are
                filled up with NaN. Without it the result is (inputs, samples, ...), with a warning.
        """
        parts, varied = [], False
        with evaluating(self._models), torch.no_grad(), without_tf32():
            for index, batch in enumerate(batches(inputs, self._models[0], batch_size)):
                stacked, differ = self._stacked(batch, index, class_axis)
                parts.append(stacked)
                varied |= differ
        logits = _joined(parts)
        if not varied:
            self._all_equal()
        if _are_probabilities(logits):
            warnings.warn(f"{PROBABILITIES}, or pass this result on as probs=.", stacklevel=2)
        if self._problem() == "multi_label_classification":
            warnings.warn(
                "The model is multi-label, so the softmax of decompose and report does not fit these logits z. Take "
                f"{EACH_LABEL}.",
                stacklevel=2,
            )
        if class_axis is None and logits.ndim > 3:
            warnings.warn(
                f"These logits have the shape {tuple(logits.shape)}, with the samples on axis 1, but decompose looks "
                "for them on axis -2. Pass class_axis=-1 for tokens, or class_axis=1 for pixels, to .logits().",
                stacklevel=2,
            )
        return logits

    def measures(
        self,
        inputs: Any,
        names: Sequence[str] = ENTROPIES,
        batch_size: int = 250,
        class_axis: int | None = None,
        **options: Any,
    ) -> dict[str, torch.Tensor]:
        """The measures `names` for each input, token or pixel, without ever holding all the logits.

        `inputs`, `batch_size` and `class_axis` are those of `logits`, and `options` go to `decompose`. Each value is
        float64, of shape (inputs, ...), and NaN where an `attention_mask` is 0 or a batch is shorter. About 256 MB of
        logits are held at a time, or those of one input if they are more.
        """
        if (problem := self._problem()) in ("regression", "multi_label_classification"):
            raise ValueError(
                f"The model is made for {problem.replace('_', ' ')}, so a softmax does not fit its outputs. Take "
                "z = .logits(...), then uqbook.regression.variances(z.mT, 0) for regression, or "
                f"{EACH_LABEL}."
            )
        if "sample_axis" in options:
            raise ValueError("Leave out sample_axis: the posterior knows where its samples are.")
        names = [names] if isinstance(names, str) else names
        parts: dict[str, list[torch.Tensor]] = {name: [] for name in names}
        index, varied = 0, False
        with evaluating(self._models), torch.no_grad(), without_tf32():
            for batch in batches(inputs, self._models[0], batch_size):
                start, step = 0, 1  # The first input shows how many fit.
                while start < len(batch):
                    piece = batch[start : start + step]
                    logits, differ = self._stacked(piece, index, class_axis)
                    if class_axis is None and logits.ndim > 3:
                        raise ValueError("Say where the classes are: class_axis=-1 for tokens, or 1 for pixels.")
                    if _are_probabilities(logits):
                        raise ValueError(f"{PROBABILITIES}, or give .logits(...) to uqbook.decompose as probs=.")
                    result, kept = decompose(logits=logits, **options), piece.kept(logits.shape[:-2])
                    for name, found in parts.items():
                        found.append(result[name].masked_fill(~kept, math.nan))
                    start, step = start + step, max(1, HELD // logits[0].numel())
                    index, varied = index + 1, varied or differ
                    del logits
        measures = {name: _joined(found) for name, found in parts.items()}
        if not varied:
            self._all_equal()
        return measures

    def _sample(self, batch: Batch, index: int) -> list[torch.Tensor]:
        """Each sample's logits for the batch of this number."""
        raise NotImplementedError

    def _problem(self) -> str | None:
        """What the outputs are for, in Hugging Face's words, if that is known."""
        return configured(self._models[0], "problem_type")

    def _all_equal(self) -> None:
        warnings.warn("All samples are the same, so every epistemic measure is 0. Are they one model?", stacklevel=3)

    def _stacked(self, batch: Batch, index: int, class_axis: int | None) -> tuple[torch.Tensor, bool]:
        """The batch's logits, and whether there is a single sample or some differ."""
        samples = self._sample(batch, index)
        if len(shapes := {tuple(sample.shape[1:]) for sample in samples}) > 1:
            raise ValueError(f"The models' outputs differ in shape, {sorted(shapes)}: they must have the same classes.")
        varied = len(samples) == 1 or any(_differ(samples[0], each) for each in samples[1:])
        axis, ndim = 1, samples[0].ndim
        if class_axis is not None:
            if not 0 < abs(class_axis) < ndim:
                raise ValueError(f"class_axis={class_axis} does not fit an output of shape {tuple(samples[0].shape)}.")
            check_not_pixels(self._models[0], batch, samples[0], class_axis)
            samples, axis = [sample.movedim(class_axis, -1) for sample in samples], ndim - 1
        shape = samples[0].shape
        stacked = torch.empty(*shape[:axis], len(samples), *shape[axis:], dtype=torch.float32, device="cpu")
        while samples:  # Each is freed once it is copied.
            stacked.select(axis, len(samples) - 1).copy_(samples.pop())
        return stacked, varied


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
        check_same_order(self._models)
        self._random: set[nn.Module] = set()  # the members that draw random numbers even in evaluation mode

    def _sample(self, batch: Batch, index: int) -> list[torch.Tensor]:
        samples = [self._without_dropout(model, batch) for model in self._models]
        check_not_positions(self._models[0], batch, samples[0])
        return samples

    def _without_dropout(self, model: nn.Module, batch: Batch) -> torch.Tensor:
        """A bare `F.dropout` ignores the mode. Only such members are intercepted: the others keep their fast paths."""
        if model not in self._random:
            before, logits = torch_states(model), call(model, batch)
            if torch_states(model) == before:
                return logits
            self._random.add(model)
        with uncompiled(), Intercepting():
            return call(model, batch)


def sample_count(samples: int) -> int:
    """How many are drawn, beside the single model."""
    if samples < 2:
        raise ValueError(f"samples counts the single model too, so it must be at least 2, not {samples}.")
    return samples - 1


def _differ(one: torch.Tensor, other: torch.Tensor) -> bool:
    return not torch.equal(one.nan_to_num().cpu(), other.nan_to_num().cpu())  # NaN is unequal to itself.


def _are_probabilities(logits: torch.Tensor) -> bool:
    gaps = (logits.sum(-1) - 1).abs()  # NaN where a batch was filled up
    return logits.shape[-1] > 1 and bool((gaps <= 0.01).any() and not (gaps > 0.01).any() and not (logits < 0).any())


def _joined(parts: list[torch.Tensor]) -> torch.Tensor:
    """One after the other, with NaN beyond the end of the shorter ones."""
    if not parts:
        raise ValueError(NO_INPUTS)
    if len({part.ndim for part in parts}) > 1:
        raise ValueError("The model's outputs have more axes for some batches than for others: remove its squeeze().")
    shape = [max(sizes) for sizes in zip(*(part.shape[1:] for part in parts), strict=True)]
    joined = parts[0].new_full([sum(map(len, parts)), *shape], math.nan)
    for part, rows in zip(parts, joined.split([len(part) for part in parts]), strict=True):
        rows[tuple(map(slice, part.shape))] = part
    return joined
