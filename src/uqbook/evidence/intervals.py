"""Means of tidy tables with 95% intervals: over independent runs or, for a single run, over bootstrap resamples."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from scipy import special

Range = tuple[float, float]
ANY, POSITIVE, SHARE, SIGNED = (-np.inf, np.inf), (0.0, np.inf), (0.0, 1.0), (-1.0, 1.0)
RANGES: dict[str, Range] = {
    **dict.fromkeys(["auroc", "aupr", "fpr95", "auarc", "accuracy", "training-accuracy", "success"], SHARE),
    **dict.fromkeys(["normalised-mean", "surprises", "commonest-class", "matched-auroc"], SHARE),
    **dict.fromkeys(["violations", "slight violations", "total variation", "pairs without reversal"], SHARE),
    **dict.fromkeys(["nll", "mean", "variance", "range of means", "median information", "median variance"], POSITIVE),
    **dict.fromkeys(["accepted", "missed", "error", "coverage"], SHARE),
    "rank-correlation": SIGNED,
}


class MissingError(LookupError):
    """The table lacks the rows that were asked for."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def select(table: pd.DataFrame, **where: Any) -> pd.DataFrame:
    """The rows with these values; a list means any of them, and each must occur."""
    wanted = {column: list(value) if isinstance(value, list | tuple) else [value] for column, value in where.items()}
    if absent := set(wanted) - set(table.columns):
        raise MissingError(f"The table has no column {', '.join(sorted(absent))}.")
    for column, values in wanted.items():
        table = table[table[column].isin(values)]
    if any(table[column].nunique() < len(values) for column, values in wanted.items()):
        raise MissingError(f"The table lacks rows with {where}.")
    return table


def paired(table: pd.DataFrame, first: str, second: str, over: str) -> pd.DataFrame:
    """The `value` of `first` beside the `value_other` of `second`, in rows that agree in every other column."""
    keys = [column for column in table.columns if column not in (over, "value")]
    one, other = (select(table, **{over: name}).drop(columns=over) for name in (first, second))
    return one.merge(other, on=keys, suffixes=("", "_other"), validate="one_to_one")


def difference(table: pd.DataFrame, first: str, second: str, over: str = "measure") -> pd.DataFrame:
    """The value of `first` minus that of `second`, in rows that agree in every other column."""
    both = paired(table, first, second, over)
    # A difference has another range than its metric, which `summarise` must know.
    order = both.get("differences", 0) + 1
    return both.assign(value=both["value"] - both["value_other"], differences=order).drop(columns="value_other")


def replicates(table: pd.DataFrame, by: Sequence[str] = ()) -> pd.Series:
    """The mean value in each run and resample (of each group of `by`). Arithmetic on these series keeps the pairing.

    Runs are recorded one data set at a time. One that lacks any of the sets it would be averaged over gives NaN.
    """
    keys = list(dict.fromkeys([*by, "run", "resample"]))
    means = table.groupby(keys, sort=not by)["value"].mean()
    if "dataset" in by or "dataset" not in table or table["dataset"].nunique() < 2:
        return means
    needed = table.groupby(list(by))["dataset"].transform("nunique") if by else table["dataset"].nunique()
    sets = table.assign(needed=needed, dataset=table["dataset"].where(table["value"].notna())).groupby(keys)
    return means.where(sets["dataset"].nunique() == sets["needed"].first())


def complete_runs(table: pd.DataFrame) -> pd.DataFrame:
    """The runs that are recorded on every training set of the table."""
    return table[table.groupby("run")["dataset"].transform("nunique") == table["dataset"].nunique()]


def interval(series: pd.Series, within: Range = ANY) -> Interval:
    """Student's interval over runs; for one run, the normal interval from its resamples, if it has any.

    It is cut to `within`, the range of the quantity. That loses no coverage, since the truth lies there.
    """
    return Interval(*map(float, bounds(series, within)))


def bounds(values: pd.Series | pd.DataFrame, within: Range, choices: int = 1) -> np.ndarray:
    """The value, low and high of each column, widened so that `choices` of them hold together (Bonferroni)."""
    numbers = values.to_numpy(float)
    known = ~np.isnan(numbers).any(axis=tuple(range(1, numbers.ndim)))
    original = values.index.get_level_values("resample") == 0
    runs, resampled = numbers[original & known], numbers[~original & known]
    unknown, quantile = np.full(numbers.shape[1:], np.nan), 1 - 0.025 / choices
    if len(runs) > 1:
        half = special.stdtrit(len(runs) - 1, quantile) * runs.std(0, ddof=1) / np.sqrt(len(runs))
    else:
        half = special.ndtri(quantile) * resampled.std(0, ddof=1) if len(resampled) > 1 else unknown
    value = runs.mean(0) if len(runs) else unknown
    return np.array([value, np.clip(value - half, *within), np.clip(value + half, *within)])


def summarise(table: pd.DataFrame, by: str | Sequence[str]) -> pd.DataFrame:
    """`by`, value, low and high. Columns that `by` leaves out are averaged within each run first.

    The column `metric`, if there is one, tells the range that the intervals stay in.
    """
    by = [by] if isinstance(by, str) else list(by)
    table = table.reset_index(drop=True)
    limits = _ranges(table).groupby([table[column] for column in by], sort=False).agg({"least": "min", "most": "max"})
    groups = replicates(table, by).groupby(level=by[0] if len(by) == 1 else by, sort=False)
    within = dict(zip(limits.index, limits.itertuples(index=False), strict=True))
    rows = [(*np.array([key], object).ravel(), *interval(part, within[key])) for key, part in groups]
    return pd.DataFrame(rows, columns=[*by, *Interval._fields])


def _ranges(table: pd.DataFrame) -> pd.DataFrame:
    """The least and the most that each row's value could be."""
    limits = pd.DataFrame({"least": -np.inf, "most": np.inf}, index=table.index)
    if "metric" not in table:
        return limits
    for (metric, order), rows in table.assign(order=table.get("differences", 0)).groupby(["metric", "order"]):
        least, most = RANGES.get(str(metric), ANY)
        for _ in range(cast(int, order)):
            least, most = least - most, most - least
        if rows["value"].dropna().between(least, most).all():  # else it was rescaled, say to per cent
            limits.loc[rows.index] = least, most
    return limits


def ranking(table: pd.DataFrame, by: str | list[str] = "measure") -> pd.Series:
    """The mean value of each measure, highest first."""
    return summarise(table, by).set_index(by)["value"].sort_values(ascending=False, kind="stable")
