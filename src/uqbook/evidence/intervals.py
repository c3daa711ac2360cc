"""Means of tidy tables with 95% intervals: over independent runs or, for a single run, over bootstrap resamples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats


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


def difference(table: pd.DataFrame, first: str, second: str, over: str = "measure") -> pd.DataFrame:
    """The value of `first` less that of `second`, in rows that agree in every other column."""
    keys = [column for column in table.columns if column not in (over, "value")]
    one, other = (select(table, **{over: name}).drop(columns=over) for name in (first, second))
    both = one.merge(other, on=keys, suffixes=("", "_other"), validate="one_to_one")
    return both.assign(value=both["value"] - both["value_other"]).drop(columns="value_other")


def replicates(table: pd.DataFrame) -> pd.Series:
    """The mean value in each run and resample. Arithmetic on these series keeps the pairing."""
    return table.groupby(["run", "resample"])["value"].mean()


def interval(series: pd.Series) -> Interval:
    """Student's interval over runs; for one run, the normal interval from its resamples, if it has any."""
    series = series.dropna()
    original = series.index.get_level_values("resample") == 0
    runs, resampled = series.to_numpy()[original], series.to_numpy()[~original]
    if len(runs) > 1:
        half = stats.t.ppf(0.975, len(runs) - 1) * runs.std(ddof=1) / np.sqrt(len(runs))
    else:
        half = stats.norm.ppf(0.975) * resampled.std(ddof=1) if len(resampled) > 1 else np.nan
    value = float(runs.mean()) if len(runs) else np.nan
    return Interval(value, value - float(half), value + float(half))


def summarise(table: pd.DataFrame, by: str | Sequence[str]) -> pd.DataFrame:
    """`by`, value, low and high. Columns that `by` leaves out are averaged within each run first."""
    by = [by] if isinstance(by, str) else list(by)
    means = table.groupby([*by, "run", "resample"], sort=False)["value"].mean()
    levels = by[0] if len(by) == 1 else by
    rows = [
        (*np.array([key], object).ravel(), *interval(part)) for key, part in means.groupby(level=levels, sort=False)
    ]
    return pd.DataFrame(rows, columns=[*by, *Interval._fields])


def ranking(table: pd.DataFrame, by: str | list[str] = "measure") -> pd.Series:
    """The mean value of each measure, highest first."""
    return summarise(table, by).set_index(by)["value"].sort_values(ascending=False, kind="stable")
