"""Rank the measures on a task, and tell a real lead from luck."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from uqbook import metrics
from uqbook.reporting.bootstrap import resamples, weighted_auarc, weighted_auroc

# With fewer errors or OOD inputs than this, the bootstrap sees too little of their spread to call a winner.
ENOUGH = 20
BEST, TIED, BEHIND, UNDECIDED = "best", "tied for best", "behind", "too few to tell"
COLUMNS = ["measure", "metric", "value", "low", "high", "gap", "gap_low", "gap_high", "verdict"]


@dataclass(frozen=True)
class Task:
    """Scores with a column for each measure, and the inputs that a good measure scores highest."""

    name: str  # misclassification, selective-prediction or ood
    subject: str  # the predicting model, or the OOD set
    scores: pd.DataFrame
    positive: np.ndarray

    @property
    def metric(self) -> str:
        return "auarc" if self.name == "selective-prediction" else "auroc"

    @property
    def rarer(self) -> int:
        """The size of the smaller group, which limits what can be learnt."""
        return int(min(self.positive.sum(), (~self.positive).sum()))

    def values(self) -> pd.Series:
        if self.metric == "auarc":
            return self.scores.apply(lambda column: metrics.auarc(column, ~self.positive))
        return self.scores.apply(lambda column: metrics.auroc(column, self.positive))

    def draws(self, rng: np.random.Generator) -> np.ndarray:
        """The metric on paired resamples, as (resamples, measures). AUROC keeps the size of each group."""
        scores, positive = self.scores.to_numpy().T, self.positive
        if self.metric == "auarc":
            auarc = weighted_auarc(scores, ~positive)
            return np.concatenate([auarc(*counts) for counts in resamples(rng, len(positive))])
        auroc = weighted_auroc(scores[:, ~positive], scores[:, positive])
        sizes = int((~positive).sum()), int(positive.sum())
        return np.concatenate([auroc(*counts) for counts in resamples(rng, *sizes)])

    def part(self, chosen: np.ndarray) -> "Task":
        return Task(self.name, self.subject, self.scores[chosen], self.positive[chosen])


def rank(task: Task, rng: np.random.Generator) -> pd.DataFrame:
    """The measures from best to worst. There are none to rank if the task has only one kind of input."""
    if not task.rarer:
        return pd.DataFrame(columns=COLUMNS)
    table = compare(task.values().to_numpy(), task.draws(rng))
    if task.rarer < ENOUGH:
        table["verdict"] = UNDECIDED
        table[["low", "high", "gap_low", "gap_high"]] = np.nan
    table = table.assign(measure=list(task.scores.columns), metric=task.metric)
    return table.sort_values("gap", kind="stable", ignore_index=True)[COLUMNS]


def compare(values: np.ndarray, draws: np.ndarray) -> pd.DataFrame:
    """95% intervals for each value and for its gap to the leader, from paired draws (resamples, measures).

    The leader was picked for being ahead, so a plain interval for each gap would find losers among equals. The
    intervals are widened until they hold for all pairs at once: the largest studentised difference in each resample
    sets the width, as in Tukey's method.
    """
    leader = int(values.argmax())
    gaps = (values[leader] - values).round(12)
    noise = draws - draws.mean(axis=0)
    differences = noise[:, :, None] - noise[:, None, :]
    spread = differences.std(axis=0)
    largest = (np.abs(differences) / np.maximum(spread, 1e-12)).max(axis=(1, 2))
    margins = np.quantile(largest, 0.95) * spread[leader]
    behind = gaps > margins
    verdicts = np.where(behind, BEHIND, TIED if (~behind).sum() > 1 else BEST)
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    columns = (values, low, high, gaps, gaps - margins, gaps + margins, verdicts)
    return pd.DataFrame(dict(zip(COLUMNS[2:], columns, strict=True)))
