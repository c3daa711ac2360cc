"""The names of the classes, in the order of the predictions' columns."""

import csv
from typing import Any

from uqbook.files.arrays import read_array
from uqbook.files.locations import Location
from uqbook.files.tables import number, plain, read_lines, read_table
from uqbook.measures.arrays import as_numpy

_HEADERS = {"0", "name", "names", "class", "classes", "class_name", "class_names", "label", "labels", "category"}


def read_names(location: Location, classes: int) -> list[str]:
    """One name on each line, all on one line, or a table of number and name."""
    if not location.is_text:
        return class_names(read_array(location), str(location), classes)
    lines = [line.strip() for line in read_lines(location.path) if line.strip()]
    if len(lines) == 1:
        return class_names(read_table(location.path).rows[0].cells, str(location), classes)
    numbered = _numbered(location, classes)
    if numbered is not None:
        return class_names(numbered, str(location), classes)
    # A whole line is a name, since names such as "tench, Tinca tinca" hold commas.
    names = [_unquoted(line) for line in lines]
    if len(names) == classes + 1 and plain(names[0]) in _HEADERS:
        names = names[1:]
    elif len(names) == classes and plain(names[0]) in _HEADERS - {"0"}:
        raise ValueError(
            f"{location} has a header and {classes - 1} names, but the predictions have {classes} classes."
        )
    return class_names(names, str(location), classes)


def class_names(values: Any, source: str, classes: int) -> list[str]:
    names = as_numpy(values).reshape(-1).tolist()
    if len(names) != classes:
        raise ValueError(f"{source} has {len(names)} names, but the predictions have {classes} classes.")
    names = [(name.decode("utf-8") if isinstance(name, bytes) else str(name)).strip() for name in names]
    if "" in names:
        raise ValueError(f"{source} has no name for class {names.index('')}.")
    return names


def _numbered(location: Location, classes: int) -> list[str] | None:
    """The names from a table that has a column of class numbers, or None for any other file."""
    try:
        rows = read_table(location.path, spaces=False).rows
    except ValueError:
        return None  # A plain list may hold stray quotes.
    width = min(len(row.cells) for row in rows[-classes:])
    for column in range(width if width > 1 else 0):
        numbers = [number(row.cells[column]) for row in rows[-classes:]]
        if None in numbers:
            continue
        extra = len(rows) > classes and set(rows[-classes - 1].cells[column : column + 1]) == {"0"}
        if extra or not any(set(numbers) == set(range(start, start + classes)) for start in (0, 1)):
            raise ValueError(f"{location} does not number {classes} classes from 0. List just their names, in order.")
        header = rows[-classes - 1].cells if len(rows) > classes else []
        others = [k for k in range(width) if k != column]
        named = next((k for k in others if k < len(header) and "name" in plain(header[k])), others[0])
        by_number = sorted(rows[-classes:], key=lambda row: number(row.cells[column]) or 0)
        return [row.cells[named] for row in by_number]
    return None


def _unquoted(line: str) -> str:
    cells = next(csv.reader([line.rstrip(",;")]))
    return cells[0] if len(cells) == 1 else line
