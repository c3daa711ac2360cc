"""The rows of `map.csv`, and the tables that show them."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """One row. An empty `section` means that the book does not cover the item.

    `number` is one number or a range such as "7-14". `section` is a label in a chapter. `function` is a dotted name
    under `uqbook`, and `test` is a pytest name under `tests/`; either may be empty.
    """

    paper: str
    kind: str
    number: str
    subject: str
    section: str
    function: str
    test: str

    @property
    def name(self) -> str:
        return f"{self.kind}{'s' * ('-' in self.number)} {self.number.replace('-', '–')}"


def entries() -> list[Entry]:
    with Path(__file__).with_name("map.csv").open(encoding="utf-8", newline="") as file:
        return [Entry(**row) for row in csv.DictReader(file)]


def markdown(rows: Iterable[Entry]) -> str:
    """A MyST table of the rows."""
    lines = ["| In the paper | In the book | Code and test |", "|---|---|---|"]
    for row in rows:
        section = f"{{ref}}`{row.section}`" if row.section else "not covered"
        code = ", ".join(f"`{name}`" for name in (row.function, row.test) if name)
        lines.append(f"| **{row.name}**: {row.subject} | {section} | {code or '–'} |")
    return "\n".join(lines)
