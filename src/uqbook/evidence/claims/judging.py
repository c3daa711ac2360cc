"""A claim is one or more comparisons, each a statistic of a recorded table set against a threshold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from uqbook.evidence.intervals import Interval, interval, ranking, replicates, select

Statistic = Callable[[pd.DataFrame], pd.Series]
Verdict = Literal["reproduced", "partly", "not reproduced", "untested"]


@dataclass(frozen=True)
class Comparison:
    """Holds if the whole 95% interval of the statistic lies above `above`, or below `below` if that is given."""

    words: str
    table: str
    statistic: Statistic
    above: float = 0.0
    below: float | None = None

    def verdict(self, ours: Interval) -> Verdict:
        def passes(value: float) -> bool:
            return value > self.above if self.below is None else value < self.below

        if passes(ours.low) and passes(ours.high):
            return "reproduced"
        return "partly" if passes(ours.value) else "not reproduced"

    @property
    def criterion(self) -> str:
        return f"{self.words} > {self.above:g}" if self.below is None else f"{self.words} < {self.below:g}"


@dataclass(frozen=True)
class Claim:
    id: str
    paper: str
    section: str
    statement: str
    scope: str  # the data that the comparisons use, such as "on CIFAR-10"
    comparisons: Sequence[Comparison]
    published: str = ""  # a figure quoted from the paper, where the table of published AUROCs has none


def combined(verdicts: Sequence[Verdict]) -> Verdict:
    return verdicts[0] if len(set(verdicts)) == 1 else "partly"


def level(**where: Any) -> Statistic:
    """The mean over the selected rows."""
    return lambda table: replicates(select(table, **where))


def gap(first: dict[str, Any], second: dict[str, Any], **where: Any) -> Statistic:
    """The mean over one selection less the mean over another, paired by run and resample."""
    return lambda table: level(**where | first)(table) - level(**where | second)(table)


def lead(winners: Sequence[str], rivals: Sequence[str] | None = None, over: str = "measure", **where: Any) -> Statistic:
    """The best of `winners` less the best of `rivals` (default: all others); best means on average over the runs."""

    def statistic(table: pd.DataFrame) -> pd.Series:
        rows = select(table, **where)
        others = rivals or [name for name in rows[over].unique() if name not in winners]
        return best(winners, over)(rows) - best(others, over)(rows)

    return statistic


def spread(names: Sequence[str], over: str = "measure", **where: Any) -> Statistic:
    """The best of `names` less the worst."""
    return lambda table: best(names, over, **where)(table) - worst(names, over, **where)(table)


def evaluate(statistic: Statistic, table: pd.DataFrame) -> Interval:
    return interval(statistic(table))


def worst(names: Sequence[str], over: str = "measure", **where: Any) -> Statistic:
    """The value of the worst of `names`."""
    return lambda table: _extreme(table, names, over, where, -1)


def best(names: Sequence[str], over: str = "measure", **where: Any) -> Statistic:
    """The value of the best of `names`; best means on average over the runs."""
    return lambda table: _extreme(table, names, over, where, 0)


def _extreme(table: pd.DataFrame, names: Sequence[str], over: str, where: dict[str, Any], place: int) -> pd.Series:
    rows = select(table, **where, **{over: list(names)})
    return level(**{over: ranking(rows, over).index[place]})(rows)


def same_order(first: dict[str, Any], second: dict[str, Any], **where: Any) -> Statistic:
    """Spearman's correlation, over the measures, between two selections."""

    def statistic(table: pd.DataFrame) -> pd.Series:
        one, other = (
            select(table, **where | side).pivot_table("value", ["run", "resample"], "measure").rank(axis=1)
            for side in (first, second)
        )
        return one.corrwith(other, axis=1)

    return statistic
