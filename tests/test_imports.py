"""Imports point one way: no circle among the modules, and the library knows nothing of the book."""

import ast
from graphlib import TopologicalSorter

import pytest

from uqbook.sources import PACKAGE

FILES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imported(path):
    """Also inside functions and for type checkers, where a circle is only hidden."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (full if (full := f"{node.module}.{each.name}") in FILES else node.module for each in node.names)
        elif isinstance(node, ast.Import):
            yield from (each.name for each in node.names)


# `uqbook` itself only offers names, and loads them when they are asked for.
GRAPH = {name: set(imported(path)) & FILES.keys() - {name, "uqbook"} for name, path in FILES.items()}


def test_there_is_no_circle():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(FILES)


@pytest.mark.parametrize(
    ("rooms", "unknown"),
    [
        ("measures metrics calibration posteriors files reporting", "lab evidence publish page cli"),
        ("lab", "plots page evidence publish cli"),
        ("publish", "measures lab"),
    ],
)
def test_what_a_room_does_not_know(rooms, unknown):
    edges = [(name, other) for name, others in GRAPH.items() for other in others if name != "uqbook"]
    assert not [(a, b) for a, b in edges if a.split(".")[1] in rooms.split() and b.split(".")[1] in unknown.split()]
