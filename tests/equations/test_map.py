import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from uqbook.equations import entries, markdown, problems

ROOT = Path(__file__).resolve().parents[2]


def test_the_map_is_complete_and_alive():
    assert problems(entries(), ROOT) == []


@pytest.mark.parametrize(
    "change",
    [
        {"section": "two-kinds-gone"},
        {"function": "measures.dirichlet.gone"},
        {"function": "measures.gone.fit"},
        {"function": "fit"},
        {"test": "measures/test_dirichlet.py::test_gone"},
        {"test": "measures/test_gone.py::test_known_values"},
        {"test": "measures/test_dirichlet.py"},
    ],
    ids=str,
)
def test_a_dead_entry_is_named(change):
    first, *others = entries()
    (name,) = change.values()
    assert problems([replace(first, **change), *others], ROOT) == [f"schweighofer2024, Equation 1: there is no {name}"]


def test_missing_doubled_and_invented_numbers_are_named():
    first, *others = rows = entries()
    assert problems(others, ROOT) == ["schweighofer2024, Equation 1: listed 0 times, not 1"]
    assert problems([first, *rows], ROOT) == ["schweighofer2024, Equation 1: listed 2 times, not 1"]
    assert problems([replace(first, number="51"), *rows], ROOT) == [
        "schweighofer2024, Equation 51: listed 1 times, not 0"
    ]


def test_a_book_without_its_tests_still_checks_the_rest(tmp_path):
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    assert problems(entries(), tmp_path) == []
    (tmp_path / "notebooks" / "identities.py").unlink()
    assert any("there is no identities" in problem for problem in problems(entries(), tmp_path))


def test_an_item_without_a_section_says_so():
    row = replace(entries()[0], number="7-9", subject="Nothing", section="", function="", test="")
    assert markdown([row]).splitlines()[-1] == "| **Equations 7–9**: Nothing | not covered | – |"
