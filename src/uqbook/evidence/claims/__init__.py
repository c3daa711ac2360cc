"""The papers' checkable statements, with verdicts computed from the recorded tables."""

import functools
import importlib
import math
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import pandas as pd

from uqbook.evidence import published, records
from uqbook.evidence.claims.criteria import TALLIED, Claim, Verdict
from uqbook.evidence.claims.findings import Finding, findings, published_findings, rows_of, verdict_of
from uqbook.evidence.intervals import Interval, ranking, select

COLUMNS = ["id", "paper", "claim", "profile", "published", "ours", "verdict"]
COLUMNS += ["published_verdict", "criteria", "not_counted"]
# The tables of format 1 were seen before the criteria were fixed, so they decide no verdict, alone or among others.
COUNTED, EARLIER = 2, 1
# Nor do the first runs on a training set at `cpu` whose seeds we had seen under an earlier recipe.
REPEATED_RUNS = {"active-learning": "run < 3 or (run < 10 and dataset == 'fashion-mnist')", "dirty-mnist": "run < 3"}

Load = Callable[[str, str, int], records.Record | None]


@dataclass(frozen=True)
class Evidence:
    """What one profile's table says about a claim, and the paper's figures for the same training sets."""

    profile: str
    ours: list[Finding]
    theirs: list[Finding]
    caveats: list[str]
    cifar10_only: bool  # though the claim is about more
    earlier: bool  # from runs that were seen before the criteria were fixed

    @property
    def counts(self) -> bool:
        return not (self.cifar10_only or self.earlier)

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.ours)

    @property
    def origin(self) -> str:
        return ", ".join(["earlier runs"] * self.earlier + ["CIFAR-10 only"] * self.cifar10_only)


@dataclass(frozen=True)
class Judged:
    claim: Claim
    evidence: Evidence | None
    theirs: list[Finding]

    @property
    def verdict(self) -> Verdict:
        if not self.claim.comparisons:
            return "proved"
        return self.evidence.verdict if self.evidence and self.evidence.counts else "untested"

    @property
    def is_tie(self) -> bool:
        """Whether it is not reproduced, but only by differences that are too small to matter."""
        found = self.evidence.ours if self.evidence and self.verdict == "not reproduced" else []
        ties = [each.comparison.is_tie(each.found) for each in found if each.verdict == "not reproduced"]
        return bool(ties) and all(ties)

    @property
    def lacks_intervals(self) -> bool:
        """Whether it is inconclusive whatever its numbers are."""
        found = self.evidence.ours if self.evidence and self.evidence.counts else []
        return bool(found) and all(math.isnan(finding.found.low) for finding in found)


def all_claims() -> list[Claim]:
    """The `CLAIMS` of every module in this package, by id."""
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    claims = [claim for module in modules for claim in getattr(module, "CLAIMS", [])]
    return sorted(claims, key=lambda claim: (not claim.id.startswith("S"), claim.id))


def verdicts(profiles: Sequence[str] = ("paper", "gpu", "cpu"), chapter: str | None = None) -> pd.DataFrame:
    """A row for each claim (of one chapter), judged at the first of `profiles` that has all the rows it needs."""
    load = functools.cache(records.load)
    rows = []
    for claim in all_claims():
        if chapter in (None, claim.chapter):
            found = [evidence for profile in profiles if (evidence := _evidence(claim, profile, load))]
            first = min(found, key=lambda evidence: not evidence.counts, default=None)
            rows.append(_row(Judged(claim, first, published_findings(claim))))
    return pd.DataFrame(rows, columns=[*COLUMNS, "section", "statement", "scope", "judged"])


def at_other_profiles(chapter: str | None = None) -> pd.DataFrame:
    """The verdicts of each recorded profile but `cpu`, by id, for the claims that any of them has tested."""
    columns = {}
    for profile in ("gpu", "paper"):
        table = verdicts([profile], chapter).set_index("id")
        if len(tested := table[table["profile"] == profile]):
            columns[f"at profile {profile}"] = tested["verdict"]
    return pd.DataFrame(columns).rename_axis("id")


