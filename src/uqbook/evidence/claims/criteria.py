"""A claim is one or more comparisons, each with a margin; and the rule that turns their intervals into a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

import pandas as pd

from uqbook.evidence.claims.judging import Statistic, evaluate
from uqbook.evidence.intervals import SIGNED, Interval, Range

Verdict = Literal["reproduced", "partly", "not reproduced", "inconclusive", "untested", "proved"]
# For our own expectations, which no paper has made.
AS_EXPECTATION = {"reproduced": "holds", "not reproduced": "fails", "inconclusive": "inconclusive"}
TALLIED: list[Verdict] = ["reproduced", "partly", "not reproduced", "inconclusive", "untested"]


@dataclass(frozen=True)
class Comparison:
    """The paper says that a statistic is above, below, equal to, or not above the `reference`.

    `margin` is the smallest difference that matters, and `within` the range of the statistic. The defaults suit a
    difference between two AUROCs or two accuracies.
    """

    words: str
    statistic: Statistic
    claimed: Literal["above", "below", "equal", "not above"] = "above"
    reference: float = 0.0
    margin: float = 0.005
    within: Range = SIGNED

    def inside_margin(self, found: Interval) -> bool:
        return -self.margin < found.low - self.reference and found.high - self.reference < self.margin

    def is_tie(self, found: Interval) -> bool:
        """Whether a claimed difference fails by too little to matter."""
        return self.reference == 0 and self.inside_margin(found) and self.verdict(found) == "not reproduced"

    def verdict(self, found: Interval) -> Verdict:
        low, high, inside = found.low - self.reference, found.high - self.reference, self.inside_margin(found)
        shown, refuted = {
            "above": (low > 0, high < 0 or inside),
            "below": (high < 0, low > 0 or inside),
            "equal": (inside, low > self.margin or high < -self.margin),
            "not above": (high < self.margin, low > self.margin),
        }[self.claimed]
        return "reproduced" if shown else "not reproduced" if refuted else "inconclusive"

    @property
    def needs(self) -> str:
        """What the claim needs of the statistic, to follow "it must be"."""
        if self.claimed == "equal":
            return f"within {self.margin:g} of {self.reference:g}"
        if self.claimed == "not above":
            return f"below the margin of {self.reference + self.margin:g}"
        return f"{self.claimed} {self.reference:g} (margin {self.margin:g})"


@dataclass(frozen=True)
class Claim:
    """A statement of a paper. One without comparisons is a theorem, which the book proves."""

    id: str
    section: str  # of the paper, such as "Section 5.1" or "Figure 2"
    statement: str
    comparisons: Sequence[Comparison]
    _: KW_ONLY
    table: str
    scope: str  # the data that the comparisons use, such as "CIFAR-10 against SVHN"
    sets: Sequence[str] = ()  # the training sets that it needs, by the paper's names
    rows: Callable[[pd.DataFrame], pd.DataFrame] = lambda table: table  # the part of the table that it is about
    each: str = ""  # a column, for each value of which all the comparisons are made
    published: str = ""  # a sentence on what the paper reports, where the table of published AUROCs has nothing

    @property
    def paper(self) -> str:
        return {"S": "Schweighofer et al.", "K": "Kirsch et al."}[self.id[0]]

    @property
    def chapter(self) -> str:
        return self.table.partition(".")[0]

    @property
    def link(self) -> str:
        """Where its chapter marks the evidence, or the proof."""
        return f"{self.chapter}.html#evidence-{self.id.lower()}"


def as_expectations(comparisons: Sequence[Comparison], table: pd.DataFrame) -> pd.DataFrame:
    """Each of our own comparisons, with its interval and verdict."""
    found = [(each, evaluate(each.statistic, table, each.within)) for each in comparisons]
    rows = [(each.words, each.needs, *values, AS_EXPECTATION[each.verdict(values)]) for each, values in found]
    return pd.DataFrame(rows, columns=["expectation", "must be", *Interval._fields, "verdict"])


def combined(verdicts: Sequence[Verdict]) -> Verdict:
    """A claim needs all its parts: one that fails sinks it, and one that is open leaves it open."""
    if "not reproduced" in verdicts:
        return "partly" if "reproduced" in verdicts else "not reproduced"
    return "inconclusive" if "inconclusive" in verdicts else "reproduced"
