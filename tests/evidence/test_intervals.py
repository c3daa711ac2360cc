import numpy as np
import pandas as pd
import pytest
from scipy import stats

from uqbook.evidence.intervals import MissingError, difference, interval, ranking, replicates, select, summarise


def table(rows):
    return pd.DataFrame(rows, columns=["measure", "against", "run", "resample", "value"])


def test_runs_give_the_interval_of_a_t_test():
    values = [0.71, 0.74, 0.69]
    found = interval(replicates(table([("a", "x", run, 0, value) for run, value in enumerate(values)])))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert found == pytest.approx((np.mean(values), expected.low, expected.high))


def test_one_run_is_centred_on_its_own_value_and_not_on_the_resamples():
    rows = [("a", "x", 0, resample, value) for resample, value in enumerate([0.5, 0.6, 0.7, 0.8])]
    assert interval(replicates(table(rows))) == pytest.approx((0.5, 0.5 - 0.196, 0.5 + 0.196), abs=1e-4)


def test_one_run_without_resamples_has_no_interval():
    value, low, high = interval(replicates(table([("a", "x", 0, 0, 0.5)])))
    assert value == 0.5 and np.isnan(low) and np.isnan(high)


def test_other_columns_are_averaged_within_a_run_and_do_not_count_as_runs():
    rows = [("a", against, run, 0, value) for run in (0, 1) for against, value in [("x", 0.2), ("y", 0.8)]]
    assert summarise(table(rows), "measure").iloc[0].tolist() == ["a", 0.5, 0.5, 0.5]


def test_the_ranking_starts_with_the_highest_mean():
    rows = [("a", "x", 0, 0, 0.9), ("a", "x", 1, 0, 0.1), ("b", "x", 0, 0, 0.6), ("b", "x", 1, 0, 0.6)]
    assert ranking(table(rows)).to_dict() == {"b": 0.6, "a": 0.5}
    assert ranking(table(rows)).index[0] == "b"


@pytest.mark.parametrize("where", [{"against": ["x", "z"]}, {"severity": 1}, {"measure": "a", "against": "y"}])
def test_a_selection_that_lacks_any_part_is_missing(where):
    with pytest.raises(MissingError):
        select(table([("a", "x", 0, 0, 1.0), ("b", "y", 0, 0, 1.0)]), **where)


def test_a_difference_pairs_rows_of_the_same_run():
    rows = table([("a", "x", 0, 0, 5.0), ("a", "x", 1, 0, 9.0), ("b", "x", 1, 0, 7.0), ("b", "x", 0, 0, 4.0)])
    assert difference(rows, "a", "b").set_index("run")["value"].to_dict() == {0: 1.0, 1: 2.0}
