"""Every check in the book. That the solutions pass is asserted by the chapters themselves, at each build."""

import importlib
import pkgutil
import re
from dataclasses import replace

import pytest

import uqbook.exercises
from uqbook.exercises.checking import BLANK, FunctionExercise, find
from uqbook.publish.contents import chapters
from uqbook.publish.execute import read

MODULES = [module.name for module in pkgutil.iter_modules(uqbook.exercises.__path__)]
EXERCISES = {
    label: exercise
    for name in MODULES
    for label, exercise in getattr(importlib.import_module(f"uqbook.exercises.{name}"), "EXERCISES", {}).items()
}
BACK_MATTER = {"claims", "equation-map"}


@pytest.mark.parametrize("label", EXERCISES)
def test_a_check_passes_the_answer_and_fails_the_blank_and_each_mistake(label):
    exercise = find(label)
    functions = isinstance(exercise, FunctionExercise)
    judge = replace(exercise, tensors=False).judge if functions else exercise.judge
    assert judge(exercise.solution if functions else exercise.expected)
    assert exercise.judge(...) == BLANK
    assert exercise.mistakes
    for hint, value in exercise.mistakes.items():
        verdict = judge(value)
        assert not verdict and hint in verdict.message


@pytest.mark.parametrize("name", [name for name in chapters() if name not in BACK_MATTER])
def test_a_chapter_has_three_exercises_each_with_its_solution(name):
    cells = read(chapters()[name]).cells

    def found(pattern, tag=None):
        sources = (cell.source for cell in cells if tag is None or tag in cell.metadata.get("tags", []))
        return set(re.findall(pattern, "\n".join(sources)))

    exercises = found(r"\{exercise(?:-start)?\}.*\n(?::.*\n)*?:label: (\S+)")
    assert len(exercises) >= 3
    assert found(r"\{solution(?:-start)?\} (\S+)", "solution") == exercises
    checked = {label for label in EXERCISES if label.startswith(f"{name}-")}
    assert checked
    assert found(r'check\(\s*"(.+?)"', "exercise") == found(r'assert check\(\s*"(.+?)"', "solution") == checked
