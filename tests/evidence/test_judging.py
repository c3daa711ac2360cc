import numpy as np
import pandas as pd
import pytest

from uqbook.evidence.claims.criteria import Comparison, combined
from uqbook.evidence.claims.judging import (
    best,
    estimate,
    evaluate,
    gap,
    lead,
    same_order,
    sides,
    smallest_gap,
    spread,
    worst,
)
from uqbook.evidence.intervals import Interval


def table(**measures):
    rows = [(name, run, 0, value) for name, values in measures.items() for run, value in enumerate(values)]
    return pd.DataFrame(rows, columns=["measure", "run", "resample", "value"])


@pytest.mark.parametrize(
    ("claimed", "low", "high", "expected"),
    [
        ("above", 0.001, 0.003, "reproduced"),
        ("above", -0.03, -0.001, "not reproduced"),
        ("above", -0.004, 0.004, "not reproduced"),
        ("above", -0.001, 0.03, "inconclusive"),
        ("above", -0.03, 0.001, "inconclusive"),
        ("above", np.nan, np.nan, "inconclusive"),
        ("equal", -0.004, 0.004, "reproduced"),
        ("equal", 0.006, 0.03, "not reproduced"),
        ("equal", -0.03, -0.006, "not reproduced"),
        ("equal", 0.001, 0.006, "inconclusive"),
        ("equal", -0.03, 0.03, "inconclusive"),
        ("not above", -0.03, 0.004, "reproduced"),
        ("not above", 0.006, 0.03, "not reproduced"),
        ("not above", 0.004, 0.006, "inconclusive"),
    ],
)
def test_a_verdict_follows_the_interval_and_the_margin(claimed, low, high, expected):
    assert Comparison("", None, claimed, reference=0.5).verdict(Interval(0, 0.5 + low, 0.5 + high)) == expected
    if claimed == "above":
        assert Comparison("", None, "below").verdict(Interval(0, -high, -low)) == expected


def test_only_a_claim_with_parts_of_both_kinds_holds_partly():
    assert combined(["reproduced", "reproduced"]) == "reproduced"
    assert combined(["reproduced", "not reproduced", "inconclusive"]) == "partly"
    assert combined(["reproduced", "inconclusive"]) == "inconclusive"
    assert combined(["not reproduced", "inconclusive"]) == "not reproduced"


def test_the_best_is_the_best_on_average_and_not_the_best_of_each_run():
    rows = table(a=[0.5, 0.5], b=[0.9, 0.0], c=[0.0, 0.8])
    statistics = [lead(["a"], ["b", "c"]), lead(["b", "c"], ["a"]), spread(["a", "b", "c"]), best(["b", "c"])]
    statistics += [worst(["a", "b"]), smallest_gap([("a", "c"), ("b", "c")]), gap({"measure": "c"}, {"measure": "a"})]
    values = [evaluate(statistic, rows).value for statistic in statistics]
    assert values == pytest.approx([0.05, -0.05, 0.1, 0.45, 0.45, 0.05, -0.1])


@pytest.mark.parametrize(("winners", "rivals", "step"), [(1, 8, 0), (8, 1, 0), (3, 3, 0), (3, 3, 1)])
def test_the_interval_of_a_lead_allows_for_picking_the_best(winners, rivals, step):
    """The true lead is 0. Where the candidates tie, the one that looks best has merely been lucky."""
    rng, trials = np.random.default_rng(0), 300
    index = pd.MultiIndex.from_product([range(3), [0]], names=["run", "resample"])
    columns = pd.MultiIndex.from_product([range(winners), range(rivals)])
    misses = np.zeros(2)
    for _ in range(trials):
        ours, theirs = (rng.normal(-step * np.arange(count), 1, (3, count)) for count in (winners, rivals))
        found = estimate(pd.DataFrame((ours[:, :, None] - theirs[:, None]).reshape(3, -1), index, columns))
        misses += [found.low > 0, found.high < 0]
    assert misses.max() / trials < 0.025 + 0.02


@pytest.mark.parametrize(
    ("statistic", "expected"),
    [
        (lead(["a", "b"], ["c", "d"]), [("b", 0.8), ("c", 0.7)]),
        (smallest_gap([("b", "c"), ("a", "d"), ("c", "d")]), [("a", 0.3), ("d", 0.4)]),
        (spread(["d", "a", "b", "c"]), [("b", 0.8), ("a", 0.3)]),
        (best(["a", "c", "d"]), [("c", 0.7)]),
        (worst(["b", "d", "c"]), [("d", 0.4)]),
        (gap({"measure": "a"}, {"measure": "c"}), [("", 0.3), ("", 0.7)]),
    ],
)
def test_a_statistic_tells_the_sides_that_decide_it(statistic, expected):
    rows = table(a=[0.2, 0.4], b=[0.9, 0.7], c=[0.5, 0.9], d=[0.4, 0.4])
    assert sides(statistic(rows)) == [(name, pytest.approx(mean)) for name, mean in expected]


def test_the_same_order_is_spearmans_correlation():
    rows = pd.concat([table(a=[1], b=[2], c=[3]).assign(side=0), table(a=[10], b=[99], c=[20]).assign(side=1)])
    assert evaluate(same_order({"side": 0}, {"side": 1}), rows).value == pytest.approx(1 - 6 * 2 / (3 * 8))
