"""Find dead and missing entries of the map. Sources are parsed, not imported, so this is quick."""

import ast
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from uqbook.equations.entries import Entry
from uqbook.sources import PACKAGE

# The last number of each kind, in the versions that the errata name.
NUMBERED = {
    "schweighofer2024": {"Equation": 50, "Table": 4, "Figure": 31},
    "kirsch2021": {"Equation": 41, "Figure": 5},
}


def problems(rows: Sequence[Entry], root: Path) -> list[str]:
    """What is wrong with the map of the book in `root`. Tests are checked if it has them, which a wheel does not."""
    labels = {
        label
        for script in (root / "notebooks").glob("*.py")
        for label in re.findall(r"^# \(([\w-]+)\)=$", script.read_text(encoding="utf-8"), flags=re.MULTILINE)
    }
    found = []
    for row in rows:
        module, _, function = row.function.rpartition(".")
        file, _, test = row.test.partition("::")
        dead = {
            row.paper: row.paper not in NUMBERED,
            row.section: row.section not in labels,
            row.function: function not in _defined(PACKAGE / f"{module.replace('.', '/')}.py"),
            row.test: (root / "tests").is_dir() and test not in _defined(root / "tests" / file),
        }
        found += [f"{row.paper}, {row.name}: there is no {name}" for name, gone in dead.items() if name and gone]
    for paper, kinds in NUMBERED.items():
        for kind, last in kinds.items():
            listed = [number for row in rows if (row.paper, row.kind) == (paper, kind) for number in _numbers(row)]
            found += [
                f"{paper}, {kind} {number}: listed {listed.count(number)} times, not {int(number <= last)}"
                for number in sorted({*listed, *range(1, last + 1)})
                if listed.count(number) != (number <= last)
            ]
    return found


def _numbers(row: Entry) -> range:
    first, _, last = row.number.partition("-")
    return range(int(first), int(last or first) + 1)


@cache
def _defined(file: Path) -> set[str]:
    """The functions and classes at the top level of a file."""
    body = ast.parse(file.read_text(encoding="utf-8")).body if file.is_file() else []
    return {node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
