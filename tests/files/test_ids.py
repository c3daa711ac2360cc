"""Rows in another order, or other rows, under any column's name."""

import numpy as np
import pandas as pd
import pytest

from uqbook.files.extras import read_numbers
from uqbook.files.labels import read_labels
from uqbook.files.locations import expand, locate
from uqbook.files.matrices import Layout
from uqbook.files.predictions import read_predictions

pytestmark = pytest.mark.filterwarnings("error")

Z = np.random.default_rng(0).normal(size=(12, 3))
FILES, SENTENCES = ([pattern.format(n) for n in range(24)] for pattern in ("{}.png", "sentence {}"))
REPEATED = [*SENTENCES[:11], SENTENCES[0]]


@pytest.fixture
def members(tmp_path):
    def members(name, *columns, **layout):
        for n, cells in enumerate(columns):
            pd.DataFrame(Z, columns=["cat", "dog", "fox"]).assign(**{name: cells}).to_csv(tmp_path / f"m{n}.csv")
        return read_predictions(expand(tmp_path / "m*.csv"), probs=False, layout=Layout(**layout))

    return members


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("image_name", FILES[:12], FILES[12:]),
        ("photo", FILES[:12], FILES[1:13]),
        ("text", SENTENCES[:12], SENTENCES[12:]),
        ("review", REPEATED, REPEATED[::-1]),
        ("comment", REPEATED, REPEATED[::-1]),
        ("source", list("aaaabbbbcccc"), list("abc") * 4),
    ],
)
def test_members_with_other_rows_are_refused(members, name, first, second):
    assert members(name, first, first).samples == 2
    with pytest.raises(ValueError, match=f"different inputs.*m2.csv, column '{name}'.*--skip-columns"):
        members(name, first, first, second)
    assert members(name, first, first, second, skip_columns=[name]).samples == 3


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("observation", SENTENCES[:12], SENTENCES[12:]),
        ("notes", FILES[:12], FILES[12:]),
        ("notes", ["blurred", ""] * 6, ["", "blurred"] * 6),
        ("prediction", ["cat", "dog"] * 6, ["dog", "cat"] * 6),
    ],
)
def test_notes_may_differ(members, name, first, second):
    np.testing.assert_array_equal(members(name, first, second).take(np.arange(12))[:, 1], Z)


@pytest.mark.parametrize("read", [read_numbers, lambda *given: read_labels(*given, None)])
@pytest.mark.parametrize(
    ("name", "other", "cells"),
    [("image_name", "image_name", FILES[:12]), ("image_path", "file", FILES[:12]), ("review", "review", REPEATED)],
)
def test_shuffled_labels_and_scores_are_refused(members, tmp_path, read, name, other, cells):
    predictions, table = members(name, cells), pd.DataFrame({other: cells, "label": [0, 1, 2] * 4})
    table.to_csv(tmp_path / "y.csv")
    assert read(locate(f"{tmp_path}/y.csv:label"), predictions).ravel().tolist() == [0, 1, 2] * 4
    table[::-1].reset_index(drop=True).to_csv(tmp_path / "y.csv")
    with pytest.raises(ValueError, match="in another order"):
        read(locate(f"{tmp_path}/y.csv:label"), predictions)
