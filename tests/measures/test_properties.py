"""What must hold for any predictions."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import uqbook
from uqbook.measures.rules import RULES

ALL_RULES = [*RULES, *map(uqbook.Renyi, [0, 0.5, 2, math.inf])]
seeded = settings(max_examples=30, derandomize=True, deadline=None, database=None)


@st.composite
def logits(draw):
    """Multiples of 1/4, so that ties are common and a shift is exact."""
    shape = (draw(st.integers(2, 5)), draw(st.integers(2, 5)))
    element = st.one_of(st.integers(-12, 12), st.integers(-4000, 4000), st.just(-math.inf))
    values = draw(arrays(float, shape, elements=element, fill=st.nothing())) / 4
    values[np.isinf(values).all(-1), 0] = 0
    return values


def assert_close(left, right):
    np.testing.assert_allclose(left, right, rtol=1e-9, atol=1e-11, equal_nan=False)


def assert_same(left, right):
    assert_close(list(left.values()), list(right.values()))


@pytest.mark.parametrize("name", RULES)
@seeded
@given(z=logits())
def test_the_identities_hold_under_every_proper_rule(name, z):
    # Without the promise that it is proper, a rule has each cell computed from its own definition.
    result = uqbook.decompose(logits=z, rule=dataclasses.replace(RULES[name], proper=False))
    assert_close(result["EU(B2)"], 0)
    assert_close(result["AU(B)"], result["AU(C)"] + result["EU(C2)"])
    for column in "123":
        assert_close(result[f"TU(B{column})"], result[f"TU(C{column})"])
        assert_close(result[f"EU(C{column})"], result["EU(C2)"] + result[f"EU(B{column})"])
    assert_same(result, uqbook.decompose(logits=z, rule=name))


@pytest.mark.parametrize("rule", ALL_RULES, ids=str)
@seeded
@given(z=logits(), options=st.sampled_from([{}, {"reverse": True}, {"smoothing": 1e-3}]))
def test_nothing_is_negative_or_nan_and_the_parts_add_up(rule, z, options):
    result = uqbook.decompose(logits=z, rule=rule, **options)
    assert all(value >= 0 for value in result.values())
    for row, column in uqbook.measures.names.CELLS:
        aleatoric = result[f"AU({column if 'reverse' in options else row})"]
        assert_close(result[f"TU({row}{column})"], aleatoric + result[f"EU({row}{column})"])


@pytest.mark.parametrize("rule", RULES)
@seeded
@given(z=logits())
def test_corrections_raise_the_mutual_information_and_leave_nothing_negative(rule, z):
    corrected = uqbook.decompose(logits=z, rule=rule, corrected=True)
    assert all(value >= 0 for value in corrected.values())
    assert corrected["EU(C2)"] >= uqbook.decompose(logits=z, rule=rule)["EU(C2)"] - 1e-11


@pytest.mark.parametrize("rule", ALL_RULES, ids=str)
@seeded
@given(z=logits(), data=st.data())
def test_neither_the_order_of_classes_and_samples_nor_a_shift_matters(rule, z, data):
    samples, classes = (data.draw(st.permutations(range(size))) for size in z.shape)
    shift = data.draw(arrays(int, (len(z), 1), elements=st.integers(-1000, 1000)))
    moved = uqbook.decompose(
        logits=z[samples][:, classes] + shift, predictor=samples.index(0), reference=samples.index(1), rule=rule
    )
    assert_same(moved, uqbook.decompose(logits=z, predictor=0, reference=1, rule=rule))
