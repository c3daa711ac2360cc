"""Predictions from files or from memory, handed out in blocks of (inputs, samples, classes)."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from uqbook.files.arrays import read_array, read_stored
from uqbook.files.ids import Column, check_member
from uqbook.files.locations import Location
from uqbook.files.matrices import Layout, Matrix, read_matrix
from uqbook.files.values import check_block, could_be_probabilities
from uqbook.files.words import listed, places, say
from uqbook.measures.arrays import as_numpy

BLOCK_VALUES = 2**21
BLOCK_INPUTS = 2**14
LAYOUTS = (
    "{samples}-2 for (inputs, positions, samples, classes), as a posterior's logits() gives them; "
    "{samples}1 for (inputs, samples, positions, classes); "
    "or {samples}1 and {classes}2 for (inputs, samples, classes, height, width)"
)
_JOIN = "Join members with torch.stack(members, dim=1), or batches with torch.cat(batches), and save that."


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
    row_names: Sequence[Column] = ()
    axes: tuple[int | None, int] = (-2, -1)  # of samples and classes as the user has them; None for a file a member

    def __len__(self) -> int:
        return math.prod(self.shape)

    @property
    def ids(self) -> list[str] | None:
        return next((column.cells for column in self.row_names if column.is_id), None)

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
        positions = [str(k) for k in range(self.classes)]
        if len(names) != self.classes or self.class_names in (None, positions):
            return self
        order = places(names, self.class_names or [], self.name)
        if order is None or order == sorted(order):
            return self
        say(f"The columns of {self.name} were put in the order {listed(names)}.")
        arrays = [NamedArray(each.name, partial(np.asarray, each.open()[..., order])) for each in self.arrays]
        return replace(self, arrays=arrays, class_names=names)


def from_array(values: Any, name: str, *, probs: bool, sample_axis: int = -2, class_axis: int = -1) -> ModelOutputs:
    array = as_numpy(values)
    if array.ndim < 3:
        raise ValueError(
            f"{name} has shape {array.shape}, but needs axes for inputs, samples and classes. "
            "For a single model, add one with values[:, None]."
        )
    read = _assemble([NamedArray(name, partial(_arrange, lambda: array, name, sample_axis, class_axis))], probs)
    return replace(read, axes=(sample_axis, class_axis))


def read_predictions(
    files: Sequence[Location],
    *,
    probs: bool,
    sample_axis: int | None = None,
    class_axis: int | None = None,
    layout: Layout | None = None,
) -> ModelOutputs:
    """One stacked array, or one file of (inputs, classes) for each member."""
    if len({(file.path.resolve(), file.key) for file in files}) < len(files):
        warnings.warn("A file is given more than once, and counts as a member each time.", stacklevel=2)
    if len(files) > 1 and sample_axis is not None:
        raise ValueError("With several files each one is a sample, so leave out --sample-axis.")
    arrays, tables = [], {}
    for file in files:
        load: Callable[[], np.ndarray] = partial(read_array, file)
        axis = sample_axis
        if file.is_text:
            if file.key is not None:
                raise ValueError(f"{file.path} is one member: leave out ':{file.key}'. --columns picks its columns.")
            tables[file] = table = read_matrix(file.path, probs=probs, layout=layout or Layout())
            load = partial(np.asarray, _aligned(file, table, tables))
        elif file.suffix != ".npy":
            array, axis = _joined(str(file), read_stored(file), len(files), axis)
            load = partial(np.asarray, array)
        axis = _sample_axis(str(file), load().shape, len(files), axis, class_axis)
        arrays.append(
            NamedArray(str(file), partial(_arrange, load, str(file), axis, -1 if class_axis is None else class_axis))
        )
    if not tables and layout and (layout.columns or layout.skip_columns or layout.id_column):
        say(f"{files[0]} is no text table, so all of its columns are classes.")
    read = replace(_assemble(arrays, probs), axes=(axis, -1 if class_axis is None else class_axis))
    if class_axis not in (0, -2):  # A transposed table has the inputs' names in its header.
        rows = [column for table in tables.values() for column in table.row_names if sample_axis is None]
        names = next((table.classes for table in tables.values() if table.classes), None)
        read = replace(read, class_names=names, row_names=rows)
    left_out = dict.fromkeys(item for table in tables.values() for item in table.left_out)
    say(f"Read {listed(list(map(str, files)))}: {_summary(read)}.", list(left_out))
    return read


def _summary(read: ModelOutputs) -> str:
    members = f"{read.samples:,} member{'s' * (read.samples > 1)}"
    inputs = f"{' x '.join(f'{n:,}' for n in read.shape)} input{'s' * (len(read) > 1)}"
    classes = f"classes {listed(read.class_names)}" if read.class_names else f"{read.classes:,} classes"
    return f"{members}, {inputs}, {classes}" + (f"; ids {listed(read.ids, 2)}" if read.ids else "")


def _joined(
    name: str, stored: np.ndarray | list[np.ndarray], files: int, axis: int | None
) -> tuple[np.ndarray, int | None]:
    """One array and its sample axis. A list holds members, unless the members are elsewhere: then it holds batches."""
    if not isinstance(stored, list):
        return stored, axis
    shapes = {array.shape for array in stored}
    if files == 1 and len(shapes) == 1 and stored[0].ndim == 2:
        array, axis, what = np.stack(stored), axis or 0, "inputs" if axis else "members"
    elif len({shape[1:] for shape in shapes}) == 1 and (files > 1 or stored[0].ndim > 2) and axis in (None, 1):
        array, what = np.concatenate(stored), "batches"
    else:
        raise ValueError(f"{name} could hold members or batches, of shapes {listed(list(map(str, shapes)))}. {_JOIN}")
    warnings.warn(f"The {len(stored)} tensors in {name} were read as {what}. If that is wrong: {_JOIN}", stacklevel=2)
    return array, axis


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
        layouts = LAYOUTS.format(samples="--sample-axis ", classes="--class-axis ")
        raise ValueError(f"{name} has shape {shape}. Name its axes: {layouts}.")
    if shape[1] > max(shape[0], 20):
        warnings.warn(
            f"{name} was read as {shape[0]} inputs with {shape[1]} samples each. "
            "If the samples come first, pass --sample-axis 0; if not, --sample-axis 1 silences this.",
            stacklevel=2,
        )
    return 1


def _arrange(load: Callable[[], np.ndarray], name: str, sample_axis: int | None, class_axis: int) -> np.ndarray:
    array = load()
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


def _assemble(arrays: list[NamedArray], probs: bool) -> ModelOutputs:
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
    return ModelOutputs(arrays, probs, tuple(inputs), samples * len(arrays), classes)


def _aligned(file: Location, table: Matrix, tables: dict[Location, Matrix]) -> np.ndarray:
    """A member's values, with its columns matched by name to those before it. Their rows must agree."""
    for first in tables.values():
        if first is not table:
            check_member(table.row_names, first.row_names)
        if {column.name for column in table.row_names} <= {column.name for column in first.row_names} - {""}:
            break  # The members between were compared with this one.
    other, names = next(((other, first.classes) for other, first in tables.items() if first.classes), (file, None))
    if not (names and table.classes) or names == table.classes or len(names) != len(table.classes):
        return table.values
    if (order := places(names, table.classes, str(other))) is None:
        warnings.warn(
            f"{file} and {other} name their columns differently, so they are matched by position.", stacklevel=2
        )
    return table.values[:, order or slice(None)]
