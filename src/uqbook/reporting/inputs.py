"""A set of predictions with what the user knows about it, checked and cut down to the positions that count."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from uqbook.files.labels import IGNORE_HINT, class_numbers
from uqbook.files.predictions import ModelOutputs, from_array
from uqbook.measures.arrays import as_numpy, real

MAX_INPUTS = 250_000  # in each set; further axes are thinned to as many positions
TEST = "in-distribution"
_CHUNK = 2**22


@dataclass(frozen=True)
class InputSet:
    """An input is an entry of the first axis. It has one position, or one for each of its pixels or tokens."""

    outputs: ModelOutputs
    positions: np.ndarray  # those in use, as rising indices into the flattened inputs
    available: int  # how many were neither ignored nor masked
    labels: np.ndarray | None
    own_scores: dict[str, np.ndarray]
    masked: bool

    @cached_property
    def inputs(self) -> np.ndarray:
        """The input that each position belongs to."""
        return self.positions // (len(self.outputs) // self.outputs.shape[0])

    @property
    def owners(self) -> np.ndarray | None:
        return self.inputs if len(self.outputs.shape) > 1 else None

    @cached_property
    def size(self) -> int:
        """The number of inputs with a position in use."""
        return len(np.unique(self.inputs))

    @property
    def is_partial(self) -> bool:
        """Whether some positions are ignored or masked. These may hold anything."""
        return self.available < len(self.outputs)

    @property
    def noun(self) -> str:
        return "positions" if len(self.outputs.shape) > 1 else "inputs"

    def doubt(self) -> str | None:
        """A warning if logits look like probabilities, from a few positions in use: padding may hold anything."""
        spread = self.positions[:: -(-len(self.positions) // 32)]
        return from_array(self.outputs.take(spread), self.outputs.name, probs=self.outputs.probs).doubt()


def select(
    outputs: ModelOutputs,
    *,
    labels: Any = None,
    names: Sequence[str] | None = None,
    ignore_index: int | None = None,
    mask: Any = None,
    scores: Mapping[str, Any],
    seed: int,
) -> InputSet:
    if outputs.shape[0] > MAX_INPUTS:
        raise ValueError(
            f"{outputs.name} has {outputs.shape[0]:,} inputs, and a report takes at most {MAX_INPUTS:,} in each set. "
            "Draw a random subset."
        )
    kept = np.ones(len(outputs), bool)
    if mask is not None:
        mask = _one_each(mask, f"The mask of {outputs.name}", outputs)
        kept = mask == 1
        if not (kept | (mask == 0)).all():
            raise ValueError(f"The mask of {outputs.name} must be 1 or True where a position counts, and else 0.")
    if labels is not None:
        labels, kept = _labels(as_numpy(labels, "labels"), outputs, names, ignore_index, kept)
    if not kept.any():
        raise ValueError(f"Nothing is left of {outputs.name}: every position is masked or has the ignored label.")
    positions = _thinned(kept, np.random.default_rng(seed))
    own = {name: _own_score(name, values, outputs, positions) for name, values in scores.items()}
    labels = None if labels is None else labels[positions].astype(int)
    return InputSet(outputs, positions, int(kept.sum()), labels, own, mask is not None)


def check_ood(test: ModelOutputs, ood: Mapping[str, ModelOutputs]) -> None:
    if TEST in ood:
        raise ValueError(f"The name {TEST!r} is taken by the test set. Give the OOD set another.")
    for outputs in ood.values():
        if (outputs.samples, outputs.classes) != (test.samples, test.classes):
            raise ValueError(
                f"{outputs.name} has {outputs.samples} samples and {outputs.classes} classes, but the test set has "
                f"{test.samples} and {test.classes}. OOD predictions must come from the same models."
            )
        if len(outputs.shape) != len(test.shape):
            raise ValueError(
                f"{outputs.name} has inputs of shape {outputs.shape}, but the test set has {test.shape}. Their sizes "
                "may differ, but they need the same axes."
            )


def _one_each(values: Any, source: str, outputs: ModelOutputs) -> np.ndarray:
    """A value for each position, flattened. Axes of length 1, such as a label image's channel, do not matter."""
    array = as_numpy(values, source)
    if array.squeeze().shape != tuple(size for size in outputs.shape if size != 1):
        raise ValueError(
            f"{source} has shape {array.shape}, but {outputs.name} needs {outputs.shape}: its own shape without the "
            f"{outputs.samples} samples and {outputs.classes} classes. Check the sample axis and the class axis"
            + (", and resize a segmentation's logits to its labels." if len(outputs.shape) > 2 else ".")
        )
    return array.reshape(-1)


def _labels(
    labels: np.ndarray, outputs: ModelOutputs, names: Sequence[str] | None, ignore_index: int | None, kept: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Class numbers, which mean nothing outside the positions to keep, and those positions."""
    if labels.shape == (*outputs.shape, outputs.classes) or (len(outputs.shape) == 1 and labels.size != len(outputs)):
        return class_numbers(labels, "labels", outputs, names), kept  # one-hot rows, or a mistake that it will name
    labels = _one_each(labels, "labels", outputs)
    if labels.dtype.kind in "biuf":
        kept = kept if ignore_index is None else kept & (labels != ignore_index)
    if labels.dtype.kind in "iu" and len(outputs.shape) > 1:  # The general reader would sort all these pixels.
        stray = kept & ((labels < 0) | (labels >= outputs.classes))
        if stray.any():
            place = ", ".join(map(str, np.unravel_index(stray.argmax(), outputs.shape)))
            raise ValueError(
                f"labels[{place}] is {labels[stray.argmax()]}, out of range: the classes are numbered 0 to "
                f"{outputs.classes - 1}.{IGNORE_HINT.format(labels[stray.argmax()])}"
            )
        return labels, kept
    numbers = class_numbers(np.where(kept, labels, labels[kept.argmax()]), "labels", outputs, names, ignore_index)
    return numbers, kept & (numbers >= 0)


def _thinned(kept: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The positions that are kept, or a random MAX_INPUTS of them. A list of them all might not fit in memory."""
    total = int(kept.sum())
    if total <= MAX_INPUTS:
        return np.flatnonzero(kept)
    ranks, positions = np.sort(rng.choice(total, MAX_INPUTS, replace=False)), []
    for start in range(0, len(kept), _CHUNK):
        here = start + np.flatnonzero(kept[start : start + _CHUNK])
        positions.append(here[ranks[ranks < len(here)]])
        ranks = ranks[ranks >= len(here)] - len(here)
    return np.concatenate(positions)


def _own_score(name: str, values: Any, outputs: ModelOutputs, positions: np.ndarray) -> np.ndarray:
    score = real(_one_each(values, f"The score {name!r}", outputs), f"The score {name!r}")[positions].astype(float)
    if np.isnan(score).any():
        place = ", ".join(map(str, np.unravel_index(positions[np.isnan(score).argmax()], outputs.shape)))
        raise ValueError(f"The score {name!r} is NaN at input {place} of {outputs.name}, and NaN has no rank.")
    return score
