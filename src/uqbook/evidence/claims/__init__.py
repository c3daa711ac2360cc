"""The papers' checkable statements, with verdicts computed from the recorded tables."""

import functools
import importlib
import math
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from uqbook.evidence import published, records
from uqbook.evidence.claims.judging import Claim, Comparison, combined, evaluate
from uqbook.evidence.intervals import Interval, MissingError

COLUMNS = ["id", "paper", "claim", "profile", "published", "ours", "verdict"]
SCALE = {"cpu": ", narrow networks and short schedules"}


def all_claims() -> list[Claim]:
    """The `CLAIMS` of every module in this package, by id."""
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    claims = [claim for module in modules for claim in getattr(module, "CLAIMS", [])]
    return sorted(claims, key=lambda claim: (not claim.id.startswith("S"), claim.id))


def verdicts(profiles: Sequence[str] = ("paper", "cpu"), chapter: str | None = None) -> pd.DataFrame:
    """A row for each claim (of one chapter), judged at the first of `profiles` that has all the rows it needs."""
    load = functools.cache(records.load)
    theirs = published.table()
    rows = []
    for claim in all_claims():
        if chapter not in (None, claim.comparisons[0].table.partition(".")[0]):
            continue
        row: dict[str, Any] = {
            "id": claim.id,
            "paper": claim.paper,
            "section": claim.section,
            "statement": claim.statement,
        }
        row |= {"profile": "", "ours": "", "verdict": "untested"}
        for profile in profiles:
            tables = [getattr(load(part.table, profile), "table", pd.DataFrame()) for part in claim.comparisons]
            if ours := _measured(claim.comparisons, tables):
                verdict = combined([part.verdict(value) for part, value in zip(claim.comparisons, ours, strict=True)])
                row |= {"profile": profile, "ours": _listed(ours, _with_interval), "verdict": verdict}
                break
        quoted = _measured(claim.comparisons, [theirs] * len(claim.comparisons))
        row["published"] = _listed(quoted, lambda found: f"{found.value:.3f}") or claim.published
        row["scope"] = claim.scope + SCALE.get(row["profile"], "")
        row["claim"] = f"{claim.statement} ({claim.section}; {row['scope']})"
        row["criteria"] = [part.criterion for part in claim.comparisons]
        rows.append(row)
    return pd.DataFrame(rows, columns=[*COLUMNS, "section", "statement", "scope", "criteria"])


def _measured(comparisons: Sequence[Comparison], tables: Sequence[pd.DataFrame]) -> list[Interval]:
    try:
        found = [evaluate(part.statistic, table) for part, table in zip(comparisons, tables, strict=True)]
    except MissingError:
        return []
    return [] if any(math.isnan(value) for value, _, _ in found) else found


def _listed(values: Sequence[Interval], spell: Callable[[Interval], str]) -> str:
    return "; ".join(map(spell, values))


def _with_interval(found: Interval) -> str:
    return f"{found.value:.4f}" + ("" if math.isnan(found.low) else f" [{found.low:.4f}, {found.high:.4f}]")
