import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.metrics import log_loss

from uqbook.evidence import decisions
from uqbook.evidence.decision_expectations import judged
from uqbook.evidence.decisions import BASELINE
from uqbook.evidence.intervals import select

RNG = np.random.default_rng(0)
LABELS = RNG.integers(4, size=600)
LOGITS = 3 * np.eye(4)[LABELS, None] + RNG.normal(size=(600, 1, 4)) + RNG.normal(size=(600, 3, 4))


def means(table, by):
    return table.groupby(by)["value"].mean()


def test_the_obvious_threshold_never_cuts_inside_a_tie():
    scores, correct = np.array([1, 2, 2, 3, 3]), np.array([True, True, False, True, True])
    assert [decisions.obvious_threshold(scores, correct, risk) for risk in (0.1, 0.2)] == [1, 3]


def test_thresholds_in_a_world_whose_upper_half_is_wrong():
    known = pd.DataFrame({BASELINE: np.arange(1000.0), "correct": np.arange(1000) < 500})
    table = decisions.thresholds(known, size=2000, draws=100, resamples=0)
    found = means(select(table, risk=0.1), ["metric", "rule"])
    assert found["accepted", "oracle"] == 0.555 and 0.45 < found["accepted", "certified"] < 0.555
    assert found["missed", "oracle"] == 0 and found["missed", "certified"] <= 0.05 and found["missed", "obvious"] > 0.3


def test_a_shift_that_only_spoils_the_answers_is_accepted_as_before():
    clean = decisions.answers(LOGITS, LABELS)
    table = decisions.under_shift({0: clean, 1: clean.assign(correct=False)}, size=1000, draws=5, resamples=0)
    found = means(select(table, measure=BASELINE, risk=0.1), ["metric", "severity"])
    assert found["accepted", 0] == found["accepted", 1] and found["error", 0] <= 0.1 and found["error", 1] == 1


def test_temperatures_are_fitted_on_the_even_inputs_and_judged_on_the_odd():
    table = decisions.temperatures(LOGITS, LABELS, resamples=0)
    found = means(table, ["scaling", "metric"])["before averaging"]
    probs = special.softmax(LOGITS[1::2] / found["temperature"], axis=-1).mean(axis=1)
    assert found["nll"] == pytest.approx(log_loss(LABELS[1::2], probs))
    assert select(table, scaling="none", metric="inputs")["value"].sum() == 300
    spoilt = decisions.scalings(LOGITS, np.where(np.arange(600) % 2, 0, LABELS))
    assert spoilt["before averaging"][0] == found["temperature"]


def test_the_table_of_sets():
    table = decisions.conformal({0: (LOGITS, LABELS)}, 0.98, resamples=0)
    found = means(select(table, inputs="all"), ["metric", "measure"])
    probs = special.softmax(LOGITS, axis=-1).mean(axis=1)
    true = probs[np.arange(600), LABELS]
    cut = np.sort(true[::2])[5]  # floor(301 * 0.02) = 6
    sizes = (probs[1::2] >= cut).sum(axis=1)
    assert [found["coverage", ""], found["size", ""]] == pytest.approx([(true[1::2] >= cut).mean(), sizes.mean()])
    together = stats.spearmanr(sizes, stats.entropy(probs[1::2], axis=1)).statistic
    assert found["rank-correlation", "TU(B/C2)"] == pytest.approx(together)


@pytest.mark.parametrize(("sign", "verdict"), [(1, "holds"), (-1, "fails")])
def test_every_expectation_can_hold_and_fail(sign, verdict):
    entropy, information, shared, off = "TU(B/C2)", "EU(C2)", "before averaging", 0.1 * (sign < 0)
    steps = {BASELINE: 0.1 * sign, entropy: 0, information: -0.1 * sign}
    rows = [
        {"metric": "missed", "measure": BASELINE, "rule": "obvious", "risk": 0.02, "value": 0.05 + 0.03 * sign},
        {"metric": "error", "measure": BASELINE, "severity": 3, "risk": 0.05, "value": 0.05 + 0.03 * sign},
        {"metric": "coverage", "inputs": "hardest tenth", "severity": 0, "value": 0.98 - 0.015 * sign},
    ]
    for scaling, step in {shared: 0, "each member": 0.1 * sign, "after averaging": off}.items():
        rows.append({"metric": "nll", "scaling": scaling, "value": 0.5 + step})
    for measure, step in steps.items():
        for metric in ("accepted", "rank-correlation"):
            rows.append({"metric": metric, "measure": measure, "rule": "certified", "risk": 0.05, "value": 0.5 + step})
        for scaling, value in {shared: 0.8, "none": 0.8 + off}.items():
            rows.append({"metric": "auroc", "measure": measure, "scaling": scaling, "value": value})
    table = pd.concat([pd.DataFrame(rows).assign(run=run, resample=0) for run in (0, 1)])
    tables = dict.fromkeys(["decision", "decision.shift", "decision.temperature", "decision.sets"], table)
    assert set(judged(tables)["verdict"]) == {verdict}
