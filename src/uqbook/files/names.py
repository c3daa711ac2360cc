"""The names of the classes, in the order of the predictions' columns."""

import csv
from typing import Any

from uqbook.files.arrays import as_numpy, read_array
from uqbook.files.locations import Location
from uqbook.files.tables import is_integer, plain, read_lines, read_table

_HEADERS = {"0", "name", "names", "class", "classes", "class_name", "class_names", "label", "labels", "category"}


def read_names(location: Location, classes: int) -> list[str]:
    """One name on each line, all on one line, or a table of number and name."""
    if not location.is_text:
        return class_names(read_array(location), str(location), classes)
    lines = [line.strip() for line in read_lines(location.path) if line.strip()]
    if len(lines) == 1:
        return class_names(read_table(location.path).rows[0].cells, str(location), classes)
    if lines and all(line.lstrip('"')[:1].isdecimal() for line in lines[-2:]):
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
    return [(name.decode("utf-8") if isinstance(name, bytes) else str(name)).strip() for name in names]


def _numbered(location: Location, classes: int) -> list[str] | None:
    rows = [row.cells for row in read_table(location.path, spaces=False).rows if is_integer(row.cells[0])]
    if not rows or any(len(cells) < 2 for cells in rows):
        return None
    by_number = {int(cells[0]): ", ".join(cells[1:]) for cells in rows}
    if len(rows) == classes and sorted(by_number) not in (list(range(classes)), list(range(1, classes + 1))):
        raise ValueError(f"{location} does not number the classes 0 to {classes - 1}. List just the names, in order.")
    return [by_number[key] for key in sorted(by_number)]


def _unquoted(line: str) -> str:
    cells = next(csv.reader([line.rstrip(",;")]))
    return cells[0] if len(cells) == 1 else line
