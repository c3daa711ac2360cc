"""Predictions from files or from memory, handed out in blocks of (inputs, samples, classes)."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from uqbook.files.arrays import read_array
from uqbook.files.locations import Location
from uqbook.files.matrices import Matrix, read_matrix
from uqbook.files.values import check_block, could_be_probabilities
from uqbook.measures.arrays import as_numpy

BLOCK_VALUES = 2**21
BLOCK_INPUTS = 2**14


@dataclass(frozen=True)
class NamedArray:
    """One file or array. `open` gives it as (..., samples, classes)."""

    name: str
    open: Callable[[], np.ndarray]


@dataclass(frozen=True)
class ModelOutputs:
    arrays: list[NamedArray]
    probs: bool
    shape: tuple[int, ...]  # of the inputs: one axis, or several for pixels or tokens
    samples: int
    classes: int
    class_names: list[str] | None = None
    ids: list[str] | None = None

    def __len__(self) -> int:
        return math.prod(self.shape)

    @property
    def name(self) -> str:
        """The first file, or the argument, that the values came from."""
        return self.arrays[0].name

    @property
    def units(self) -> str:
        """The keyword under which `decompose` takes these values."""
        return "probs" if self.probs else "logits"

    def take(self, positions: np.ndarray) -> np.ndarray:
        """The checked values of some inputs."""
        where = np.unravel_index(positions, self.shape)
        # Mapping a file anew for each block releases the pages of the one before.
        blocks = [check_block(each.open()[where], self.probs, each.name, where) for each in self.arrays]
        return np.concatenate(blocks, axis=1) if len(blocks) > 1 else blocks[0]

    def blocks(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The positions and values of all inputs, a few megabytes at a time."""
        step = min(BLOCK_INPUTS, max(1, BLOCK_VALUES // (self.samples * self.classes)))
        for start in range(0, len(self), step):
            positions = np.arange(start, min(start + step, len(self)))
            yield positions, self.take(positions)

    def doubt(self) -> str | None:
        """A warning, if these logits look like probabilities."""
        if self.probs or not all(could_be_probabilities(block) for _, block in self.blocks()):
            return None
        return (
            f"{self.name} was given as logits, but its rows lie in [0, 1] and sum to 1. "
            "If they are probabilities, every result is wrong: pass them as probs."
        )

    def in_order(self, names: list[str]) -> "ModelOutputs":
        """These predictions with their columns in the order of `names`, if their header has the same names."""
        order = _column_order(self.class_names or [], names)
        if order is None or self.class_names == [str(k) for k in range(self.classes)]:  # Those are just positions.
            return self
        arrays = [NamedArray(each.name, partial(np.asarray, each.open()[..., order])) for each in self.arrays]
        return replace(self, arrays=arrays, class_names=names)


def from_array(values: Any, name: str, *, probs: bool, sample_axis: int = -2, class_axis: int = -1) -> ModelOutputs:
    array = as_numpy(values)
    if array.ndim < 3:
        raise ValueError(
            f"{name} has shape {array.shape}, but needs axes for inputs, samples and classes. "
            "For a single model, add one with values[:, None]."
        )
    return _assemble([NamedArray(name, lambda: _arrange(array, name, sample_axis, class_axis))], probs)


def read_predictions(
    files: Sequence[Location],
    *,
    probs: bool,
    sample_axis: int | None = None,
    class_axis: int | None = None,
    header: bool | None = None,
    index: bool | None = None,
) -> ModelOutputs:
    """One stacked array, or one file of (inputs, classes) for each member."""
    seen = set()
    for file in files:
        if (file.path.resolve(), file.key) in seen:
            warnings.warn(f"{file} is given more than once, and counts as a member each time.", stacklevel=2)
        seen.add((file.path.resolve(), file.key))
        if file.is_text and file.key is not None:
            raise ValueError(f"{file.path} is read whole, as one member: leave out ':{file.key}'.")
    if len(files) > 1 and sample_axis is not None:
        raise ValueError("With several files each one is a sample, so leave out --sample-axis.")
    tables = {file: read_matrix(file.path, probs=probs, header=header, index=index) for file in files if file.is_text}
    tables = _aligned(tables)
    arrays = []
    for file in files:
        load: Callable[[], np.ndarray] = partial(read_array, file)
        if file.suffix != ".npy":
            load = partial(np.asarray, tables[file].values if file.is_text else load())
        axis = _sample_axis(str(file), load().shape, len(files), sample_axis, class_axis)
        arrays.append(
            NamedArray(str(file), partial(_open, load, str(file), axis, -1 if class_axis is None else class_axis))
        )
    if class_axis in (0, -2):  # A transposed table has the inputs' names in its header.
        return _assemble(arrays, probs)
    names = next((table.classes for table in tables.values() if table.classes), None)
    ids = next((table.ids for table in tables.values() if table.ids), None)
    return _assemble(arrays, probs, names, ids if sample_axis is None else None)


def _sample_axis(
    name: str, shape: tuple[int, ...], files: int, given: int | None, class_axis: int | None
) -> int | None:
    """The axis of the samples, or None for a file that is one member."""
    if len(shape) < 2:
        raise ValueError(
            f"{name} has shape {shape}, but needs a row for each input and a column for each class. "
            "For a binary model, save the two columns (1 - p, p), or (0, logit)."
        )
    if given is not None or len(shape) == 2:
        return given
    if files > 1:
        if class_axis is None:
            raise ValueError(
                f"{name} has shape {shape}, but one file for each member should be (inputs, classes). "
                "Give one stacked file alone, or name the --class-axis of per-pixel members."
            )
        return None
    if len(shape) > 3 or class_axis not in (None, -1, 2):
        raise ValueError(f"{name} has shape {shape}. Name its axes with --sample-axis and --class-axis.")
    if shape[1] > max(shape[0], 20):
        warnings.warn(
            f"{name} was read as {shape[0]} inputs with {shape[1]} samples each. "
            "If the samples come first, pass --sample-axis 0; if not, --sample-axis 1 silences this.",
            stacklevel=2,
        )
    return 1


def _open(load: Callable[[], np.ndarray], name: str, sample_axis: int | None, class_axis: int) -> np.ndarray:
    return _arrange(load(), name, sample_axis, class_axis)


def _arrange(array: np.ndarray, name: str, sample_axis: int | None, class_axis: int) -> np.ndarray:
    if array.dtype.kind not in "fiu":
        raise ValueError(f"{name} holds values of type {array.dtype}, where real numbers are needed.")
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}.")
    for what, axis in (("sample", sample_axis), ("class", class_axis)):
        if axis is not None and not -array.ndim <= axis < array.ndim:
            raise ValueError(f"{name} has shape {array.shape}, so the {what} axis cannot be {axis}.")
    if sample_axis is None:
        return np.moveaxis(array, class_axis, -1)[..., None, :]
    if sample_axis % array.ndim == class_axis % array.ndim:
        raise ValueError(f"The sample axis and the class axis are both axis {class_axis % array.ndim} of {name}.")
    array = np.moveaxis(array, (sample_axis, class_axis), (-2, -1))
    return array if array.ndim > 2 else array[None]


def _assemble(
    arrays: list[NamedArray], probs: bool, names: list[str] | None = None, ids: list[str] | None = None
) -> ModelOutputs:
    shapes = [each.open().shape for each in arrays]
    for each, shape in zip(arrays, shapes, strict=True):
        if shape != shapes[0]:
            found, first = ((*axes[:-2], axes[-1]) for axes in (shape, shapes[0]))
            raise ValueError(
                f"The members have different shapes: {each.name} has {found}, but {arrays[0].name} has {first}. "
                "Each needs the same inputs and classes."
            )
    *inputs, samples, classes = shapes[0]
    if classes < 2:
        raise ValueError(
            f"{arrays[0].name} has one class. For a binary model, save the two columns (1 - p, p), or (0, logit)."
        )
    return ModelOutputs(arrays, probs, tuple(inputs), samples * len(arrays), classes, names, ids)


def _aligned(tables: dict[Location, Matrix]) -> dict[Location, Matrix]:
    """Members that name their rows must agree on them; columns are matched by name."""
    indexed = [(file, table.ids) for file, table in tables.items() if table.ids]
    for file, ids in indexed[1:]:
        for position, (own, first) in enumerate(zip(ids, indexed[0][1], strict=False)):
            if own != first and len(ids) == len(indexed[0][1]):
                raise ValueError(
                    f"The members list different inputs: row {position + 1} is {own!r} in {file}, "
                    f"but {first!r} in {indexed[0][0]}. Give each the same inputs in the same order."
                )
    named = [(file, table.classes) for file, table in tables.items() if table.classes]
    for file, names in named[1:]:
        order = _column_order(names, named[0][1])
        if order is not None:
            tables[file] = Matrix(tables[file].values[:, order], named[0][1], tables[file].ids)
        elif names != named[0][1] and len(names) == len(named[0][1]):
            message = f"{file} and {named[0][0]} name their columns differently, so they are matched by position."
            warnings.warn(message, stacklevel=2)
    return tables


def _column_order(names: list[str], wanted: list[str]) -> list[int] | None:
    """Where each wanted class stands among `names`, if those are the same names in another order."""
    shuffled = names != wanted and sorted(names) == sorted(wanted) and len(set(names)) == len(names)
    return [names.index(name) for name in wanted] if shuffled else None
