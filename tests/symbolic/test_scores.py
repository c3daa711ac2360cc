import numpy as np
import pytest
import sympy as sp

import uqbook
from uqbook.symbolic import Derivation, WrongStep, equal, explicit, measure, p_D, p_w
from uqbook.symbolic.scores import AnyLoss, Score, length, renyi_table


@pytest.mark.parametrize(
    ("rule", "definitions"),
    [
        ("log", Score(lambda q: -sp.log(q)).table),
        ("brier", Score(lambda q: 1 - 2 * q + length(q) ** 2).table),
        ("spherical", Score(lambda q: 1 - q / length(q)).table),
        (uqbook.Renyi(0.5), renyi_table(sp.S.Half)),
        (uqbook.Renyi(2), renyi_table(sp.Integer(2))),
    ],
)
def test_the_symbols_agree_with_the_library(rule, definitions):
    symbols = sp.Matrix(2, 3, sp.symbols("x:6", positive=True))
    evaluate = sp.lambdify(list(symbols), [explicit(value, symbols) for value in definitions.values()])
    probs = np.random.default_rng(0).dirichlet([1, 1, 1], size=2)
    expected = list(uqbook.decompose(probs=probs, rule=rule).values())
    np.testing.assert_allclose(evaluate(*probs.ravel()), expected, atol=1e-12)


def test_an_unknown_loss_proves_the_identities_and_no_wrong_variant():
    score = Score(AnyLoss)
    c3, c2, b3, a3 = (measure(f"EU({cell})", score.table) for cell in ("C3", "C2", "B3", "A3"))
    assert equal(c3, c2 + b3)
    for wrong in (c2 - b3, c2 + a3, 2 * c2):
        with pytest.raises(WrongStep):
            Derivation(c3).step("A wrong variant.", wrong)
    assert not equal(score.total(p_w, p_D), score.total(p_D, p_w))


def test_the_identities_cannot_be_proved_under_renyi():
    definitions = renyi_table(sp.Integer(2))
    assert not equal(definitions["TU(B3)"], definitions["TU(C3)"])
