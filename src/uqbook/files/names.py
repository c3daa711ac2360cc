"""The names of the classes, in the order of the predictions' columns."""

import csv
import json
from collections.abc import Mapping
from typing import Any

from uqbook.files.arrays import read_array
from uqbook.files.locations import Location
from uqbook.files.tables import number, read_lines, read_table
from uqbook.files.words import listed, plain, say
from uqbook.measures.arrays import as_numpy

_HEADERS = {"name", "names", "class", "classes", "class_name", "class_names", "label", "labels", "category"}


def read_names(location: Location, classes: int, ignore: int | None = None) -> list[str]:
    """An array, JSON, or text: one name on each line, all on one line, or a table of number and name."""
    read = _from_json if location.suffix == ".json" else read_array
    values = _from_text(location, classes) if location.is_text else read(location)
    names = class_names(values, str(location), classes, ignore)
    say(f"Read {location}: classes {listed(names)}.")
    return names


def _from_json(location: Location) -> Any:
    """A list, a dict of number and name, or a model's config.json with its id2label."""
    try:
        stored = json.loads("\n".join(read_lines(location.path)))
    except json.JSONDecodeError as error:
        raise ValueError(f"{location} is not JSON: {error}.") from None
    return stored.get("id2label", stored) if isinstance(stored, dict) else stored


def _from_text(location: Location, classes: int) -> list[str]:
    lines = [line.strip() for line in read_lines(location.path) if line.strip()]
    if len(lines) == 1:
        return read_table(location.path).rows[0].cells
    # A whole line is a name, since names such as "tench, Tinca tinca" hold commas.
    names = [_unquoted(line) for line in lines]
    headed = plain(names[0]) in _HEADERS or (names[0] == "0" and len(names) > classes)
    return _numbered(location, classes) or names[headed:]


def class_names(values: Any, source: str, classes: int, ignore: int | None = None) -> list[str]:
    if isinstance(values, Mapping):
        values = _in_order(values, source, classes, ignore)
    names = as_numpy(values).reshape(-1).tolist()
    if len(names) != classes:
        raise ValueError(f"{source} has {len(names)} names, but the predictions have {classes} classes.")
    names = [(name.decode("utf-8") if isinstance(name, bytes) else str(name)).strip() for name in names]
    if "" in names:
        raise ValueError(f"{source} has no name for class {names.index('')}.")
    return names


def _in_order(table: Mapping[Any, Any], source: str, classes: int, ignore: int | None) -> list[Any]:
    """The names in a dict of number and name, either way round, which may also name the ignored label."""
    numbers = [str(k) for k in range(classes)]
    for keys, names in ((table.keys(), table.values()), (table.values(), table.keys())):
        by_number = dict(zip(map(str, keys), names, strict=True))
        if len(by_number) == len(table) and set(numbers) <= by_number.keys() <= {*numbers, str(ignore)}:
            return [by_number[k] for k in numbers]
    raise ValueError(f"{source} must pair each class number from 0 to {classes - 1} with one name.")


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
