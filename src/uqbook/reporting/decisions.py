"""What can be promised of the average model: a certified threshold, conformal sets, and a temperature beside them."""

import math
from decimal import ROUND_FLOOR, Context
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from uqbook import calibration, metrics
from uqbook.reporting import snippets
from uqbook.reporting.bootstrap import share
from uqbook.reporting.scoring import BASELINE, SINGLE_BASELINE, Scored, Scoring
from uqbook.reporting.thresholds import FEWEST

CONFIDENCE = 0.95
MOST_VALUES = 2**22  # of the predictions that are read again, from each half
COLUMNS = [
    *("value", "code", "inputs", "needed", "measure", "accepted", "error"),
    *("coverage", "coverage_low", "coverage_high", "size", "nll_before", "nll_after"),
]


def decide(test: Scored, scoring: Scoring, choosing: np.ndarray, risk: float, seed: int) -> pd.DataFrame:
    """The rows "risk", "conformal" and "temperature", which `Report` describes."""
    if test.given.labels is None:
        return pd.DataFrame(columns=COLUMNS)
    order = np.random.default_rng(seed).permutation(len(choosing))
    # Both promises need independent draws, so each input lends them one of its positions.
    independent = order[np.unique(test.given.inputs[order], return_index=True)[1]]
    most = MOST_VALUES // (test.given.outputs.samples * test.given.outputs.classes)
    fitting, checking = (np.sort(order[half[order]][:most]) for half in (choosing, ~choosing))
    rows = {
        "risk": _certified(test, scoring, independent, risk),
        "conformal": _conformal(test, independent, choosing, checking, risk),
        "temperature": _temperature(test, test.given.labels, fitting, checking),
    }
    return pd.DataFrame([{"code": "", "measure": ""} | row for row in rows.values()], list(rows), COLUMNS)


def _certified(test: Scored, scoring: Scoring, at: np.ndarray, risk: float) -> dict[str, Any]:
    """Choosing among the scores is more testing. The baseline gets half of the allowance, and the rest share half."""
    scores, correct = test.scores.drop(columns=SINGLE_BASELINE).iloc[at], test.models["average"]["correct"].iloc[at]
    half = (1 - CONFIDENCE) / 2
    cuts = {
        name: metrics.risk_threshold(values, correct, risk, 1 - half / (1 if name == BASELINE else scores.shape[1] - 1))
        for name, values in scores.items()
    }
    row: dict[str, Any] = {"inputs": len(at), "needed": metrics.fewest_to_certify(risk, 1 - half)}
    accepted = {str(name): scores[name] <= cut for name, cut in cuts.items() if cut > -math.inf}
    if not accepted:
        return row
    measure = max(accepted, key=lambda name: accepted[name].sum())
    inside = accepted[measure]
    value = _short(cuts[measure], scores[measure][inside].max())
    row |= {"value": value, "measure": measure, "accepted": inside.mean(), "error": 1 - correct[inside].mean()}
    return row | {"code": snippets.snippet(scoring, test.given, measure, value, flags=False)}


def _conformal(
    test: Scored, independent: np.ndarray, choosing: np.ndarray, checking: np.ndarray, risk: float
) -> dict[str, Any]:
    chances = np.exp(-test.models["average"]["nll"].to_numpy())
    known, unseen = (chances[independent[half[independent]]] for half in (choosing, ~choosing))
    row: dict[str, Any] = {"inputs": len(known), "needed": math.ceil((1 - risk) / risk * (1 - 1e-14))}
    value = _short(calibration.lower_quantile(known, 1 - risk), 0.0) if len(unseen) else 0.0
    if not value:
        return row
    row |= dict(zip(("coverage", "coverage_low", "coverage_high"), share(unseen >= value, None), strict=False))
    size = math.nan
    if len(checking):
        size = calibration.conformal_sets(np.exp(_log_probs(test, checking)), value).sum(axis=1).mean()
    return row | {"value": value, "size": size, "code": snippets.conformal(test.given.outputs, value)}


def _temperature(test: Scored, labels: np.ndarray, fitting: np.ndarray, checking: np.ndarray) -> dict[str, Any]:
    row: dict[str, Any] = {"inputs": len(fitting) if len(checking) else 0, "needed": FEWEST}
    if row["inputs"] < FEWEST:
        return row
    value = calibration.temperature(_log_probs(test, fitting), labels[fitting])
    flawless = test.models["average"]["correct"].iloc[fitting].all()  # so that colder is always better
    if flawless or not 1.01 * calibration.COLDEST < value < calibration.HOTTEST / 1.01:
        return row
    value = float(f"{value:.3g}")
    scaled = special.log_softmax(_log_probs(test, checking) / value, axis=-1)
    true = scaled[np.arange(len(checking)), :, labels[checking]]
    before = test.models["average"]["nll"].iloc[checking].mean()
    after = math.log(true.shape[1]) - np.logaddexp.reduce(true, axis=1).mean()
    code = snippets.temperature(test.given.outputs, value)
    return row | {"value": value, "nll_before": before, "nll_after": after, "code": code}


def _log_probs(test: Scored, at: np.ndarray) -> np.ndarray:
    outputs = test.given.outputs
    block = outputs.take(test.given.positions[at]).astype(float)
    with np.errstate(divide="ignore", over="ignore"):
        return special.log_softmax(np.log(block) if outputs.probs else block, axis=-1)


def _short(threshold: float, least: float) -> float:
    """A decimal a little below the threshold, so that no rounding carries a score across it, but at least `least`."""
    if math.isinf(threshold):
        return threshold
    lower = max(threshold - 1e-6 * abs(threshold), least / 2 + threshold / 2)
    decimals = (float(Context(digits, ROUND_FLOOR).create_decimal(lower)) for digits in range(5, 18))
    return next((value for value in decimals if value >= least), threshold)
