"""Pencil cases, and the shape of the result."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import uqbook

OPPOSED = [[0.9, 0.1], [0.1, 0.9]]


def test_entropy_with_a_zero():
    assert uqbook.decompose(probs=[[0.2, 0, 0.8]])["AU(A)"] == approx(0.500402, abs=1e-6)


def test_divergence_with_a_zero_is_finite_one_way_and_infinite_the_other():
    probs = [[0.6, 0.4, 0], [0.3, 0.2, 0.5]]
    assert uqbook.decompose(probs=probs)["EU(A1)"] == approx(0.693147, abs=1e-6)
    assert uqbook.decompose(probs=probs, predictor=1, reference=0)["EU(A1)"] == math.inf


def test_two_opposed_members():
    result = uqbook.decompose(probs=OPPOSED)
    assert result["AU(B)"] == result["predictive_entropy"] == approx(0.693147, abs=1e-6)
    assert result["AU(C)"] == result["expected_entropy"] == approx(0.325083, abs=1e-6)
    assert result["EU(C2)"] == result["mutual_information"] == approx(0.368064, abs=1e-6)


def test_a_second_sample_set_changes_the_identities():
    result = uqbook.decompose(probs=OPPOSED, truth=[[0.8, 0.2], [0.6, 0.4]])
    assert result["EU(C3)"] == approx(0.490, abs=1e-3)
    assert result["EU(C2)"] + result["EU(B3)"] == approx(0.577, abs=1e-3)
    assert result["EU(B2)"] == approx(0.087, abs=1e-3)
    assert result["mutual_information"] == approx(0.368064, abs=1e-6)


def test_column_2_is_infinite_for_a_predictor_outside_the_samples():
    assert uqbook.decompose(probs=[[1, 0], [1, 0]], predictor=[0.5, 0.5])["EU(A2)"] == math.inf


def test_smoothing_makes_every_measure_finite():
    assert uqbook.decompose(probs=[[1, 0], [0, 1]])["EU(C3)"] == math.inf
    smoothed = uqbook.decompose(probs=[[1, 0], [0, 1]], smoothing=0.2)
    assert dict(smoothed) == approx(dict(uqbook.decompose(probs=OPPOSED)))


def test_keys_and_their_order():
    cells = ["A1", "A2", "A3", "B1", "B2", "B3", "C1", "C2", "C3"]
    keys = [f"TU({c})" for c in cells] + ["AU(A)", "AU(B)", "AU(C)"] + [f"EU({c})" for c in cells]
    result = uqbook.decompose(probs=OPPOSED)
    assert list(result) == keys == list(uqbook.measures.names.KEYS)
    assert len(set(uqbook.MEASURES)) == 17
    assert all(name in result for name in uqbook.MEASURES)
    assert pickle.loads(pickle.dumps(result)) == result
    assert "EU(C2)=0.368064" in repr(result)
    with pytest.raises(KeyError, match="Choose from TU"):
        result["EU(D4)"]


def test_the_repr_says_how_the_axes_were_read():
    table = np.full((100, 4), 0.25)
    assert "one input, with 100 samples of 4 classes" in repr(uqbook.decompose(probs=table))
    assert "x[:, None]" in repr(uqbook.decompose(probs=table))
    assert "inputs of shape (100,), with 1 sample of 4 classes" in repr(uqbook.decompose(probs=table[:, None]))


def test_regression_and_the_dirichlet_answer_to_the_same_names():
    for result in (uqbook.regression.decompose([0, 1], 1), uqbook.dirichlet.decompose([2, 3], reference=[0.5, 0.5])):
        assert result["mutual_information"] == result["EU(C2)"] > 0
        assert result.get("predictive_entropy") - result["expected_entropy"] == approx(result["EU(C2)"])
        assert [result[f"TU(B/C{column})"] for column in "123"] == approx([result[f"TU(B{c})"] for c in "123"])


def test_measures_that_are_equal_in_theory_are_equal_to_the_bit(route):
    result = uqbook.decompose(logits=np.random.default_rng(0).standard_normal((100, 5, 7)))
    for column in "123":
        assert (result[f"TU(B{column})"] == result[f"TU(C{column})"]).all()
        assert (result[f"TU(B/C{column})"] == result[f"TU(C{column})"]).all()
    assert (result["TU(B/C2)"] == result["AU(B)"]).all()


@pytest.mark.parametrize("options", [{"rule": uqbook.Renyi(2)}, {"reverse": True}])
def test_no_joint_name_where_rows_b_and_c_differ(options):
    with pytest.raises(KeyError, match=r"TU\(B3\) or TU\(C3\)"):
        uqbook.decompose(probs=OPPOSED, **options)["TU(B/C3)"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"probs": None}, "exactly one"),
        ({"logits": OPPOSED}, "exactly one"),
        ({"rule": "hinge"}, "Unknown rule 'hinge'.*'brier'"),
        ({"smoothing": 1}, "smoothing"),
        ({"smoothing": math.nan}, "smoothing"),
        ({"truth": [[0.2, 0.3, 0.5]]}, "3 classes"),
        ({"truth": [OPPOSED]}, r"inputs of shape \(1,\)"),
        ({"corrected": True, "truth": OPPOSED}, "no truth"),
        ({"corrected": True, "rule": uqbook.Renyi(2)}, "proper"),
        ({"corrected": True, "probs": OPPOSED[:1]}, "two samples"),
    ],
)
def test_bad_options(arguments, message):
    with pytest.raises(ValueError, match=message):
        uqbook.decompose(**{"probs": OPPOSED} | arguments)


def test_tables_must_order_their_rows_and_columns_alike():
    table = pd.DataFrame(OPPOSED, columns=["dog", "cat"])
    for parts in [[table, table[["cat", "dog"]]], [table, table[::-1]], [table.iloc[0], table.iloc[0, ::-1]]]:
        with pytest.raises(ValueError, match="rows or columns differently"):
            uqbook.decompose(probs=parts, sample_axis=0)
    alike = [table, table[["cat", "dog"]].reindex_like(table), table.add_suffix(" again"), OPPOSED]
    assert uqbook.decompose(probs=alike, sample_axis=0)["mutual_information"] == approx([0, 0])
