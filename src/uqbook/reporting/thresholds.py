"""Choose a measure and a threshold on one half of the inputs, and check them on the other."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from uqbook.reporting.quality import share
from uqbook.reporting.rankings import Task
from uqbook.reporting.scoring import BASELINE, Recipe

FEWEST = 20  # inputs in each set, for two halves that are worth splitting
SLACK = 0.05  # how far tied scores may push the coverage past the wanted one
FAMILIAR = (BASELINE, "TU(B/C2)", "EU(C2)", "AU(C)")
COLUMNS = [
    *("task", "subject", "measure", "threshold", "wanted", "reached", "reached_low", "reached_high"),
    *("metric", "value", "low", "high", "baseline_reached", "baseline_value", "code"),
]


def choosing_half(size: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).permutation(size) < size // 2


def recommend(task: Task, choosing: np.ndarray, wanted: float, recipe: Recipe, seed: int) -> dict[str, Any]:
    """Nothing outside `choosing` has a say in the measure or the threshold."""
    known, unseen = task.part(choosing), task.part(~choosing)
    thresholds = {measure: _threshold(known, measure, wanted) for measure in known.scores.columns}
    # Ties can keep a measure from cutting anywhere near the wanted share.
    excess = {measure: _check(known, measure, thresholds[measure])[0].mean() - wanted for measure in thresholds}
    usable = [measure for measure in excess if task.name == "ood" or excess[measure] <= min(excess.values()) + SLACK]
    measure = _choose(replace(known, scores=known.scores[usable]), np.random.default_rng(seed))

    reached, outcome = _check(unseen, measure, thresholds[measure])
    baseline = [share(hits)[0] for hits in _check(unseen, BASELINE, thresholds[BASELINE])]
    literal = repr(thresholds[measure]) if math.isfinite(thresholds[measure]) else f'float("{thresholds[measure]}")'
    decision = f"is_ood = score > {literal}" if task.name == "ood" else f"accept = score <= {literal}"
    values = (
        *(task.name, task.subject, measure, thresholds[measure], wanted, *share(reached)),
        *("fpr" if task.name == "ood" else "accuracy", *share(outcome), *baseline),
        f"{recipe.code(measure)}\n{decision}",
    )
    return dict(zip(COLUMNS, values, strict=True))


def _choose(task: Task, rng: np.random.Generator) -> str:
    """The leader, unless a familiar measure is within two standard errors of it: such a lead is mostly luck."""
    values = task.values()
    leader = str(values.idxmax())
    candidates = list(dict.fromkeys([*(measure for measure in FAMILIAR if measure in values), leader]))
    draws = replace(task, scores=task.scores[candidates]).draws(rng)
    errors = (draws - draws[:, [candidates.index(leader)]]).std(axis=0)
    gaps = (values[leader] - values[candidates]).round(12).to_numpy()
    return candidates[int((gaps <= 2 * errors).argmax())]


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
        high = 2 * low or 1.0
    middle = (low + high) / 2
    decimals = (float(f"{middle:.{digits}g}") for digits in range(3, 18))
    return next(value for value in decimals if abs(value - middle) <= (high - low) / 4)


def _check(task: Task, measure: str, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """For OOD, which OOD and which other inputs are flagged; else which are accepted, and which of those are right."""
    flagged = task.scores[measure].to_numpy() > threshold
    if task.name == "ood":
        return flagged[task.positive], flagged[~task.positive]
    return ~flagged, ~task.positive[~flagged]
