"""The chapters' own derivations: run the cells tagged "symbolic", spoil them, and compare them with the library."""

from functools import cache
from pathlib import Path
from unittest.mock import patch

import jupytext
import numpy as np
import pytest
import sympy as sp

from uqbook import dirichlet, regression
from uqbook.symbolic import Derivation, WrongStep, equal, explicit, table

NOTEBOOKS = Path(__file__).resolve().parents[2] / "notebooks"


def cells(chapter):
    notebook = jupytext.read(NOTEBOOKS / f"{chapter}.py")
    return [cell.source for cell in notebook.cells if {"parameters", "symbolic"} & set(cell.metadata.get("tags", []))]


@cache
def run(chapter):
    """The chapter's variables, and each step that it took as (line before, reason, terms)."""
    names, steps, step = {}, [], Derivation.step

    def record(self, reason, *terms):
        steps.append((self.result, reason, terms))
        return step(self, reason, *terms)

    with patch.object(Derivation, "step", record):
        for source in cells(chapter):
            exec(source, names)
    return names, steps


@pytest.mark.parametrize("chapter", ["two-kinds", "nine-measures", "identities", "regression", "dirichlet"])
def test_every_step_holds_and_fails_when_spoilt(chapter):
    _, steps = run(chapter)
    script = (NOTEBOOKS / f"{chapter}.py").read_text(encoding="utf-8")
    assert len(steps) >= script.count(".step(") - script.count(".step()"), "A cell lacks the tag 'symbolic'."
    for before, reason, (*others, last) in steps:
        with pytest.raises(WrongStep):
            Derivation(before).step(reason, *others, 1 if equal(last, 0) else -last)


@pytest.mark.parametrize(
    ("chapter", "right", "wrong"),
    [
        ("dirichlet", 'Named("t", sp.trigamma(a_0 + 2))', 'Named("t", sp.trigamma(a_0 + 1))'),
        ("dirichlet", "-M(n, 0) * M(0, m) * shift_n * shift_m", "M(n, 0) * M(0, m) * shift_n * shift_m"),
        ("dirichlet", "psi(a_j + m) - psi(a_0 + m))", "psi(a_j + m) - psi(a_0 + n))"),
        ("dirichlet", "/ gamma(a_0 + n + m)", "* gamma(a_0 + n + m)"),
        ("identities", 'measure("EU(C2)"), measure("EU(B1)")', 'measure("EU(C2)"), measure("EU(A1)")'),
        ("regression", "sp.log(sigma_ref / sigma)", "sp.log(sigma / sigma_ref)"),
    ],
    ids=["theorem-d5", "lemma-d3-sign", "lemma-d3-index", "equation-20", "other-row", "gaussian-ratio"],
)
def test_a_misprint_stops_the_chapter(chapter, right, wrong):
    sources, names = cells(chapter), {}
    assert any(right in source for source in sources)
    with pytest.raises(WrongStep):
        for source in sources:
            exec(source.replace(right, wrong), names)


def test_the_chapter_builds_table_1():
    names, _ = run("nine-measures")
    assert names["total"] | names["aleatoric"] | names["epistemic"] == table()


def test_the_beta_example_agrees_with_the_library():
    names, _ = run("two-kinds")
    theta, reference = np.random.default_rng(0).random((2, 20))
    result = dirichlet.decompose([[2, 3]] * 20, np.c_[theta, 1 - theta], np.c_[reference, 1 - reference])
    assert set(names["beta"]) == set(result)
    for name, formula in names["beta"].items():
        function = sp.lambdify((names["theta"], names["theta_ref"]), formula)
        np.testing.assert_allclose(result[name], function(theta, reference), atol=1e-12, err_msg=name)
    assert [names["beta"][name] * 60 for name in ("AU(C)", "EU(C3)", "TU(C3)")] == [35, 12, 47]


def test_the_dirichlet_formulas_agree_with_the_library():
    names, _ = run("dirichlet")
    alpha = np.random.default_rng(0).gamma(1, size=(20, 4)) + 0.05
    mean = sp.symbols("m:4", positive=True)
    expected = {
        "lemma_2": dirichlet.entropy_mean(alpha),
        "theorem": dirichlet.entropy_variance(alpha),
        "pairwise": dirichlet.decompose(alpha)["EU(C3)"],
    }
    for name, value in expected.items():
        function = sp.lambdify((names["a_0"], mean), explicit(names[name].result, [mean]), "scipy")
        np.testing.assert_allclose(function(alpha.sum(-1), alpha.T / alpha.sum(-1)), value, rtol=1e-10, err_msg=name)


def test_the_gaussian_formulas_agree_with_the_library():
    names, _ = run("regression")
    mean, deviation = np.random.default_rng(0).uniform(0.2, 3, size=(2, 20, 2))
    result = regression.decompose(mean, deviation**2)
    arguments = [names[name] for name in ("mu", "mu_ref", "sigma", "sigma_ref")]
    for derivation, name in {"cross_entropy": "TU(A1)", "entropy": "AU(A)", "divergence": "EU(A1)"}.items():
        function = sp.lambdify(arguments, names[derivation].result)
        np.testing.assert_allclose(function(*mean.T, *deviation.T), result[name], atol=1e-12, err_msg=name)
