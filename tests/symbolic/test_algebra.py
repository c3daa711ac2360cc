import numpy as np
import pytest
import sympy as sp

import uqbook
from uqbook.symbolic import (
    CE,
    KL,
    Average,
    ClassSum,
    H,
    K,
    Named,
    equal,
    explicit,
    measure,
    p_D,
    p_ref,
    p_w,
    table,
    w,
    w_ref,
)

TWO_SETS = table(two_sets=True)
TRUE = {
    "cross-entropy splits": (CE(p_w, p_ref), H(p_w) + KL(p_w, p_ref)),
    "pairwise": (measure("EU(C3)"), measure("EU(C2)") + measure("EU(B3)")),
    "fixed reference": (measure("EU(C1)"), measure("EU(C2)") + measure("EU(B1)")),
    "totals": (measure("TU(B3)"), measure("TU(C3)")),
    "totals with two sets": (TWO_SETS["TU(B3)"], TWO_SETS["TU(C3)"]),
    "zero": (measure("EU(B2)"), 0),
    "counting classes": (ClassSum(1 + p_w), K + 1),
    "renaming": (Average(H(p_w), w), Average(H(p_ref), w_ref)),
}
FALSE = {
    "the other entropy": (CE(p_w, p_ref), H(p_ref) + KL(p_w, p_ref)),
    "symmetry": (KL(p_w, p_ref), KL(p_ref, p_w)),
    "twice the information": (measure("EU(C3)"), 2 * measure("EU(C2)")),
    "the other column": (measure("EU(C1)"), measure("EU(C2)") + measure("EU(B3)")),
    "linear in the second argument": (measure("TU(A2)"), measure("TU(A3)")),
    "linear entropy": (measure("AU(B)"), measure("AU(C)")),
    "one draw for two": (Average(p_w * sp.log(p_w), w), Average(Average(p_w * sp.log(p_ref), w_ref), w)),
    "a sum of squares": (ClassSum(p_D**2), ClassSum(p_D) ** 2),
    "a captured model": (Average(sp.log(Average(p_w + p_ref, w_ref)), w), Average(sp.log(2 * p_w), w)),
    "pairwise with two sets": (TWO_SETS["EU(C3)"], TWO_SETS["EU(C2)"] + TWO_SETS["EU(B3)"]),
    "zero with two sets": (TWO_SETS["EU(B2)"], 0),
}


def gap(left, right):
    rng = np.random.default_rng(0)
    samples, truth = rng.dirichlet(np.ones(3), 4), rng.dirichlet(np.ones(3), 2)
    return abs(float(explicit(ClassSum(left - right), samples, truth)))


@pytest.mark.parametrize("name", TRUE)
def test_true_identities_are_proved(name):
    assert equal(*TRUE[name])
    assert gap(*TRUE[name]) < 1e-12


@pytest.mark.parametrize("name", FALSE)
def test_wrong_variants_are_refused(name):
    assert not equal(*FALSE[name])
    assert gap(*FALSE[name]) > 1e-3


@pytest.mark.parametrize("two_sets", [False, True])
def test_the_lambdified_table_agrees_with_the_library(two_sets):
    symbols = sp.symarray("p", (3, 4), positive=True), sp.symarray("q", (2, 4), positive=True)
    formulas = {name: explicit(value, *symbols, predictor=1) for name, value in table(two_sets=two_sets).items()}
    function = sp.lambdify([list(array.flat) for array in symbols], list(formulas.values()))

    rng = np.random.default_rng(1)
    probs, truth = rng.dirichlet(np.ones(4), (50, 3)), rng.dirichlet(np.ones(4), (50, 2))
    result = uqbook.decompose(probs=probs, predictor=1, truth=truth if two_sets else None)
    assert list(formulas) == list(result)
    for name, value in zip(formulas, function(probs.reshape(50, -1).T, truth.reshape(50, -1).T), strict=True):
        np.testing.assert_allclose(result[name], value, atol=1e-12, err_msg=name)


def test_a_given_equation_is_used_only_when_given():
    total = sp.Symbol("total")
    assert equal(ClassSum(2 * p_w**2), 2 * total, given={ClassSum(p_w**2): total})
    assert not equal(ClassSum(2 * p_w**2), 2 * total)


def test_a_derivative_looks_through_a_name():
    x = sp.Symbol("x")
    assert equal(sp.Derivative(Named("f", x**3), x), 3 * x**2)
