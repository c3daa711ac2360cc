"""One member's predictions from a text table, by the manual's rules for the header and the columns."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import numpy as np

from uqbook.files.ids import Column, distinct
from uqbook.files.tables import Row, number, read_table, split_columns
from uqbook.files.words import listed, plain, role, row_id

# What stands for a number: a missing value, a spreadsheet's error, or digits in a wrapping.
_SPOILT = re.compile(r"|na|n/a|null|none|-+|#(n/a|nv|\w+[/!?].*|#+)|(tensor)?[(\[$€-]*[\d.,\s]+[)\]%-]*", re.IGNORECASE)
_SERIES = re.compile(r"((class|label|[cvxz]|out(put)?|score|pred)_?)?\d+|(\w+_)?logits?([_\d].*)?")


@dataclass(frozen=True)
class Layout:
    """What the user says about a table. Columns go by name, by pattern, or by number from 1."""

    header: bool | None = None
    index: bool | None = None
    columns: Sequence[str] | None = None
    skip_columns: Sequence[str] | None = None
    id_column: str | None = None


class Matrix(NamedTuple):
    values: np.ndarray  # (inputs, classes)
    classes: list[str] | None
    row_names: list[Column]  # ids first, then the labels and texts, which also show shuffled rows
    left_out: list[str]


def read_matrix(path: Path, *, probs: bool, layout: Layout) -> Matrix:
    sheet = read_table(path)
    start = _below_title(sheet.rows)
    rows = sheet.rows[start:]
    headed = _has_header(path, rows, probs) if layout.header is None else layout.header
    header, cells = split_columns(path, rows[0].cells if headed else sheet.comment, rows[headed:])
    names = header or [str(k + 1) for k in range(len(cells))]
    values = np.array([_numbers(column) for column in cells]).T
    kinds = [_kind(header[k] if header else None, cells[k], values[:, k]) for k in range(len(cells))]
    if header and not header[0]:
        kinds[0] = "id"
    if probs:
        kinds = _needed_for_sum(kinds, names, values)
    if layout.index is not None:
        kinds[0] = "id" if layout.index else "class"
    if layout.id_column:
        kinds = ["other" if kind == "id" else kind for kind in kinds]
    chosen = _columns_called(path, layout.columns, names)
    given = dict.fromkeys(chosen, "class") | dict.fromkeys(_columns_called(path, layout.id_column, names), "id")
    given |= dict.fromkeys(_columns_called(path, layout.skip_columns, names, needed=False), "other")
    kinds = [given.get(k, kind) for k, kind in enumerate(kinds)]
    if kinds[0] in (None, "text") and not (header and (role(header[0]) or header[0].isdecimal())):
        kinds[0] = "id" if kinds[0] or _counts_rows(path, cells[0], values, probs or bool(chosen)) else None

    classes = [k for k in chosen or range(len(cells)) if kinds[k] in (None, "class")]
    # A column that holds one value, such as run_id, names the member and not the input.
    ids = [k for k, kind in enumerate(kinds) if kind == "id" and len(set(cells[k])) >= min(2, len(values))]
    if not classes:
        raise ValueError(f"{path} has no columns of numbers. Its first row is {listed(rows[headed].cells)}.")
    _check_cells(path, rows[headed:], {k: cells[k] for k in classes}, values)
    _check_rows(path, rows, sheet.gaps, cells[ids[0]] if ids else None, values[:, classes])
    if not (probs or chosen):  # Probabilities are checked by their sum.
        _check_logits(path, {k: header[k] if header else "" for k in classes}, kinds, values, rows[-1].cells)
    rest = [k for k in range(len(cells)) if k not in {*classes, *ids[:1]}]
    telling = [k for k in rest if kinds[k] in ("label", "text") or (kinds[k] in (None, "note") and distinct(cells[k]))]
    return Matrix(
        values[:, classes],
        header and [header[k] for k in classes],
        [Column(str(path), plain(names[k]), list(map(row_id, cells[k])), k in ids) for k in ids + telling],
        [*map(str, sheet.rows[:start]), *sheet.left_out, *(f"column {names[k] or k + 1!r}" for k in rest)],
    )


def _below_title(rows: list[Row]) -> int:
    """Where the table starts. A title has one cell, or words that leave two columns empty, or starts like 'Model:'."""
    width = len(rows[-1].cells)
    for start, row in enumerate(rows[:-1]):
        filled = [cell for cell in row.cells if cell]
        words = all(number(cell) is None for cell in filled) and len(filled) < width - 1
        if number(filled[0]) is not None or not (words or len(filled) == 1 < width or filled[0].endswith(":")):
            return start
    return len(rows) - 1


def _has_header(path: Path, rows: list[Row], probs: bool) -> bool:
    """The first row is a header if it cannot be an input. Only whole numbers, such as 0,1,2, could be either."""
    first, last = rows[0].cells, rows[-1].cells
    numbers = [value for value in map(number, first) if value is not None]
    if not numbers:
        return not all(_SPOILT.fullmatch(cell) for cell in first[1:] or first)
    if len(rows) == 1 or len(set(numbers)) < len(numbers) or not _whole(np.array(numbers)):
        return False
    if len(first) == len(last) - 1 or any(role(cell) for cell in first if cell or first.index(cell) == 0):
        return True
    above_numbers = [cell for cell, below in zip(first, last, strict=False) if number(below) is not None]
    if any(number(cell) is None and not _SPOILT.fullmatch(cell) for cell in above_numbers):
        return True
    counting, digits = numbers == list(range(len(numbers))), sum(map(str.isdecimal, first)) == len(numbers)
    alone = not any(sum(cell.lstrip("-").isdecimal() for cell in row.cells) >= len(numbers) for row in rows[1:])
    has_text = len(numbers) < len(first)
    if has_text and not (alone and len(numbers) > 1 and (counting or probs)):
        return False
    if probs and sorted(numbers) != [0, 1]:
        return sorted(numbers[1:]) != [0, 1]  # unless an index stands before two probabilities
    if counting and digits and alone and not (probs and has_text):
        if len(numbers) == 2:
            warnings.warn("The line 0,1 was read as a header. If it is an input, pass --no-header.", stacklevel=2)
        return True
    doubt = f"{path}: line {rows[0].line} could be class numbers or a first input. Pass --header or --no-header."
    if (counting and (digits or len(first) > 2)) or (digits and alone and not probs):
        raise ValueError(doubt)
    # Classes such as -1,1 or 0.0,1.0 are far more often an input, unless no other row is like them.
    if len(rows) > 3 and numbers == sorted(numbers) and not any(_whole(_numbers(row.cells)) for row in rows[1:]):
        warnings.warn(f"{doubt} It was read as an input.", stacklevel=2)
    return False


def _kind(name: str | None, cells: list[str], values: np.ndarray) -> str | None:
    """What a column is, if its name and its values both say that it is no class."""
    missing, called = np.isnan(values), None if name is None else role(name)
    numbers = values[~missing]
    if sum(not _SPOILT.fullmatch(cells[row]) for row in np.flatnonzero(missing)) > len(numbers):
        return called or "text"
    constant = len(numbers) > 1 and numbers.min() == numbers.max() > 0
    # 0.0 throughout is a reference logit, and y is a class of the alphabet.
    counts = _whole(numbers) and (numbers.any() or not _decimal(cells[0]))
    counts = counts and (name != "y" or len(set(numbers)) > 2)
    share = called == "statistic" and ((numbers >= 0) & (numbers <= 1)).all()
    return called if constant or counts or share or (called == "note" and missing.any()) else None


def _needed_for_sum(kinds: list[str | None], names: list[str], values: np.ndarray) -> list[str | None]:
    """A column called fold or energy is a class after all, if the probabilities need it to sum to 1."""
    votes = [k for k, column in enumerate(values.T) if np.isin(column, (0, 1)).all() and names[k]]
    classes = [k for k, kind in enumerate(kinds) if kind is None]
    for columns in (votes, classes, [k for k, kind in enumerate(kinds) if kind in (None, "statistic")]):
        if set(columns) & set(classes) and np.allclose(values[:, columns].sum(axis=1), 1, atol=0.01):
            return [None if k in columns else kind for k, kind in enumerate(kinds)]
    return kinds


def _columns_called(path: Path, wanted: Sequence[str] | str | None, names: list[str], needed: bool = True) -> list[int]:
    found = []
    for text in [wanted] if isinstance(wanted, str) else wanted or ():
        for part in [text] if text in names else text.split(","):
            columns = [k for k, name in enumerate(names) if name == part.strip()]
            columns = columns or [k for k, name in enumerate(names) if fnmatchcase(plain(name), plain(part))]
            if not columns:
                problem = f"{path} has no column {part!r}, only these: {listed(names)}."
                if needed:
                    raise ValueError(problem)
                warnings.warn(problem, stacklevel=2)  # An OOD file may lack a column to skip.
            found += columns
    return list(dict.fromkeys(found))


def _counts_rows(path: Path, cells: list[str], values: np.ndarray, sure: bool) -> bool:
    """Whether a first column without a known name holds row numbers. `sure` is that large numbers are no class."""
    first, rest = values[:, 0], values[:, 1:][:, ~np.isnan(values[:, 1:]).all(axis=0)]
    if not (rest.size and _whole(first) and first.min() >= 0 and len(set(first)) == len(first)):
        return False
    if sure:
        return bool(first.max() > 1 or (first.any() and np.allclose(rest.sum(axis=1), 1, atol=0.1)))
    counting = bool(len(first) > 1 and first[0] < 2 and (np.diff(first) == 1).all())
    if len(first) < 5 if counting else all(map(str.isdecimal, cells)) and _fractional(rest):
        raise ValueError(f"{path}: the first column could be row numbers or a class. Pass --index or --no-index.")
    return counting


def _check_cells(path: Path, rows: list[Row], columns: dict[int, list[str]], values: np.ndarray) -> None:
    for row, k in np.argwhere(np.isnan(values)):
        if k in columns and number(cell := columns[k][row]) is None:
            found = f"holds {cell[:40]!r}" if cell else "is empty"
            raise ValueError(f"{path}: line {rows[row].line}, column {k + 1} {found}, where a number is needed.")
    if all(any(mark in "".join(cells) for cells in columns.values()) for mark in ".,"):
        raise ValueError(f"{path}: the numbers hold both points and commas. Use one decimal mark, and no other.")


def _check_rows(path: Path, rows: list[Row], gaps: list[int], ids: list[str] | None, values: np.ndarray) -> None:
    """Refuse rows that may be no inputs, and empty ones that may be."""
    if not ids and (gap := next((line for line in gaps if rows[0].line < line < rows[-1].line), None)):
        raise ValueError(f"{path}: line {gap}, column 1 is empty, like all of that row. Delete it if it is no input.")
    total = len(values) > 3 and _fractional(values[-1]) and np.allclose(values[-1], values[:-1].sum(axis=0))
    if total or (ids and re.fullmatch(r"(grand_)?(totals?|sum|mean|average|avg|std):?", plain(ids[-1]))):
        raise ValueError(f"{path}: line {rows[-1].line} is a summary and not an input. Delete it.")
    again = [row.line for row in rows[1:] if row.cells == rows[0].cells]
    if again and len(rows) > len(values) and rows[0].cells != ["0", "1"]:
        raise ValueError(f"{path}: line {again[0]} repeats the header. Delete it.")


def _check_logits(
    path: Path, names: dict[int, str], kinds: list[str | None], values: np.ndarray, last_row: list[str]
) -> None:
    """Any number passes for a logit, so refuse a column that is unlike the others."""
    series = [k for k, name in names.items() if _SERIES.fullmatch(plain(name)) and not role(name)]
    logits = values[:, list(names)]
    wide, rest = ((logits < 0) | (logits > 1)).mean() > 0.25, logits[:, ~_whole(logits)]
    # In a few rows, whole numbers stand out only beside many decimals.
    fractional = len(values) > 2 and _fractional(rest if len(values) >= 5 else (100 * rest).round(6))
    for k, name in names.items():
        if kinds[k] == "class":
            continue
        low, high, called = values[:, k].min(), values[:, k].max(), name and role(name)
        positive = len(values) > 5 and wide and low >= 0 and high > 0
        subject = f"{path}: column {name or k + 1!r}"
        remedy = "Name the classes with --columns, or leave it out with --skip-columns."
        # A reference class has the logit 0 throughout, and one that is ruled out a very low one.
        fixed = fractional and low == high and (low == 0 or -np.inf < low <= -100)
        like_class = len(names) == 2 or k in series
        if fractional and _whole(values[:, k]) and not (fixed and (like_class or not name or _decimal(last_row[k]))):
            raise ValueError(f"{subject} holds whole numbers, like labels or ids. {remedy}")
        if called == "statistic" or (len(series) > 1 and k not in series):
            raise ValueError(f"{subject} is not named like a class. {remedy}")
        if positive and (called == "amount" or high <= 1 or low == high):
            raise ValueError(f"{subject} stays between {low:.3g} and {high:.3g}, unlike the other logits. {remedy}")
        if (positive and len(values) >= 20) or (fixed and (called or not like_class)):
            oddity = f"is {low:g} throughout" if fixed else "is never negative"
            warnings.warn(f"{subject} {oddity}, but was read as a class. {remedy}", stacklevel=2)


def _decimal(cell: str) -> bool:
    return "." in cell or "," in cell


def _numbers(cells: list[str]) -> np.ndarray:
    return np.array([number(cell) for cell in cells], dtype=float)


def _whole(values: np.ndarray) -> np.ndarray:
    """Whether each column holds whole numbers only."""
    return (np.isfinite(values) & (values == np.round(values))).all(axis=0)


def _fractional(values: np.ndarray) -> bool:
    return values.size > 0 and bool((values != np.round(values)).mean() > 0.75)
