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


@pytest.mark.filterwarnings("error")
def test_each_run_can_be_summarised_by_itself():
    rows = [("a", "x", 0, 0, 0.25), ("a", "y", 0, 0, 0.75), ("a", "x", 1, 0, 1.0)]
    assert summarise(table(rows), ["measure", "run"]).set_index("run")["value"].to_dict() == {0: 0.5, 1: 1.0}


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


def test_intervals_stay_in_the_range_of_a_metric_and_of_its_differences():
    values = {"a": [0.999, 0.9], "b": [0.001, 0.1], "c": [0.998, 0.89]}
    rows = table([(name, "x", run, 0, value) for name in values for run, value in enumerate(values[name])])
    rows = rows.assign(metric="auroc")
    summary = summarise(rows, "measure").set_index("measure")
    assert (summary.loc["a", "high"], summary.loc["b", "low"]) == (1, 0)
    assert summarise(difference(rows, "a", "b"), "against")["high"].item() == 1
    assert summarise(difference(rows, "a", "c"), "against")["low"].item() < 0
    assert summarise(rows.assign(value=100 * rows["value"]), "measure")["high"].min() > 1


@pytest.mark.parametrize("shape", [(160, 40), (196, 4), (20, 1)])
def test_three_runs_cover_the_true_auroc_even_close_to_one(shape):
    trials = 2000
    values = np.random.default_rng(0).beta(*shape, 3 * trials)
    rows = table([(index // 3, "x", index % 3, 0, value) for index, value in enumerate(values)]).assign(metric="auroc")
    summary, truth = summarise(rows, "measure"), shape[0] / sum(shape)
    assert summary["high"].max() <= 1
    # The last shape is as skewed as an exponential, where Student's interval is known to cover about 89%.
    least = 0.87 if shape[1] == 1 else 0.92
    assert least < ((summary["low"] <= truth) & (truth <= summary["high"])).mean() < 0.965


def test_the_bootstrap_of_one_run_covers_the_true_accuracy():
    rng, covered = np.random.default_rng(0), []
    index = pd.MultiIndex.from_product([[0], range(41)], names=["run", "resample"])
    for accuracy in rng.binomial(1000, 0.9, 1000) / 1000:
        found = interval(pd.Series([accuracy, *rng.binomial(1000, accuracy, 40) / 1000], index))
        covered.append(found.low <= 0.9 <= found.high)
    assert 0.92 < np.mean(covered) < 0.965


def test_a_mean_over_data_sets_uses_only_the_runs_that_all_of_them_have():
    values = {("easy", 7): 0.9, ("easy", -3): 0.8, ("easy", 12): 1.0, ("hard", 7): 0.5, ("hard", -3): 0.4}
    rows = table([("a", "x", run, 0, value) for (_, run), value in values.items()])
    rows = rows.assign(dataset=[name for name, _ in values])
    assert replicates(rows).dropna().droplevel("resample").to_dict() == pytest.approx({7: 0.7, -3: 0.6})
    both = pd.concat([rows, select(rows, dataset="easy").assign(measure="b")])
    assert summarise(both, "measure")["value"].tolist() == pytest.approx([0.65, 0.9])
    assert summarise(rows, "dataset")["value"].tolist() == pytest.approx([0.9, 0.45])
