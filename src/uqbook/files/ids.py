"""Whether two tables list the same inputs in the same order."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from uqbook.files.tables import number
from uqbook.files.words import role, say

_OF_INPUTS = re.compile(r"\w*(name|path|file|url)|text|sentence|prompt|question")


class Column(NamedTuple):
    """A column that is no class, but tells which input a row is."""

    source: str
    name: str
    cells: list[str]
    is_id: bool = False  # by its name or its place

    @property
    def names_inputs(self) -> bool:
        """Ids under any other name are told from notes by being single words that hardly repeat."""
        if self.is_id or role(self.name) or not distinct(self.cells):
            return self.is_id
        return bool(_OF_INPUTS.fullmatch(self.name)) or not any(" " in c or number(c) is not None for c in self.cells)


def distinct(cells: list[str]) -> bool:
    return 2 * len(set(cells) - {""}) > len(cells)


def check_member(own: Sequence[Column], others: Sequence[Column]) -> None:
    """Ids must be equal. Notes and labels may differ, but the same ones in another order show shuffled rows."""
    pairs = [(a, b) for a in own for b in others if a.name == b.name]
    ids = [[column for column in each if column.is_id] for each in (own, others)]
    shared = [a.name for a, b in pairs if a.is_id and b.is_id]
    if not any(shared) and min(map(len, ids)) > len(shared):  # The ids go by different names.
        pairs.append((ids[0][-1], ids[1][-1]))
    for a, b in pairs:
        if (a.names_inputs and b.names_inputs) or sorted(a.cells) == sorted(b.cells):
            _refuse(a, b, "The members list different inputs", "leave that column out with --skip-columns")


def check_order(own: Sequence[Column], known: Sequence[Column]) -> None:
    """For labels, scores and --ids, which may spell their ids in another way than the predictions."""
    pairs = [(a, b) for a in own for b in known if a.names_inputs and b.names_inputs]
    equal = [a.cells for a, b in pairs if a.cells == b.cells]
    # Equal row numbers prove nothing. Once other ids agree, they may differ: a shuffled split keeps its old ones.
    proven = [cells for cells in equal if "".join(cells[:3]) not in "0123" and distinct(cells)]
    clashes = [(a, b) for a in own for b in known if a.name == b.name and not b.is_id]
    clashes = [(a, b) for a, b in clashes if sorted(a.cells) == sorted(b.cells)]
    for a, b in pairs:
        shares_text = any(cell and number(cell) is None for cell in set(a.cells) & set(b.cells))
        if (shares_text or (set(a.cells) == set(b.cells) and not proven)) and not (
            a.cells in proven or b.cells in proven
        ):
            clashes.append((a, b))
    for a, b in clashes:
        _refuse(a, b, f"{a.source} lists other inputs, or in another order", "delete that column")
    if pairs and not equal:
        say(f"The ids in {own[0].source} are not those in {known[0].source}, so the rows are matched by position.")


def _refuse(a: Column, b: Column, problem: str, remedy: str) -> None:
    if a.cells != b.cells and len(a.cells) == len(b.cells):  # Unequal lengths have a message of their own.
        row = next(row for row, cell in enumerate(a.cells) if cell != b.cells[row])
        where = f"{a.source}, column {a.name!r}" if a.name else a.source
        raise ValueError(
            f"{problem}: row {row + 1} is {a.cells[row][:40]!r} in {where}, but {b.cells[row][:40]!r} in {b.source}. "
            f"Give each the same inputs in the same order or, if the rows do match, {remedy}."
        )
