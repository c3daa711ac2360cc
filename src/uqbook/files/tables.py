"""A delimited text file as rows of cells, whichever program wrote it."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

MAX_TEXT_BYTES = 256 * 2**20
LABEL_NAMES = {"label", "labels", "target", "targets", "y", "y_true", "y_test", "true_label", "truth", "ground_truth"}

# A spreadsheet's #N/A or ##### is a bad value. Skipping its line as a comment would lose an input.
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z]+[/!?]|NULL|NV\b|##)")
_RULE = re.compile(r"\s*(```\w*|sep=.|[-=|+:,;\s]*(--|==)[-=|+:,;\s]*)\s*")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    """Rows without comments, blank lines or empty margins. `comment` is a header as numpy.savetxt writes it."""

    path: Path
    rows: list[Row]
    comment: list[str] | None

    def check_width(self, rows: list[Row]) -> int:
        """The number of cells in each of these rows."""
        if not rows:
            raise ValueError(f"{self.path} has a header but no data.")
        width = len(rows[0].cells)
        for row in rows:
            if len(row.cells) != width:
                cause = " The file may be truncated." if row is rows[-1] and len(row.cells) < width else ""
                raise ValueError(
                    f"{self.path}: line {row.line} has {len(row.cells)} cells, but line {rows[0].line} has {width}."
                    + cause
                )
        return width


def read_lines(path: Path) -> list[str]:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_TEXT_BYTES // 2**20} MiB for text. Save it as .npy.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, 'CSV UTF-8').") from None
    return text.split("\n")


def read_table(path: Path, *, spaces: bool = True) -> Sheet:
    """Split at tabs, semicolons, commas or bars, or else, if `spaces` allows, at runs of spaces."""
    lines = read_lines(path)
    comments = [line for line in lines if _COMMENT.match(line)]
    lines = ["" if _COMMENT.match(line) or _RULE.fullmatch(line) else line.strip(" ") for line in lines]
    last = [re.sub(r'"[^"]*"', "", line) for line in [line for line in lines if line.strip()][-2:]]
    delimiter = next((mark for mark in "\t;,|" if any(mark in line for line in last)), " " if spaces else "\t")
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [Row(reader.line_num, cells) for cells in reader if len(cells) > 1 or "".join(cells).strip()]
    except csv.Error as error:
        raise ValueError(f"{path}: line {reader.line_num} cannot be split into cells ({error}).") from None
    rows = _without_margins(rows)
    if not rows:
        raise ValueError(f"{path} has no data.")
    comment = next(csv.reader([comments[-1].lstrip("# ").strip()], delimiter=delimiter)) if comments else None
    if comment is not None and len(comment) != len(rows[-1].cells):
        comment = None
    return Sheet(path, rows, comment)


def number(cell: str) -> float | None:
    """The value of a cell, with a decimal point or comma, or None for text."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None


def is_integer(cell: str) -> bool:
    """Whether the cell is written as a count: 3, but not 3.0."""
    return cell.strip().isdecimal()


def plain(name: str) -> str:
    """A column's name, for comparison with the usual ones."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def is_index_name(name: str) -> bool:
    pattern = r"|unnamed:_[\d.]+|level_\d|index|idx|#|(\w+_)?id|row|input|image|file(_?name)?|path"
    return re.fullmatch(pattern, plain(name)) is not None


def _without_margins(rows: list[Row]) -> list[Row]:
    """Drop empty rows and columns at the edges. One in the middle may be an input or a class that was NaN."""
    filled = [index for index, row in enumerate(rows) if any(map(str.strip, row.cells))]
    rows = rows[filled[0] : filled[-1] + 1] if filled else []
    width = max((len(row.cells) for row in rows), default=0)
    used = [k for k in range(width) if any(k < len(row.cells) and row.cells[k].strip() for row in rows)]
    return [Row(row.line, row.cells[used[0] : used[-1] + 1]) for row in rows]
