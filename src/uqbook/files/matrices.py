"""One member's predictions from a text table: which row is a header, and which columns are not classes."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from uqbook.files.tables import LABEL_NAMES, Row, Sheet, is_index_name, is_integer, number, plain, read_table

_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "#div/0!", "#num!", "#value!", "#ref!"}


@dataclass(frozen=True)
class Matrix:
    values: np.ndarray  # (inputs, classes)
    classes: list[str] | None
    ids: list[str] | None


def read_matrix(path: Path, *, probs: bool, header: bool | None = None, index: bool | None = None) -> Matrix:
    """Read a row for each input. `header` and `index` settle what the file itself leaves open."""
    table = read_table(path)
    rows = _below_title(table.rows)
    if header is None:
        header = _has_header(path, rows, probs)
    body = rows[1:] if header else rows
    width = table.check_width(body)
    names = _names(path, rows[0], width) if header else table.comment

    columns = list(range(width))
    ids = None
    if index or (index is None and _has_index(path, body, names, probs)):
        ids = _ids(path, body)
        columns.pop(0)
    if names is not None:
        # A table that went through pandas twice has two index columns, and many carry their labels.
        spare = [k for k in columns if _is_spare(names[k], body, k) and (k > 0 or index is not False)]
        columns = [k for k in columns if k not in spare]
    if not columns:
        raise ValueError(f"{path} has no columns of predictions.")
    values = _values(table, body, columns)
    _refuse_counts(path, values, [names[k] if names else k + 1 for k in columns], probs, skip_first=index is False)
    return Matrix(values, None if names is None else [names[k].strip() for k in columns], ids)


def _below_title(rows: list[Row]) -> list[Row]:
    """Skip a title, or lines such as 'Model:, ResNet', that a spreadsheet has above the table."""
    width = len(rows[-1].cells)
    for start, row in enumerate(rows[:-1]):
        filled = [cell for cell in row.cells if cell.strip()]
        if filled and number(filled[0]) is not None:
            return rows[start:]
        words = all(number(cell) is None for cell in filled) and len(filled) < width - 1
        if not (words or len(filled) <= 1 < width or filled[0].strip().endswith(":")):
            return rows[start:]
    return rows[-1:]


def _has_header(path: Path, rows: list[Row], probs: bool) -> bool:
    first = rows[0].cells
    if len(rows) > 1 and len(first) == len(rows[1].cells) - 1 == len(rows[-1].cells) - 1:
        return all(number(cell) is None or is_integer(cell) for cell in first)  # R leaves out the corner.
    if all(number(cell) is None for cell in first):
        return not all(plain(cell) in _MISSING for cell in first[1:] or first)
    named = [cell for cell in first if number(cell) is None]
    counts = [int(value) for value in map(number, first) if value is not None and value >= 0 and value.is_integer()]
    if len(named) + len(counts) < len(first) or len(set(counts)) < len(counts) or len(rows) == 1:
        return False
    if named:
        return all(is_index_name(cell) or plain(cell) in LABEL_NAMES for cell in named)
    # What is left is 0,1,2: the header that pandas gives to unnamed columns, or a first row of round numbers.
    from_zero, bare = counts == list(range(len(counts))), all(map(is_integer, first))
    if probs and (len(counts) > 2 or sum(counts) != 1):
        return counts[1:] not in ([0, 1], [1, 0])  # unless an index stands before two probabilities
    others_are_round = any(all(is_integer(cell.lstrip(" -")) for cell in row.cells) for row in rows[1:])
    if not (from_zero and (bare or len(counts) > 2)) and (probs or others_are_round or not bare):
        return False
    if not (from_zero and bare) or others_are_round:
        raise ValueError(
            f"{path}: line {rows[0].line} could be class numbers or a first input. Pass --header or --no-header."
        )
    if len(counts) == 2:
        warnings.warn("A first line of 0,1 was read as a header. If it is an input, pass --no-header.", stacklevel=2)
    return True


def _names(path: Path, row: Row, width: int) -> list[str]:
    if len(row.cells) not in (width, width - 1):
        raise ValueError(
            f"{path}: the header on line {row.line} has {len(row.cells)} cells, but the rows have {width}."
        )
    return [""] * (width - len(row.cells)) + row.cells


def _has_index(path: Path, body: list[Row], names: list[str] | None, probs: bool) -> bool:
    cells = [row.cells[0] for row in body]
    numbers = [number(cell) for cell in cells]
    if len(body[0].cells) == 1 or (names and plain(names[0]) in LABEL_NAMES):
        return False
    if (names and not names[0].strip()) or numbers.count(None) > len(cells) / 2:
        return True
    if not all(value is not None and value >= 0 and value.is_integer() for value in numbers):
        return False
    if names and is_index_name(names[0]):
        return True
    if len(set(numbers)) < len(numbers) or (names and is_integer(names[0])):
        return False
    rest = np.array([[number(cell) for cell in row.cells[1:]] for row in body[:100]], dtype=float)
    if probs:
        return any(numbers) and bool(np.allclose(rest.sum(axis=1), 1, atol=0.1))
    if len(cells) >= 5 and _consecutive(cells):
        return True
    if _consecutive(cells) and len(cells) > 1 or (all(map(is_integer, cells)) and _fractional(rest)):
        raise ValueError(f"{path}: the first column could be row numbers or a class. Pass --index or --no-index.")
    return False


def _ids(path: Path, body: list[Row]) -> list[str]:
    ids = [row.cells[0].strip() for row in body]
    if plain(ids[-1]).rstrip(":") in {"total", "totals", "sum", "mean", "average"}:
        raise ValueError(f"{path}: line {body[-1].line} ({ids[-1]!r}) is a summary and not an input. Delete it.")
    return [whole_number(cell) for cell in ids]


def whole_number(cell: str) -> str:
    """3.000e+00, as numpy.savetxt writes an index, is 3. Other text stays as it is."""
    value = number(cell)
    return str(int(value)) if value is not None and value.is_integer() and "." in cell else cell


def _is_spare(name: str, body: list[Row], column: int) -> bool:
    """Both the name and the contents must say that it is no class: an alphabet has a class called y."""
    if not (is_index_name(name) or plain(name) in LABEL_NAMES):
        return False
    values = [number(row.cells[column]) for row in body]
    return all(value is None or value.is_integer() for value in values) and (plain(name) != "y" or len(set(values)) > 2)


def _values(table: Sheet, body: list[Row], columns: list[int]) -> np.ndarray:
    values = np.empty((len(body), len(columns)))
    marks = set()
    for position, row in enumerate(body):
        cells = [row.cells[k] for k in columns]
        text = "".join(cells)
        marks |= {mark for mark in ".," if mark in text}
        if len(marks) == 2:
            raise ValueError(
                f"{table.path}: by line {row.line} the numbers hold both points and commas. "
                "Use one decimal mark and no thousands separator."
            )
        try:
            values[position] = list(map(float, cells))
        except ValueError:
            values[position] = [_value(table.path, row, k) for k in columns]
    return values


def _value(path: Path, row: Row, column: int) -> float:
    cell = row.cells[column].strip()
    value = number(cell)
    if value is None:
        found = f"holds {cell[:40]!r}" if cell else "is empty"
        raise ValueError(f"{path}: line {row.line}, column {column + 1} {found}, where a number is needed.")
    return value


def _refuse_counts(path: Path, values: np.ndarray, names: list[str | int], probs: bool, skip_first: bool) -> None:
    """Labels or ids that pass for one more logit would change every measure without a sign."""
    if probs or len(values) < 5:
        return
    counts = ((values == np.round(values)) & (values >= 0)).all(axis=0) & (values != values[0]).any(axis=0)
    counts[0] &= not skip_first
    if counts.any() and _fractional(values[:, ~counts]):
        column = int(counts.argmax())
        remedy = "Pass --index or --no-index." if names[column] == 1 else "Delete it, or head it 'label' or 'id'."
        raise ValueError(f"{path}: column {names[column]!r} holds whole numbers, like labels or ids. {remedy}")


def _fractional(values: np.ndarray) -> bool:
    return values.size > 0 and bool((values != np.round(values)).mean() > 0.75)


def _consecutive(cells: list[str]) -> bool:
    numbers = [number(cell) for cell in cells]
    return any(numbers == list(range(start, start + len(cells))) for start in (0, 1))
