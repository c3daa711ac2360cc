"""Rank the measures on a task, and tell a real lead from luck."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from uqbook import metrics
from uqbook.reporting import bootstrap, influence
from uqbook.reporting.bootstrap import Estimates

# With fewer errors or OOD inputs than this, too little of their spread is seen to call a winner.
ENOUGH = 20
BEST, TIED, BEHIND, UNDECIDED = "best", "tied for best", "behind", "too few to tell"
GUESSING, BACKWARDS = "may be guessing", "worse than guessing"
COLUMNS = ["measure", "metric", "value", "low", "high", "gap", "gap_low", "gap_high", "verdict"]


@dataclass(frozen=True)
class Task:
    """Scores with a column for each measure, and the positions that a good measure scores highest."""

    name: str  # misclassification, selective-prediction or ood
    subject: str  # the predicting model, or the OOD set
    scores: pd.DataFrame
    positive: np.ndarray
    owners: np.ndarray | None = None

    @property
    def metric(self) -> str:
        return "auarc" if self.name == "selective-prediction" else "auroc"

    @property
    def rarer(self) -> int:
        """How many inputs the smaller group has, which limits what can be learnt."""
        return min(bootstrap.count_inputs(self.owners, group) for group in (self.positive, ~self.positive))

    def estimates(self) -> Estimates:
        """The metric of each measure, and last that of guessing: the same score everywhere."""
        positive = self.positive
        columns = [*np.ascontiguousarray(self.scores.to_numpy().T), np.zeros(len(positive))]
        if self.metric == "auarc":
            values = [metrics.auarc(column, ~positive) for column in columns]
            pull, groups = influence.on_auarc, [np.ones(len(positive))]
        else:
            values = [metrics.auroc(column, positive) for column in columns]
            pull, groups = influence.on_auroc, [positive, ~positive]
        pulls = np.stack([bootstrap.by_input(pull(column, positive), self.owners) for column in columns], axis=1)
        return Estimates(np.array(values), pulls, sum(bootstrap.weight(self.owners, group) for group in groups))

    def part(self, chosen: np.ndarray) -> "Task":
        owners = None if self.owners is None else self.owners[chosen]
        return replace(self, scores=self.scores[chosen], positive=self.positive[chosen], owners=owners)


def rank(task: Task, rng: np.random.Generator) -> pd.DataFrame:
    """The measures from best to worst. There are none to rank if the task has only one kind of input."""
    if not task.rarer:
        return pd.DataFrame(columns=COLUMNS)
    table = _compare(task.estimates(), rng)
    if task.rarer < ENOUGH:
        table["verdict"] = UNDECIDED
        table[["low", "high", "gap_low", "gap_high"]] = np.nan
    table = table.assign(measure=list(task.scores.columns), metric=task.metric)
    return table.sort_values("gap", kind="stable", ignore_index=True)[COLUMNS]


def _compare(found: Estimates, rng: np.random.Generator) -> pd.DataFrame:
    """95% intervals for each value and for its gap to the leader, and the verdicts.

    The leader was picked for being ahead, so a plain interval for each gap would find losers among equals, and a
    winner among guesses. The intervals are widened until they hold for all pairs at once, as in Tukey's method.
    """
    values, moves = found.values[:-1], found.resample(rng)
    leader = int(values.argmax())
    gaps = (values[leader] - values).round(12)
    first, second = np.triu_indices(len(values))
    margins = _widest(moves[:, first] - moves[:, second]) * found.errors(leader)[:-1]
    lift = (values - found.values[-1]).round(12)
    luck = _widest(moves[:, :-1] - moves[:, -1:]) * found.errors(-1)[:-1]
    behind = gaps > margins
    if (lift > luck).any():
        verdicts = np.where(behind, BEHIND, TIED if (~behind).sum() > 1 else BEST)
    else:
        verdicts = np.where(behind, BEHIND, np.where(lift < -luck, BACKWARDS, GUESSING))
    low, high = (bound[:-1] for bound in found.bounds())
    columns = (values, low, high, gaps, gaps - margins, gaps + margins, verdicts)
    return pd.DataFrame(dict(zip(COLUMNS[2:], columns, strict=True)))


def _widest(differences: np.ndarray) -> float:
    """The number of standard errors that no column exceeds, in 95% of the resamples."""
    return float(np.quantile((np.abs(differences) / np.maximum(differences.std(axis=0), 1e-12)).max(axis=1), 0.95))
