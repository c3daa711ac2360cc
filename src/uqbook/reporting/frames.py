"""DataFrames name their rows and columns. These names are checked before an array drops them."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from uqbook.files.labels import by_class
from uqbook.files.predictions import ModelOutputs
from uqbook.files.words import listed, places


def class_header(values: Any, source: str, class_axis: int) -> list[str] | None:
    """The classes' names in a list of frames, which must agree: the recommended code reads them by position."""
    frames = _frames(values)
    for frame in frames[1:]:
        for axis, (own, first) in enumerate(zip(frame.axes, frames[0].axes, strict=True)):
            names, wanted = list(map(str, own)), list(map(str, first))
            order = places(wanted, names, source) if axis == class_axis % 3 - 1 and len(own) == len(first) else None
            if _shuffled(own, first) or (order and order != sorted(order)):
                raise ValueError(
                    f"The frames in {source} have their {('rows', 'columns')[axis]} in different orders: "
                    f"{listed(wanted, 6)} against {listed(names, 6)}. Put them in one order, as with "
                    "[frame.reindex_like(frames[0]) for frame in frames]."
                )
    header = frames[0].axes[class_axis % 3 - 1] if frames and class_axis % 3 else None
    return None if header is None or _counts(header) else list(map(str, header))


def check_index(predictions: Any, arguments: Mapping[str, Any]) -> None:
    """Row numbers say nothing of the order, since a shuffled split keeps its old ones."""
    for frame in _frames(predictions)[:1]:
        for source, values in arguments.items():
            index = values.index if isinstance(values, pd.Series | pd.DataFrame) else frame.index
            if _shuffled(index, frame.index) and not _counts(frame.index) and not _counts(index):
                raise ValueError(
                    f"{source} has the index of the predictions in another order. Sort it alike with "
                    ".loc[frames[0].index] or, if the rows do match, give its .to_numpy()."
                )


def in_class_order(labels: Any, outputs: ModelOutputs, names: Sequence[str] | None) -> Any:
    """One-hot labels with their columns matched by name, since `get_dummies` sorts them."""
    is_table = isinstance(labels, pd.DataFrame) and labels.shape[1] > 1 and len(outputs.shape) == 1
    if not (is_table and ((labels == 0) | (labels == 1)).fillna(False).all(axis=None)):
        return labels
    if _counts(labels.columns) and labels.shape[1] == outputs.classes:
        return labels.to_numpy(float)
    return by_class("labels", labels.to_numpy(float), list(map(str, labels.columns)), outputs.classes, names)


def _frames(values: Any) -> list[pd.DataFrame]:
    return [each for each in values if isinstance(each, pd.DataFrame)] if isinstance(values, list | tuple) else []


def _counts(index: pd.Index) -> bool:
    return list(index) == list(range(len(index)))


def _shuffled(own: pd.Index, other: pd.Index) -> bool:
    return not own.equals(other) and len(own) == len(other) and set(own) == set(other)
