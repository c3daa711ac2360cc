"""Choose a measure and a threshold on one half of the inputs, and check them on the other."""

import math
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from uqbook.reporting.bootstrap import share
from uqbook.reporting.rankings import Task
from uqbook.reporting.scoring import BASELINE

FEWEST = 20  # inputs in each set, for two halves that are worth splitting
SLACK = 0.05  # how far tied scores may push the coverage past the wanted one
FAMILIAR = (BASELINE, "TU(B/C2)", "EU(C2)", "AU(C)")
COLUMNS = [
    *("task", "subject", "measure", "threshold", "wanted", "reached", "reached_low", "reached_high"),
    *("metric", "value", "low", "high", "baseline_reached", "baseline_value", "code"),
    *("right_answers", "right_rejected", "passed_over", "separates"),
]


def choosing_half(size: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(size) < size // 2


def recommend(task: Task, choosing: np.ndarray, wanted: float, behind: Collection[str]) -> dict[str, Any]:
    """Outside `choosing`, nothing has a say in the threshold, and only the list of those `behind` in the measure."""
    known, unseen = task.part(choosing), task.part(~choosing)
    thresholds = {measure: _threshold(known, measure, wanted) for measure in known.scores.columns}
    measure = favourite = _choose(known, thresholds)
    if favourite in behind:
        measure = _choose(known, {name: cut for name, cut in thresholds.items() if name not in behind})
    reached, outcome = _check(unseen, measure, thresholds[measure])
    baseline = [figures[0] for figures in _check(unseen, BASELINE, thresholds[BASELINE])]
    values = (
        *(task.name, task.subject, measure, thresholds[measure], wanted, *reached),
        *("fpr" if task.name == "ood" else "accuracy", *outcome, *baseline),
    )
    return dict(zip(COLUMNS, values, strict=False)) | {
        "passed_over": "" if measure == favourite else favourite,
        "separates": separates(unseen, unseen.scores[measure].to_numpy() > thresholds[measure]),
    }


def separates(task: Task, flagged: np.ndarray) -> bool:
    """Whether OOD inputs, or errors, are flagged more often than the others, by a two-sided test at 5%."""
    groups = (task.positive, ~task.positive)
    (hit, hit_low, _), (false, _, false_high) = (share(flagged, task.owners, group) for group in groups)
    if task.owners is not None:  # Newcombe's interval for a difference, from intervals that keep inputs whole.
        return hit - false > math.hypot(hit - hit_low, false_high - false)
    counts = [[flagged[group].sum(), (~flagged[group]).sum()] for group in groups]
    return hit > false and bool(stats.fisher_exact(counts).pvalue < 0.05)


def _choose(task: Task, thresholds: dict[str, float]) -> str:
    """The leader, unless a familiar measure is within two standard errors of it: such a lead is mostly luck."""
    measures = list(thresholds)
    if task.name != "ood":  # Ties can keep a measure from cutting anywhere near the wanted share.
        accepted = {measure: (task.scores[measure] <= cut).mean() for measure, cut in thresholds.items()}
        measures = [measure for measure in measures if accepted[measure] <= min(accepted.values()) + SLACK]
    found = replace(task, scores=task.scores[measures]).estimates()
    leader = int(found.values[:-1].argmax())
    close = dict(
        zip(measures, (found.values[leader] - found.values).round(12) <= 2 * found.errors(leader), strict=False)
    )
    return next((measure for measure in FAMILIAR if close.get(measure)), measures[leader])


def _threshold(task: Task, measure: str, wanted: float) -> float:
    """A cut that accepts at least the wanted share of inputs, or flags at least the wanted share of OOD inputs."""
    scores = task.scores[measure].to_numpy()
    ranked = np.sort(scores[task.positive])[::-1] if task.name == "ood" else np.sort(scores)
    last = ranked[math.ceil(wanted * len(ranked) * (1 - 1e-14)) - 1]
    # Scores that differ by rounding alone stay on one side, or another machine might cut between them.
    others = scores[~np.isclose(scores, last, rtol=1e-9, atol=0)]
    if task.name == "ood":
        return _between(others[others < last].max(initial=-np.inf), last)
    return _between(last, others[others > last].min(initial=np.inf))


def _between(low: float, high: float) -> float:
    """A short decimal well inside the gap."""
    if math.isinf(low):
        return float(low)
    if math.isinf(high):
        high = low + (abs(low) or 1.0)
    middle = low / 2 + high / 2
    decimals = (float(f"{middle:.{digits}g}") for digits in range(3, 18))
    return next(value for value in decimals if abs(value - middle) <= (high - low) / 4)


def _check(task: Task, measure: str, threshold: float) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """With intervals: the TPR and the FPR for OOD inputs, and else the coverage and the accuracy within it."""
    flagged = task.scores[measure].to_numpy() > threshold
    if task.name == "ood":
        return share(flagged, task.owners, task.positive), share(flagged, task.owners, ~task.positive)
    return share(~flagged, task.owners), share(~task.positive, task.owners, ~flagged)
