"""The tables of the chapter on decisions: thresholds, temperatures and sets, judged on one posterior's logits.

Resample 0 is the inputs as they are. The others are bootstrap resamples, the same for all that a table compares.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from uqbook import calibration, metrics
from uqbook.evidence.scoring import AUROC, measure_table, score
from uqbook.reporting.quality import ece
from uqbook.reporting.scoring import BASELINE

RISKS = (0.02, 0.05, 0.1)
PARTS = ["TU(B/C2)", "AU(C)", "EU(C2)"]
BINS = (0, 0.5, 0.7, 0.8, 0.9, 0.97, 1)  # Most answers are confident, so equal widths would leave the low bins empty.


def obvious_threshold(scores: np.ndarray, correct: np.ndarray, risk: float) -> float:
    """The largest score up to which the error rate that was seen is at most `risk`."""
    values, places = np.unique(scores, return_inverse=True)
    errors, accepted = np.bincount(places, ~correct).cumsum(), np.bincount(places).cumsum()
    return float(max(values[errors <= risk * accepted], default=-np.inf))


def answers(logits: Any, labels: Any) -> pd.DataFrame:
    """The 17 measures and the baseline, with whether the average model is `correct`."""
    probs = _average(logits)
    return measure_table(logits).assign(**{BASELINE: 1 - probs.max(-1)}, correct=probs.argmax(-1) == np.asarray(labels))


def thresholds(known: pd.DataFrame, size: int, draws: int, resamples: int) -> pd.DataFrame:
    """The share that each rule `accepted`, and how often it `missed` the risk, over calibration sets of `size`.

    The `answers` are the whole population, and the sets are drawn from it with replacement. So a threshold's true
    error rate is known. Every measure is certified; the obvious rule and the oracle use the baseline.
    """
    rows = []
    for resample, chosen in _resamples(len(known), resamples):
        population = known.iloc[chosen]
        correct = population["correct"].to_numpy()
        sets = _calibration_sets(len(known), size, max(1, draws // 4) if resample else draws, resample)
        for measure in known.columns.drop("correct"):
            scores = population[measure].to_numpy()
            for risk in RISKS:
                cuts = {"certified": [metrics.risk_threshold(scores[at], correct[at], risk) for at in sets]}
                if measure == BASELINE:
                    cuts["obvious"] = [obvious_threshold(scores[at], correct[at], risk) for at in sets]
                    cuts["oracle"] = [obvious_threshold(scores, correct, risk)]
                for rule, each in cuts.items():
                    accepted, errors = _counts(scores, correct, each)
                    rows.append((measure, rule, risk, resample, "accepted", accepted.mean() / len(scores)))
                    if measure == BASELINE or not resample:
                        rows.append((measure, rule, risk, resample, "missed", (errors > risk * accepted).mean()))
    return pd.DataFrame(rows, columns=["measure", "rule", "risk", "resample", "metric", "value"])


def under_shift(sets: Mapping[int, pd.DataFrame], size: int, draws: int, resamples: int) -> pd.DataFrame:
    """What thresholds that were certified at severity 0 do at each: the share `accepted`, and the `error` rate there.

    Both pool the calibration sets. The resamples leave the thresholds as they are.
    """
    clean, rows = sets[0], []
    drawn = [clean.take(at) for at in _calibration_sets(len(clean), size, draws, 0)]
    for measure in [BASELINE, *PARTS]:
        for risk in RISKS:
            cuts = [metrics.risk_threshold(each[measure], each["correct"], risk) for each in drawn]
            for severity, new in sets.items():
                scores, correct = new[measure].to_numpy(), new["correct"].to_numpy()
                for resample, at in _resamples(len(new), resamples):
                    accepted, errors = (count.mean() for count in _counts(scores[at], correct[at], cuts))
                    values = {"accepted": accepted / len(at), "error": errors / accepted if accepted else np.nan}
                    rows += [(measure, risk, severity, resample, *pair) for pair in values.items()]
    return pd.DataFrame(rows, columns=["measure", "risk", "severity", "resample", "metric", "value"])


def scalings(logits: Any, labels: Any) -> dict[str, tuple[float, np.ndarray]]:
    """Each way of scaling, fitted on the even inputs: its (mean) temperature, and the logits of the odd inputs."""
    logits, labels = np.asarray(logits).astype(float), np.asarray(labels)[::2]
    pooled = special.logsumexp(special.log_softmax(logits, axis=-1), axis=1, keepdims=True)
    own = [calibration.temperature(member, labels) for member in logits[::2].swapaxes(0, 1)]
    shared, last = (calibration.temperature(each[::2], labels) for each in (logits, pooled))
    return {
        "none": (1.0, logits[1::2]),
        "each member": (float(np.mean(own)), logits[1::2] / np.array(own)[:, None]),
        "before averaging": (shared, logits[1::2] / shared),
        "after averaging": (last, pooled[1::2] / last),
    }


def temperatures(logits: Any, labels: Any, resamples: int) -> pd.DataFrame:
    """For each of `scalings` the `temperature`, `nll`, `ece`, reliability by `bin`, and the `mean` of TU, AU and EU.

    Also each measure's `auroc` for the errors of the unscaled average, without and with the shared temperature. The
    resamples leave the temperatures as they are.
    """
    scaled, labels, tables = scalings(logits, labels), np.asarray(labels)[1::2], []
    wrong = _average(scaled["none"][1]).argmax(-1) != labels
    for scaling, (temperature, values) in scaled.items():
        probs, measures = _average(values), measure_table(values)
        confidence, correct = probs.max(-1), probs.argmax(-1) == labels
        true = special.log_softmax(values, axis=-1)[np.arange(len(labels)), :, labels]
        losses = np.log(true.shape[1]) - special.logsumexp(true, axis=1)
        bins = np.digitize(confidence, BINS[1:-1])
        rows = [("", "temperature", -1, 0, temperature)]
        for resample, at in _resamples(len(labels), resamples):
            rows.append(("", "nll", -1, resample, losses[at].mean()))
            if scaling != "after averaging":  # which leaves one model, and nothing to split
                rows += [(name, "mean", -1, resample, measures[name].to_numpy()[at].mean()) for name in PARTS]
        # Resampling would inflate an ECE, and a bin's accuracy has an exact interval.
        rows.append(("", "ece", -1, 0, ece(confidence, correct)))
        for place in np.unique(bins):
            inside = bins == place
            found = {"confidence": confidence[inside].mean(), "right": correct[inside].sum(), "inputs": inside.sum()}
            rows += [("", metric, place, 0, value) for metric, value in found.items()]
        tables.append(pd.DataFrame(rows, columns=["measure", "metric", "bin", "resample", "value"]))
        if scaling in ("none", "before averaging"):
            tables[-1] = pd.concat([tables[-1], score(measures, wrong, AUROC, resamples).assign(bin=-1)])
        tables[-1]["scaling"] = scaling
    return pd.concat(tables)


def conformal(sets: Mapping[int, tuple[Any, Any]], coverage: float, resamples: int) -> pd.DataFrame:
    """Sets that were calibrated on the even inputs of severity 0, and judged on the odd ones of each severity.

    Gives their `coverage` and `size`, in `all` inputs and in the `hardest tenth` by entropy, and the size's
    `rank-correlation` with TU, AU and EU. Each resample calibrates again.
    """
    probs, labels = _average(sets[0][0])[::2], np.asarray(sets[0][1])[::2]
    cuts = [
        calibration.conformal_threshold(probs[at], labels[at], coverage)
        for _, at in _resamples(len(labels), resamples, seed=1)
    ]
    rows = []
    for severity, (logits, all_labels) in sets.items():
        probs, labels = _average(logits)[1::2], np.asarray(all_labels)[1::2]
        measures = measure_table(logits[1::2])[PARTS]
        for resample, at in _resamples(len(labels), resamples):
            inside, drawn = calibration.conformal_sets(probs[at], cuts[resample]), measures.iloc[at]
            held, size = inside[np.arange(len(at)), labels[at]], inside.sum(axis=1)
            hardest = drawn[PARTS[0]].to_numpy().argsort(kind="stable")[-max(1, len(at) // 10) :]
            for group, among in {"all": np.arange(len(at)), "hardest tenth": hardest}.items():
                rows.append(("", "coverage", group, severity, resample, held[among].mean()))
                rows.append(("", "size", group, severity, resample, size[among].mean()))
            if not severity:
                together = drawn.assign(size=size).corr("spearman")["size"]
                rows += [(name, "rank-correlation", "all", severity, resample, together[name]) for name in PARTS]
    return pd.DataFrame(rows, columns=["measure", "metric", "inputs", "severity", "resample", "value"])


def _average(logits: Any) -> np.ndarray:
    return special.softmax(np.asarray(logits).astype(float), axis=-1).mean(axis=1)


def _resamples(size: int, resamples: int, seed: int = 0) -> Iterator[tuple[int, np.ndarray]]:
    yield 0, np.arange(size)
    yield from enumerate(np.random.default_rng(seed).integers(size, size=(resamples, size)), start=1)


def _calibration_sets(population: int, size: int, draws: int, resample: int) -> np.ndarray:
    return np.random.default_rng([2, resample]).integers(population, size=(draws, size))


def _counts(scores: np.ndarray, correct: np.ndarray, cuts: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """The inputs that each threshold accepts, and the errors among them."""
    return np.sort(scores).searchsorted(cuts, "right"), np.sort(scores[~correct]).searchsorted(cuts, "right")
