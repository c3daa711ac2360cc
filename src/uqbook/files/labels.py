"""The true class of each input, as numbers, names or one-hot rows."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from uqbook.files.arrays import read_array
from uqbook.files.locations import Location
from uqbook.files.matrices import whole_number
from uqbook.files.predictions import ModelOutputs
from uqbook.files.tables import LABEL_NAMES, Row, Sheet, is_index_name, number, plain, read_table
from uqbook.measures.arrays import as_numpy


def read_labels(location: Location, predictions: ModelOutputs, names: Sequence[str] | None) -> np.ndarray:
    """Class numbers from a file, checked against the predictions."""
    values = _from_text(location, predictions, names) if location.is_text else read_array(location)
    return class_numbers(values, str(location), predictions, names)


def class_numbers(values: Any, source: str, predictions: ModelOutputs, names: Sequence[str] | None) -> np.ndarray:
    labels, inputs, classes = as_numpy(values), len(predictions), predictions.classes
    if labels.shape == (inputs, classes) and labels.dtype.kind in "biuf":
        if not (np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all()):
            raise ValueError(f"{source} has a column for each class but is not one-hot. Give one label for each input.")
        return labels.argmax(axis=1)
    if labels.size not in (labels.shape or (1,)):
        raise ValueError(f"{source} has shape {labels.shape}, where one label for each of {inputs:,} inputs is needed.")
    if labels.size != inputs:
        swapped = " It matches the number of samples: check the sample axis." * (labels.size == predictions.samples)
        raise ValueError(f"{source} has {labels.size:,} labels, but the predictions have {inputs:,} inputs.{swapped}")
    cells = [_key(label) for label in labels.reshape(-1).tolist()]
    by_number = {str(k): k for k in range(classes)}
    by_name = {_key(name): k for k, name in enumerate(names or ())}
    readings = [[table[cell] for cell in cells] for table in (by_number, by_name) if set(cells) <= table.keys()]
    if not readings:
        raise ValueError(_unknown(source, cells, by_number, by_name))
    if readings[0] != readings[-1]:
        raise ValueError(
            f"{source}: the labels could be class names or positions, and those differ, since the names are numbers "
            "in another order. Give the classes names that are not numbers."
        )
    if not set(cells) <= by_number.keys() and len(by_name) < classes:
        raise ValueError(f"{source} gives labels by name, but two classes share a name. Use class numbers.")
    return np.array(readings[0])


def _key(label: object) -> str:
    if isinstance(label, bytes):
        label = label.decode("utf-8")
    text = unicodedata.normalize("NFKC", str(int(label) if isinstance(label, bool) else label)).strip()
    value = number(text)
    if value is not None and value.is_integer():
        return str(int(value))
    return {"false": "0", "true": "1"}.get(text.lower(), text)


def _unknown(source: str, cells: list[str], by_number: dict[str, int], by_name: dict[str, int]) -> str:
    known = max(by_number, by_name, key=lambda table: sum(cell in table for cell in cells))
    position, cell = next((position, cell) for position, cell in enumerate(cells) if cell not in known)
    start = f"{source}: the label of input {position} (counting from 0) is {cell[:40]!r}"
    if known is by_name:
        return f"{start}, which is not among the class names ({', '.join(list(by_name)[:5])}, ...)."
    if number(cell) is None:
        return f"{start}, which is no class number. For labels by name, give the class names in order (--classes)."
    from_one = " They seem to count from 1: subtract 1." * (cell == str(len(known)) and "0" not in cells)
    return f"{start}, out of range: the classes are numbered 0 to {len(known) - 1}.{from_one}"


def _from_text(location: Location, predictions: ModelOutputs, names: Sequence[str] | None) -> np.ndarray:
    table = read_table(location.path, spaces=False)
    if all(number(word) is not None for word in table.rows[-1].cells[0].split()[:2]) and len(table.rows[-1].cells) == 1:
        table = read_table(location.path) if " " in table.rows[-1].cells[0] else table
    if len(table.rows) == 1 and len(table.rows[0].cells) == len(predictions):
        return np.array(table.rows[0].cells)
    header, body = _split(table, predictions, names)
    width = table.check_width(body)
    if header is not None:
        header = [""] * (width - len(header)) + [cell.strip() for cell in header]
    cells = np.array([row.cells for row in body], dtype=object)
    column = _column(location, header, cells, predictions.classes)
    if column is None:
        return np.array([[number(cell) for cell in row] for row in cells], dtype=float)
    if column > 0 and predictions.ids:
        _check_order(location, [whole_number(cell.strip()) for cell in cells[:, 0]], predictions.ids)
    return cells[:, column]


def _split(table: Sheet, predictions: ModelOutputs, names: Sequence[str] | None) -> tuple[list[str] | None, list[Row]]:
    """The last row above the data, and the data."""
    rows, known = table.rows, {_key(name) for name in names or ()}
    extra = len(rows) - len(predictions)

    def is_words(row: Row) -> bool:
        if len(row.cells) > 1 and is_index_name(row.cells[0]):
            return True
        return all(number(_key(cell)) is None and _key(cell) not in known for cell in row.cells)

    start = 0
    while start < max(extra, 1) and start < len(rows) - 1 and is_words(rows[start]):
        if extra <= 0 and plain(rows[0].cells[-1]) not in LABEL_NAMES and len(rows[0].cells) == 1:
            break  # An unknown first label is reported as one.
        start += 1
    if start == 0 and extra == 1:
        first = [cell.strip() for cell in rows[0].cells]
        if len(first) > 1 and {_key(cell) for cell in first} >= known > set():
            start = 1
        elif first == [str(k) for k in range(len(first))]:
            # pandas heads an unnamed column with 0. Only predictions from pandas too rule out one label too many.
            if not predictions.class_names:
                raise ValueError(
                    f"{table.path} has {len(rows):,} labels, but the predictions have {len(predictions):,} inputs. "
                    "If the 0 on its first line is the header that pandas writes, change it to 'label'."
                )
            start = 1
    return rows[start - 1].cells if start else table.comment, rows[start:]


def _column(location: Location, header: list[str] | None, cells: np.ndarray, classes: int) -> int | None:
    """The column of the labels, or None for one-hot rows."""
    inputs, width = cells.shape
    if location.key is not None:
        if location.key not in (header or ()) or header is None:
            raise ValueError(f"{location.path} has no column headed {location.key!r}.")
        return header.index(location.key)
    named = [k for k, name in enumerate(header or ()) if plain(name) in LABEL_NAMES]
    if width == 1:
        return 0
    if width == classes and all(number(cell) in (0, 1) for cell in cells.flat):
        return None
    if len(named) == 1:
        return named[0]
    if width == 2 and len(set(cells[:, 0])) == inputs:
        return 1
    example = Location(location.path, header[-1] if header else "label")
    raise ValueError(f"{location.path} has {width} columns. Name the one with the labels by its header: {example}.")


def _check_order(location: Location, own: list[str], wanted: list[str]) -> None:
    # Row numbers from different sources need not agree: a shuffled test split keeps its old ones.
    comparable = set(own) == set(wanted) or any(number(name) is None for name in set(own) & set(wanted))
    if comparable and len(own) == len(wanted) and own != wanted:
        row = next(row for row in range(len(own)) if own[row] != wanted[row])
        raise ValueError(
            f"{location.path} lists other inputs, or in another order: row {row + 1} is {own[row]!r}, but "
            f"{wanted[row]!r} in the predictions. Sort both alike or, if the rows do match, delete the first column."
        )
