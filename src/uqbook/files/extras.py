"""What only the report reads: scores, masks and ids."""

from dataclasses import replace

import numpy as np

from uqbook.files.arrays import read_array
from uqbook.files.ids import Column, check_order
from uqbook.files.labels import check_other_columns, column_headed
from uqbook.files.locations import Location
from uqbook.files.predictions import ModelOutputs
from uqbook.files.tables import number, read_lines, read_table, split_columns
from uqbook.files.words import key, listed, plain, row_id, say


def read_numbers(location: Location, predictions: ModelOutputs) -> np.ndarray:
    """An array, or a table with a row for each input."""
    if not location.is_text:
        values = read_array(location)
        say(f"Read {location}: {values.size:,} values.")
        return values
    columns, left_out = _columns(location, predictions, spaces=True)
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


def with_ids(location: Location, predictions: ModelOutputs) -> ModelOutputs:
    """The predictions under these ids, against which the labels and scores are then checked as well."""
    left_out: list[str] = []
    if not location.is_text:
        ids = read_array(location).astype(str).reshape(-1).tolist()
    elif location.key is None:
        ids = [line for line in read_lines(location.path) if line]
    else:
        (ids,), left_out = _columns(location, predictions, spaces=False)
    if len(ids) != predictions.shape[0]:
        raise ValueError(
            f"{location} has {len(ids):,} ids, but {predictions.name} has {predictions.shape[0]:,} inputs. "
            f"Give one for each input. If they stand under a header, name it: {location.path}:NAME."
        )
    column = Column(str(location.path), plain(location.key or ""), list(map(row_id, ids)), is_id=True)
    check_order([column], predictions.row_names)
    say(f"Read {location}: ids {listed(column.cells, 2)}.", left_out)
    return replace(predictions, row_names=[column, *predictions.row_names])


def _columns(location: Location, predictions: ModelOutputs, spaces: bool) -> tuple[list[list[str]], list[str]]:
    """All columns, or the one that FILE:NAME picks, and what was left out. A header is words."""
    sheet = read_table(location.path, spaces=spaces)
    first = sheet.rows[0].cells
    headed = location.key in first or all(number(key(cell)) is None for cell in first)
    header, columns = split_columns(location.path, first if headed else sheet.comment, sheet.rows[headed:])
    chosen = None if location.key is None else column_headed(location, header)
    if len(columns[0]) != predictions.shape[0]:
        raise ValueError(
            f"{location.path} has {len(columns[0]):,} rows, but {predictions.name} has {predictions.shape[0]:,} "
            "inputs. If its first line is a header, write that in words."
        )
    if chosen is None:
        return columns, sheet.left_out
    return [columns[chosen]], sheet.left_out + check_other_columns(location, header, columns, [chosen], predictions)
