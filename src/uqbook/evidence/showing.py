"""Words and small tables about recorded results, for the chapters to show."""

import pandas as pd

from uqbook.evidence import published
from uqbook.evidence.claims import verdicts
from uqbook.evidence.intervals import summarise


def error_bars(table: pd.DataFrame) -> str:
    """A sentence that says what the intervals of `summarise(table, ...)` mean."""
    runs, resamples = table["run"].nunique(), table["resample"].max()
    if runs > 1:
        return f"Intervals are 95% for the mean of {runs} independent runs."
    if resamples:
        return f"Intervals are 95% from {resamples} bootstrap resamples of the inputs, in one run."
    return "One run, without intervals."


def spelled(summary: pd.DataFrame, digits: int = 3) -> pd.Series:
    """Each value with half the length of its interval."""
    rows = zip(summary["value"], (summary["high"] - summary["low"]) / 2, strict=True)
    words = [f"{value:.{digits}f}" + ("" if pd.isna(half) else f" ± {half:.{digits}f}") for value, half in rows]
    return pd.Series(words, index=summary.index)


def crosstab(table: pd.DataFrame, rows: str | list[str], columns: str, digits: int = 3) -> pd.DataFrame:
    """Means with their intervals, as text, in the table's own order."""
    rows = [rows] if isinstance(rows, str) else rows
    summary = summarise(table, [*rows, columns])
    cells = summary.assign(value=spelled(summary, digits))
    return cells.pivot_table("value", rows, columns, aggfunc="first", sort=False).rename_axis(columns=None)


def beside_published(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """by, measure, published, value, low and high, for the cells that were published."""
    both = published.beside(table)
    theirs = both.groupby([by, "measure"], sort=False, as_index=False)["published"].mean()
    return summarise(both, [by, "measure"]).merge(theirs)


def claims_of(chapter: str) -> pd.DataFrame:
    """The verdicts on the claims that this chapter's tables have tested."""
    table = verdicts(chapter=chapter)
    return table[table["verdict"] != "untested"][["id", "statement", "verdict"]].rename(columns={"statement": "claim"})
