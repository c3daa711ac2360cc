"""A claim's criteria, applied to one table."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from uqbook.evidence import published
from uqbook.evidence.claims.criteria import Claim, Comparison, Verdict, combined
from uqbook.evidence.claims.judging import Sides, estimate, sides
from uqbook.evidence.intervals import Interval, MissingError, select
from uqbook.evidence.names import display_name


@dataclass(frozen=True)
class Finding:
    comparison: Comparison
    case: str  # the value of the claim's column `each`, in words
    found: Interval
    runs: int
    verdict: Verdict
    sides: Sides


def findings(claim: Claim, table: pd.DataFrame) -> list[Finding]:
    """One for each comparison and case, or none if the table lacks anything that the claim needs."""
    try:
        rows = rows_of(claim, table)
        if claim.each and claim.each not in rows:
            return []
        cases = rows.groupby(claim.each, sort=False) if claim.each else [("", rows)]
        made = [_find(part, _case(claim, name), some) for name, some in cases for part in claim.comparisons]
    except MissingError:
        return []
    return [] if any(math.isnan(finding.found.value) for finding in made) else made


def published_findings(claim: Claim) -> list[Finding]:
    """The same criteria on the paper's own AUROCs, which have no intervals.

    One is inconclusive if the error of reading it off a chart could change its verdict.
    """

    def as_read(finding: Finding) -> Finding:
        readings = finding.found.value + published.READING_ERROR * np.array([-1, 1])
        one, other = (finding.comparison.verdict(Interval(value, value, value)) for value in readings)
        return replace(finding, verdict=one if one == other else "inconclusive")

    return [as_read(finding) for finding in findings(claim, published.table())]


def rows_of(claim: Claim, table: pd.DataFrame) -> pd.DataFrame:
    """The rows that a claim is about. A stand-in counts for the set whose place it takes, and keeps its name."""
    if claim.sets:
        table = table.reset_index(drop=True)
        table = table.loc[select(published.with_their_names(table.filter(["dataset"])), dataset=list(claim.sets)).index]
    return claim.rows(table)


def verdict_of(made: list[Finding]) -> Verdict:
    return combined([finding.verdict for finding in made]) if made else "untested"


def _find(comparison: Comparison, case: str, rows: pd.DataFrame) -> Finding:
    values = comparison.statistic(rows)
    runs = values.dropna().index.get_level_values("run").nunique()
    found = estimate(values, comparison.within)
    return Finding(comparison, case, found, runs, comparison.verdict(found), sides(values))


def _case(claim: Claim, name: object) -> str:
    prefix = {"severity": "severity ", "against": "against "}.get(claim.each, "")
    return prefix + display_name(str(name))
