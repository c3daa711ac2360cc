"""What a report was asked for, and what it found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import pandas as pd

from uqbook.measures.rules import Rule
from uqbook.reporting.examples import Examples
from uqbook.reporting.rankings import Task
from uqbook.reporting.scoring import Scored, Scoring


@dataclass(frozen=True)
class Options:
    name: str | None
    coverage: float
    tpr: float
    rule: str | Rule
    smoothing: float
    seed: int
    risk: float

    def __post_init__(self) -> None:
        for name, wanted in (("coverage", self.coverage), ("tpr", self.tpr)):
            if not isinstance(wanted, Real) or not 0 < wanted <= 1:
                raise ValueError(f"{name} is a share above 0 and at most 1, such as 0.9, not {wanted!r}.")
        if not isinstance(self.risk, Real) or not 1e-9 <= self.risk < 1:
            raise ValueError(f"risk is a share above 0 and below 1, such as 0.02 for 2%, not {self.risk!r}.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise ValueError(f"seed is a whole number from 0, not {self.seed!r}.")


@dataclass(frozen=True)
class Findings:
    """What the page draws on. The tables are described in `Report`."""

    quality: pd.DataFrame
    rankings: pd.DataFrame
    recommendations: pd.DataFrame
    decisions: pd.DataFrame
    scores: pd.DataFrame
    cautions: list[str]
    test: Scored
    ood: Mapping[str, Scored]
    tasks: Sequence[Task]
    examples: Sequence[Examples]
    scoring: Scoring
    options: Options