def tally(table: pd.DataFrame) -> pd.DataFrame:
    """The number of claims with each verdict, by paper. Theorems are not counted."""
    counts = pd.crosstab(table["paper"], table["verdict"]).reindex(table["paper"].unique())
    return counts.reindex(columns=TALLIED, fill_value=0).rename_axis(index=None, columns=None)


def counted(name: str, record: records.Record) -> records.Record:
    """The record without the repeated runs, which decide no verdict."""
    if name not in REPEATED_RUNS or (record.profile, record.provenance["format"]) != (records.DESCRIBED, COUNTED):
        return record
    return replace(record, table=record.table.query(f"not ({REPEATED_RUNS[name]})"))


def _evidence(claim: Claim, profile: str, load: Load) -> Evidence | None:
    cell = [replace(claim, sets=["cifar10"])] if len(claim.sets) > 1 and "cifar10" in claim.sets else []
    for stored_as, asked in product([COUNTED, EARLIER], [claim, *cell]):
        if not (record := load(claim.table, profile, stored_as)):
            continue
        rows = counted(claim.table, record).table
        if ours := findings(asked, rows):
            caveats, earlier = _caveats(asked, record), stored_as == EARLIER
            if repeated := rows_of(asked, record.table)["run"].nunique() - rows_of(asked, rows)["run"].nunique():
                caveats.append(f"The first {repeated} runs repeat the seeds of an earlier study, and are left out.")
            return Evidence(profile, ours, published_findings(asked), caveats, asked is not claim, earlier)
    return None


def _caveats(claim: Claim, record: records.Record) -> list[str]:
    """Where the data of this very table are not the paper's."""
    rows = rows_of(claim, record.table)
    trained, unknown = (set(rows.get(column, [])) for column in ("dataset", "against"))
    caveats = []
    if (trained | unknown) & set(published.STAND_INS):
        caveats.append("In place of SVHN we use svhn-part, which divides SVHN's test images into training and test.")
    if claim.chapter == "ood-detection" and claim.each != "against" and "lsun" not in unknown:
        caveats.append("The paper also has LSUN as an OOD set, and these runs do not.")
    if claim.chapter == "distribution-shift" and not official_corruptions(record):
        caveats.append("Our own corruptions stand in for CIFAR-10-C.")
    if "FGSM" in claim.statement and len(success := rows.query("task == 'fgsm' and metric == 'success'")):
        ours = ranking(select(success, posterior="ensemble"), "dataset")
        theirs = pd.Series(ours.index.map(published.fgsm_success))
        caveats.append(
            f"Our attack spoils {ours.mean():.0%} of the right answers, and the paper's {theirs.mean():.0%}."
        )
    return caveats


def official_corruptions(shift: records.Record) -> bool:
    """Whether this table of shifts was scored on CIFAR-10-C itself."""
    return shift.sizes["classifiers"]["shift"]["official"]


def _row(judged: Judged) -> dict[str, object]:
    claim, evidence = judged.claim, judged.evidence
    row = {
        "id": claim.id,
        "paper": claim.paper,
        "claim": f"{claim.statement} ({claim.section}; {claim.scope})",
        "published": "; ".join(f"{finding.found.value:.4f}" for finding in judged.theirs) or claim.published,
        "verdict": judged.verdict,
        "published_verdict": verdict_of(judged.theirs) if judged.theirs else "",
        "criteria": "; ".join(f"{part.words}: {part.needs}" for part in claim.comparisons),
        "section": claim.section,
        "statement": claim.statement,
        "scope": claim.scope,
        "judged": judged,
    } | dict.fromkeys(["profile", "ours", "not_counted"], "")
    if evidence and evidence.counts:
        ours = (f"{each.case}: " * bool(each.case) + _with_interval(each.found) for each in evidence.ours)
        row |= {"profile": evidence.profile, "ours": "; ".join(ours)}
    elif evidence:
        row["not_counted"] = f"{evidence.verdict} ({evidence.origin})"
    return row


def _with_interval(found: Interval) -> str:
    return f"{found.value:.4f}" + ("" if math.isnan(found.low) else f" [{found.low:.4f}, {found.high:.4f}]")
