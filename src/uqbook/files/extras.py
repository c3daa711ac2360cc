"""What only the report reads: scores, masks, ids, and class names in JSON."""

import json
from pathlib import Path

import numpy as np

from uqbook.files.arrays import read_array
from uqbook.files.labels import check_order
from uqbook.files.locations import Location
from uqbook.files.names import class_names
from uqbook.files.predictions import ModelOutputs
from uqbook.files.tables import number, read_lines, read_table, split_columns
from uqbook.files.words import key, listed, row_id, say


def read_numbers(location: Location, predictions: ModelOutputs) -> np.ndarray:
    """An array, or a table with a row for each input. A header is words, and FILE:NAME picks a column by it."""
    if not location.is_text:
        values = read_array(location)
        say(f"Read {location}: {values.size:,} values.")
        return values
    sheet = read_table(location.path)
    headed = all(number(key(cell)) is None for cell in sheet.rows[0].cells)
    header, columns = split_columns(
        location.path, sheet.rows[0].cells if headed else sheet.comment, sheet.rows[headed:]
    )
    if len(columns[0]) != predictions.shape[0]:
        raise ValueError(
            f"{location.path} has {len(columns[0]):,} rows, but {predictions.name} has {predictions.shape[0]:,} "
            "inputs. If its first line is a header, write that in words."
        )
    left_out = sheet.left_out
    if location.key is not None:
        if header is None or location.key not in header:
            raise ValueError(f"{location.path} has no column headed {location.key!r}.")
        chosen = columns.pop(header.index(location.key))
        ids = [[row_id(cell) for cell in column] for column in columns if len(set(column)) == len(column)]
        check_order(location, ids, predictions.id_columns)
        columns, left_out = [chosen], left_out + [f"column {name!r}" for name in header if name != location.key]
    if len(columns) > 1 and len(predictions.shape) == 1:
        raise ValueError(
            f"{location.path} has {len(columns)} columns. Name one by its header, as {location.path}:NAME."
        )
    numbers = [[number(key(cell)) for cell in column] for column in columns]
    for cells, found in zip(columns, numbers, strict=True):
        if None in found:
            raise ValueError(f"{location} holds {cells[found.index(None)][:40]!r}, which is no number.")
    say(f"Read {location}: {len(columns) * len(columns[0]):,} values.", left_out)
    return np.array(numbers).T


def read_json_names(path: Path, classes: int, ignore: int | None) -> list[str]:
    """A list, a dict of number and name, or a model's config.json with its id2label."""
    try:
        stored = json.loads("\n".join(read_lines(path)))
    except json.JSONDecodeError as error:
        raise ValueError(f"{path} is not JSON: {error}.") from None
    names = class_names(
        stored.get("id2label", stored) if isinstance(stored, dict) else stored, str(path), classes, ignore
    )
    say(f"Read {path}: classes {listed(names)}.")
    return names


def read_ids(location: Location) -> list[str]:
    """An array, or one id on each line."""
    if location.is_text:
        return [line for line in read_lines(location.path) if line]
    return read_array(location).astype(str).reshape(-1).tolist()
