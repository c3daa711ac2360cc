"""A delimited text file as rows of cells, whichever program wrote it."""

import io
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

MAX_TEXT_BYTES = 256 * 2**20
_COMMENT = re.compile(r"#+(\s|$)(?<!###)|#-?\d*\.\d")  # ### is a number too wide for its cell
_DECORATION = re.compile(r"```\w*|sep=.|(?=.*(--|==))(?!(--[,;\s]*)+$)[-=|+:,;\s]*")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def __str__(self) -> str:
        return f"line {self.line} ({' '.join(self.cells).strip()[:30]!r})"


class Sheet(NamedTuple):
    rows: list[Row]
    comment: list[str] | None  # a header as numpy.savetxt writes it
    gaps: list[int]  # lines of bare separators, which may be inputs that were NaN
    left_out: list[str]  # what is not among the rows, in words


def read_lines(path: Path) -> list[str]:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_TEXT_BYTES // 2**20} MiB for text. Save it as .npy.")
    try:
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, 'CSV UTF-8').") from None
    return [line.strip(" ") if line.strip() or "\t" in line else "" for line in text.split("\n")]


def read_table(path: Path, *, spaces: bool = True) -> Sheet:
    """Split at the mark that most lines have: tab, semicolon, comma or bar, or else, if `spaces` allows, spaces."""
    lines = dict(enumerate(read_lines(path), start=1))
    # A line with one quote ends a cell that began on an earlier line.
    comments = {n: line for n, line in lines.items() if _COMMENT.match(line) and line.count('"') % 2 == 0}
    skipped = comments | {n: line for n, line in lines.items() if _DECORATION.fullmatch(line)}
    text = "\n".join("" if n in skipped else line for n, line in lines.items()) + "\n"
    bare = [line for line in re.sub(r'"[^"]*"', "x", text).split("\n") if line]
    votes = {mark: sum(mark in line for line in bare[:100]) for mark in "\t;,|"}
    mark = max(votes, key=votes.__getitem__)
    mark = mark if 2 * votes[mark] >= len(bare[:100]) else " " if spaces else "\0"
    widest = max(len(line.split(mark.strip(" ") or None)) for line in ["x", *bare, *text.split("\n")])
    try:
        # Unlike the C engine, this one tells a short row (None) from an empty cell.
        frame = pd.read_csv(
            io.StringIO(text), sep=mark, names=range(widest), dtype=object, engine="python",
            na_filter=False, skip_blank_lines=False, skipinitialspace=True,
        )  # fmt: skip
    except pd.errors.ParserError as error:
        raise ValueError(f"{path} cannot be split into cells ({error}). Look for a stray quote.") from None
    rows = [Row(n + 1, [c.strip() for c in cells if isinstance(c, str)]) for n, cells in enumerate(frame.to_numpy())]
    gaps = [row.line for row in rows if len(row.cells) > 1 and not any(row.cells)]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        raise ValueError(f"{path} has no data.")
    # An id may start with #. Such a line is a comment only if it is not as wide as the others.
    width = len(next((row for row in rows[::-1] if not row.cells[0].startswith("#")), rows[-1]).cells)
    skipped |= {n: lines[n] for n, cells in rows if re.match("#[^#]", cells[0]) and len(cells) != width}
    rows = [row for row in rows if row.line not in skipped]
    above = [line.lstrip("# ") for n, line in comments.items() if n < rows[0].line]
    comment = [cell.strip(' "') for cell in above[-1].split(mark.strip(" ") or None)] if above else []
    used = [k for k in range(widest) if any(k < len(row.cells) and row.cells[k] for row in rows)]
    left_out = [str(Row(n, [line])) for n, line in sorted(skipped.items())] + [f"line {n} (empty)" for n in gaps]
    left_out += [f"column {k + 1} (empty)" for k in range(width) if not used[0] <= k <= used[-1] and mark != "|"]
    rows = [Row(row.line, row.cells[used[0] : used[-1] + 1]) for row in rows]
    return Sheet(rows, comment if len(comment) == len(rows[-1].cells) else None, gaps, left_out)


def split_columns(path: Path, header: list[str] | None, rows: list[Row]) -> tuple[list[str] | None, list[list[str]]]:
    """The header and the columns of these rows, which must be equally wide. R leaves out the header's first cell."""
    if not rows:
        raise ValueError(f"{path} has a header but no data.")
    width = len(rows[0].cells)
    for row in rows:
        if len(row.cells) != width:
            cause = " The file may be truncated." * (row is rows[-1] and len(row.cells) < width)
            found = f"line {row.line} has {len(row.cells)} cells, but line {rows[0].line} has {width}"
            raise ValueError(f"{path}: {found}.{cause}")
    if header is not None and len(header) not in (width, width - 1):
        raise ValueError(f"{path}: the header has {len(header)} cells, but the rows have {width}.")
    if header is not None:
        first = header[0] if any(name.startswith("#") for name in header[1:]) else header[0].lstrip("#")
        header = [""] * (width - len(header)) + [first, *header[1:]]
    return header, [list(cells) for cells in zip(*(row.cells for row in rows), strict=True)]


def number(cell: str) -> float | None:
    """The value of a cell, with a decimal point or comma, or None for text."""
    try:
        return None if "_" in cell else float(cell.replace(",", ".").replace("\u2212", "-"))
    except ValueError:
        return None
