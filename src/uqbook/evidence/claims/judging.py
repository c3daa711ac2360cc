"""The statistics that claims are judged by: functions of a table, with a value for each run and resample.

A statistic such as "the best of these" does not pick its winner. It returns a *contest*: a frame whose columns are
the candidates, in two levels. Its value is the largest, over the first level, of the smallest over the second.
`evaluate` does the picking, and gives an interval that allows for it.

A reader also wants to know who won, and with what score. So a difference keeps its two sides in `attrs`, and a
contest those of each column.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from uqbook.evidence.intervals import ANY, Interval, Range, bounds, interval, replicates, select

Where = dict[str, Any]
Sides = list[tuple[str, float]]  # names, which may be empty, and means
Statistic = Callable[[pd.DataFrame], pd.Series | pd.DataFrame]


def evaluate(statistic: Statistic, table: pd.DataFrame, within: Range = ANY) -> Interval:
    return estimate(statistic(table), within)


def estimate(values: pd.Series | pd.DataFrame, within: Range = ANY) -> Interval:
    """The value of a statistic, with a 95% interval.

    Luck can raise the largest of several lower bounds, so these are widened for their number. It cannot raise the
    smallest, which is at most the bound of the true smallest. The upper bounds are the mirror image.
    """
    if isinstance(values, pd.Series):
        return interval(values, within)
    outer = values.columns.get_level_values(0).nunique()
    inner = values.shape[1] // outer
    value, low, _ = bounds(values, within, choices=outer)
    _, _, high = bounds(values, within, choices=inner)
    return Interval(*np.reshape([value, low, high], (3, outer, inner)).min(axis=2).max(axis=1).tolist())


def sides(values: pd.Series | pd.DataFrame) -> Sides:
    """What a statistic's value was made of. Of a contest, that is the column that decides it."""
    if isinstance(values, pd.Series):
        return values.attrs.get("sides", [])
    means = _means(values).reshape(values.columns.get_level_values(0).nunique(), -1)
    row = means.min(axis=1).argmax()
    return values.attrs["sides"][row * means.shape[1] + means[row].argmin()]


def level(**where: Any) -> Statistic:
    """The mean over the selected rows."""
    return lambda table: replicates(select(table, **where))


def minus(first: Statistic, second: Statistic, *, times: float = 1) -> Statistic:
    """One plain statistic minus (a multiple of) another, paired by run and resample."""

    def statistic(table: pd.DataFrame) -> pd.Series:
        both = pd.DataFrame({"first": first(table), "second": times * second(table)})
        values = both["first"] - both["second"]
        values.attrs["sides"] = [("", mean) for mean in _means(both).tolist()]
        return values

    return statistic


def gap(first: Where, second: Where, **where: Any) -> Statistic:
    """The mean over one selection minus the mean over another."""
    return minus(level(**where | first), level(**where | second))


def lead(winners: Sequence[str], rivals: Sequence[str], over: str = "measure", **where: Any) -> Statistic:
    """The best of `winners` minus the best of `rivals`."""
    return _contest([[(winner, rival) for rival in rivals] for winner in winners], over, where)


def smallest_gap(pairs: Iterable[tuple[str, str]], over: str = "measure", **where: Any) -> Statistic:
    """The first of a pair minus the second, in the pair where that is least."""
    return _contest([list(pairs)], over, where)


def spread(names: Sequence[str], over: str = "measure", **where: Any) -> Statistic:
    """The best of `names` minus the worst."""
    return _contest([[pair] for pair in permutations(names, 2)], over, where)


def best(names: Sequence[str], **where: Any) -> Statistic:
    """The value of the best of these measures."""
    return _levels({(name, ""): name for name in names}, where)


def worst(names: Sequence[str], **where: Any) -> Statistic:
    """The value of the worst of these measures."""
    return _levels({("", name): name for name in names}, where)


def same_order(first: Where, second: Where, **where: Any) -> Statistic:
    """Spearman's correlation, over the measures, between two selections."""

    def statistic(table: pd.DataFrame) -> pd.Series:
        one, other = (_columns(select(table, **where | side), "measure").rank(axis=1) for side in (first, second))
        with np.errstate(invalid="ignore", divide="ignore"):  # measures that all tie have no order
            return one.dropna().corrwith(other.dropna(), axis=1)

    return statistic


def _columns(rows: pd.DataFrame, over: str) -> pd.DataFrame:
    return replicates(rows, [over]).unstack(over)


def _means(values: pd.DataFrame) -> np.ndarray:
    return bounds(values, ANY)[0]


def _levels(columns: dict[tuple[str, str], str], where: Where) -> Statistic:
    def statistic(table: pd.DataFrame) -> pd.DataFrame:
        values = pd.concat({key: level(measure=name, **where)(table) for key, name in columns.items()}, axis=1)
        values.attrs["sides"] = [[side] for side in zip(columns.values(), _means(values).tolist(), strict=True)]
        return values

    return statistic


def _contest(grid: Sequence[Sequence[tuple[str, str]]], over: str, where: Where) -> Statistic:
    names = sorted({name for row in grid for pair in row for name in pair})

    def statistic(table: pd.DataFrame) -> pd.DataFrame:
        means = _columns(select(table, **where, **{over: names}), over)
        gaps = {(i, j): means[a] - means[b] for i, row in enumerate(grid) for j, (a, b) in enumerate(row)}
        values, mean = pd.DataFrame(gaps), dict(zip(means.columns, _means(means).tolist(), strict=True))
        values.attrs["sides"] = [[(name, mean[name]) for name in pair] for row in grid for pair in row]
        return values

    return statistic
