"""The true class of each input, as numbers, names or one-hot rows."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from uqbook.files.arrays import read_array
from uqbook.files.ids import Column, check_order, distinct
from uqbook.files.locations import Location
from uqbook.files.predictions import ModelOutputs
from uqbook.files.tables import Row, number, read_table, split_columns
from uqbook.files.words import key, listed, places, plain, role, row_id, say, stems
from uqbook.measures.arrays import as_numpy

IGNORE_HINT = " If it marks what has no label, give ignore_index={0} (--ignore-index {0})."


def read_labels(
    location: Location, predictions: ModelOutputs, names: Sequence[str] | None, ignore: int | str | None = None
) -> np.ndarray:
    """Class numbers from a file, as `class_numbers` gives them."""
    if location.is_text:
        return _from_text(location, predictions, names, ignore)
    labels = class_numbers(read_array(location), str(location), predictions, names, ignore)
    say(f"Read {location}: {len(labels):,} labels.")
    return labels


def class_numbers(
    values: Any, source: str, predictions: ModelOutputs, names: Sequence[str] | None, ignore: int | str | None = None
) -> np.ndarray:
    """The class of each input, pixel or token, in one row. It is -1 where the label is `ignore`."""
    labels, inputs, classes = as_numpy(values), len(predictions), predictions.classes
    if labels.shape == (*predictions.shape, classes) and labels.dtype.kind in "biuf":
        if not (sound := np.isin(labels, (0, 1)).all(axis=-1) & (labels.sum(axis=-1) == 1)).all():
            raise ValueError(
                f"{source} has a column for each class, but row {sound.argmin()} (counting from 0) is not one-hot. "
                "Give one label for each input."
            )
        return labels.argmax(axis=-1).reshape(-1)
    if labels.squeeze().ndim > 1 and labels.squeeze().shape != tuple(n for n in predictions.shape if n > 1):
        raise ValueError(f"{source} has shape {labels.shape}, where labels of shape {predictions.shape} are needed.")
    if labels.size != inputs:
        swapped = " It matches the number of samples: check the sample axis." * (labels.size == predictions.samples > 1)
        raise ValueError(f"{source} has {labels.size:,} labels, but the predictions have {inputs:,} inputs.{swapped}")
    unique, which = np.unique((labels.astype(str) if labels.dtype == object else labels).ravel(), return_inverse=True)
    cells = [key(label) for label in unique.tolist()]
    ignored = {} if ignore is None else {key(ignore): -1}
    by_number = {str(k): k for k in range(classes)}
    # logit_0, logit_1, logit_10, logit_2 are class numbers out of order. V1, V2, V3 are just names.
    short = [stem for stem in stems(names or [""]) if stem in by_number or number(stem) is None]
    by_name = {key(name): k for each in (short * (len(short) == classes), names or ()) for k, name in enumerate(each)}
    tables = [table | ignored for table in (by_number, by_name)]
    readings = [[table[cell] for cell in cells] for table in tables if set(cells) <= table.keys()]
    if not readings:
        raise ValueError(_unknown(source, np.array(cells)[which], tables[0], tables[1], classes))
    if readings[0] != readings[-1]:
        raise ValueError(
            f"{source}: the labels could be class names or positions, and those differ, since the names are numbers "
            "in another order. Put the classes in order, or give them names that are not numbers."
        )
    if not set(cells) <= tables[0].keys() and len(set(map(key, names or ()))) < classes:
        raise ValueError(f"{source} gives labels by name, but two classes share a name. Use class numbers.")
    return np.array(readings[0])[which]


def _unknown(source: str, cells: np.ndarray, by_number: dict[str, int], by_name: dict[str, int], classes: int) -> str:
    known = max(by_number, by_name, key=lambda table: np.isin(cells, list(table)).sum())
    position = np.isin(cells, list(known)).argmin()
    cell = str(cells[position])
    start = f"{source}: the label of input {position} (counting from 0) is {cell[:40]!r}"
    if known is by_name:
        return f"{start}, which is not among the class names ({listed(list(by_name))})."
    if number(cell) is None:
        return f"{start}, which is no class number. For labels by name, give the class names in order (--classes)."
    from_one = " They seem to count from 1: subtract 1." * (cell == str(classes) and "0" not in cells)
    hint = IGNORE_HINT.format(cell) if cell in ("-100", "255") else from_one
    return f"{start}, out of range: the classes are numbered 0 to {classes - 1}.{hint}"


def _from_text(location: Location, predictions: ModelOutputs, names: Sequence[str] | None, ignore: Any) -> np.ndarray:
    sheet = read_table(location.path, spaces=False)
    first, *others = sheet.rows[-1].cells
    if not others and " " in first and None not in map(number, first.split()[:2]):  # Names may hold spaces.
        sheet = read_table(location.path)
    rows, inputs = sheet.rows, predictions.shape[0]
    if len(rows) == 1 and len(rows[0].cells) == inputs:
        rows = [Row(rows[0].line, [cell]) for cell in rows[0].cells]
    start = _first_label(location, rows, predictions, names)
    head = _header(location, rows[:start], len(rows[-1].cells), names)
    header, cells = split_columns(location.path, head.cells if head else sheet.comment, rows[start:])
    columns = _label_columns(location, header, cells, [row.line for row in rows[start:]], predictions)
    values = np.array([cells[k] for k in columns]).T
    if len(columns) > 1 and len(predictions.shape) == 1:
        values = np.array([[number(key(cell)) for cell in row] for row in values], dtype=float)
        values = by_class(str(location), values, header and [header[k] for k in columns], predictions.classes, names)
    labels = class_numbers(values, str(location), predictions, names, ignore)
    others = check_other_columns(location, header, cells, columns, predictions)
    where = f" under {listed([repr(header[k]) for k in columns])}" if header else ""
    left_out = [str(row) for row in rows[:start] if row is not head] + sheet.left_out + others
    say(f"Read {location}: {len(labels):,} labels{where}.", left_out)
    return labels


def _first_label(location: Location, rows: list[Row], predictions: ModelOutputs, names: Sequence[str] | None) -> int:
    """There is a row for each input. Those above them must be words, or a header that names the classes."""
    known, extra = {key(name) for name in names or ()}, len(rows) - predictions.shape[0]
    numbers, booleans = {str(k) for k in range(predictions.classes)}, "True" in map(str.title, rows[-1].cells)
    for start, row in enumerate(rows[: min(max(extra, 1), len(rows) - 1)]):
        cells = [key(cell) for cell in row.cells]
        unknown = [cell for cell in cells if number(cell) is None and cell not in known]
        usual = any(cell == location.key or role(cell) in ("label", "id") for cell in filter(None, unknown))
        if extra < 1:  # An unknown first label is reported as one.
            return int(usual or (unknown == cells and len(cells) > 1))
        names_classes = len(set(cells)) == len(cells) > 1 and any(
            (set(cells) <= each or each <= set(cells)) and (booleans or each & set(row.cells) != {"0", "1"})
            for each in filter(None, (numbers, known))
        )  # 0,1 above numbers could as well be a one-hot row too many.
        if usual or unknown == cells or not cells[0] or names_classes:
            continue
        if extra > 1 or row.cells != [str(k) for k in range(len(cells))]:
            return start
        # pandas heads an unnamed column with 0. Only predictions with a header rule out one label too many.
        if not predictions.class_names:
            raise ValueError(
                f"{location.path} has {len(rows):,} labels, but the predictions have {len(predictions):,} inputs. "
                "If the 0 on its first line is the header that pandas writes, change it to 'label'."
            )
    return max(extra, 0)


def _header(location: Location, rows: list[Row], width: int, names: Sequence[str] | None) -> Row | None:
    """Among a title, a header and units, the header has the most different cells, and then the most known ones."""

    def merit(row: Row) -> tuple[bool, int, int]:
        known = sum(cell in (location.key, *(names or ())) or bool(cell and role(cell)) for cell in row.cells)
        return len(row.cells) in (width, width - 1), len(set(row.cells)), known

    return max(rows, key=merit, default=None)


def column_headed(location: Location, header: list[str] | None) -> int:
    if header is None or location.key not in header:
        raise ValueError(f"{location.path} has no column headed {location.key!r}.")
    return header.index(location.key)


def _label_columns(
    location: Location, header: list[str] | None, cells: list[list[str]], lines: list[int], predictions: ModelOutputs
) -> list[int]:
    """One column of labels, or one for each class or token."""
    if location.key is not None:
        return [column_headed(location, header)]
    roles = [role(name) for name in header] if header else [None] * len(cells)
    if len(predictions.shape) > 1:
        return [k for k in range(len(cells)) if roles[k] != "id"]
    binary = [k for k, column in enumerate(cells) if set(map(key, set(column))) <= {"0", "1"}]
    dummies = [k for k in binary if roles[k] is None or len(binary) == predictions.classes]
    one_hot = all([key(cells[k][row]) for k in dummies].count("1") == 1 for row in range(len(cells[0])))
    if one_hot and len(dummies) > 1 and ("label" not in roles or len(dummies) == predictions.classes):
        return dummies
    named = [k for k, called in enumerate(roles) if called == "label"]
    found = named or [k for k, called in enumerate(roles) if called not in ("id", "note")]
    if len(found) == 1 or len(cells) == 1:
        return found or [0]
    if len(cells) == 2 and len(set(cells[0])) == len(cells[0]):
        return [1]
    example = Location(location.path, header[-1] if header else "label")
    raise ValueError(
        f"{location.path} has {len(cells)} columns and is not one-hot{_flaw({k: cells[k] for k in found}, lines)}. "
        f"Give each row one 1 among 0s, or name the labels by header: {example}."
    )


def _flaw(columns: dict[int, list[str]], lines: list[int]) -> str:
    """The first cell or row that spoils a table which is one-hot for the most part."""
    columns = {k: cells for k, cells in columns.items() if 2 * sum(key(c) in ("0", "1") for c in cells) > len(cells)}
    rows = [dict(zip(columns, map(key, row), strict=True)) for row in zip(*columns.values(), strict=True)]
    bad = [n for n, row in enumerate(rows) if [cell for cell in row.values() if cell != "0"] != ["1"]]
    if len(columns) < 2 or not 0 < 2 * len(bad) < len(rows):
        return ""
    row = rows[bad[0]]
    odd = [f", column {k + 1} holds {cell[:40]!r}" for k, cell in row.items() if cell not in ("0", "1")]
    return f": line {lines[bad[0]]}" + (odd[0] if odd else f" marks {list(row.values()).count('1')} classes")


def by_class(
    source: str, values: np.ndarray, header: list[str] | None, classes: int, names: Sequence[str] | None
) -> np.ndarray:
    """One-hot columns in the order of the classes. pandas writes none for a class that does not occur."""
    order = header and (places(header, names or [""], source) or places(header, list(map(str, range(classes))), source))
    if header and not order:
        warnings.warn(
            f"{source}: {listed(header)} were taken for the classes in order. To match by name, "
            "give the class names (classes=, --classes).",
            stacklevel=2,
        )
    return values @ np.eye(classes)[order] if order else values


def check_other_columns(
    location: Location, header: list[str] | None, cells: list[list[str]], used: list[int], predictions: ModelOutputs
) -> list[str]:
    """Compare the columns that were not used with the predictions' ids and texts, and list them."""
    rest = {k: header[k] if header else "" for k in range(len(cells)) if k not in used}
    own = []
    for k, name in rest.items():
        is_id = k == 0 or (bool(header) and role(name) == "id") or (len(cells[k]) > 9 and distinct(cells[k]))
        own.append(Column(str(location.path), plain(name), list(map(row_id, cells[k])), is_id))
    check_order(own, predictions.row_names)
    return [f"column {name or k + 1!r}" for k, name in rest.items()]
