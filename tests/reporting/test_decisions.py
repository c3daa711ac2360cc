import numpy as np
import pytest
import torch
from bs4 import BeautifulSoup
from scipy import special
from sklearn.metrics import log_loss

import uqbook
from uqbook.reporting import bootstrap, decisions

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
LABELS = RNG.integers(4, size=800)
LOGITS = 3 * np.eye(4)[LABELS, None] + RNG.normal(size=(800, 1, 4)) + RNG.normal(size=(800, 5, 4))
PROBS = special.softmax(LOGITS, axis=-1)
VOTES = np.eye(4)[LOGITS.argmax(axis=-1)]


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 20)


def section(report, tmp_path):
    report.save(tmp_path / "report.html")
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    return page.select_one("#decisions")


@pytest.mark.parametrize(
    ("units", "values", "axes"),
    [
        ("logits", LOGITS.astype("float32"), {}),
        ("logits", LOGITS[:, :1], {}),
        ("logits", LOGITS.transpose(1, 0, 2), {"sample_axis": 0}),
        ("logits", torch.tensor(LOGITS).bfloat16(), {}),
        ("logits", torch.tensor(LOGITS, requires_grad=True), {}),
        ("logits", list(torch.tensor(LOGITS).half().unbind(1)), {"sample_axis": 0}),
        ("probs", list(PROBS.swapaxes(0, 1)), {"sample_axis": 0}),
        ("probs", 1.005 * PROBS, {}),
        ("probs", 0.9 * VOTES + 0.025, {}),
    ],
)
def test_the_code_gives_the_figures(units, values, axes):
    report = uqbook.report(**{units: values}, labels=LABELS, risk=0.05, **axes)
    risk, sets, heat = (row for _, row in report.decisions.iterrows())
    found = {}
    for code in report.decisions.code:
        exec(code, names := {units: values})
        found |= names
    checking, wrong = (report.scores.half == "check").to_numpy(), (report.scores.prediction != LABELS).to_numpy()
    accept = np.asarray(found["accept"])
    assert [accept.mean(), wrong[accept].mean()] == pytest.approx([risk.accepted, risk.error])
    assert risk.error < 0.05
    inside = found["in_set"][checking]
    assert inside[np.arange(400), LABELS[checking]].mean() == sets.coverage
    assert inside.sum(axis=1).mean() == sets["size"]
    assert log_loss(LABELS[checking], found["calibrated"][checking]) == pytest.approx(heat.nll_after, rel=1e-5)


def test_the_page_shows_the_code_and_the_values_of_the_library(tmp_path):
    report = uqbook.report(logits=LOGITS, labels=LABELS, risk=0.05)
    assert [code.text for code in section(report, tmp_path).select("pre")] == list(report.decisions.code)
    half, value = (report.scores.half == "choose").to_numpy(), report.decisions.value
    assert value["temperature"] == pytest.approx(uqbook.calibration.temperature(LOGITS[half], LABELS[half]), rel=5e-3)
    exact = uqbook.calibration.conformal_threshold(PROBS[half], LABELS[half], 0.95)
    assert 0.9998 * exact < value["conformal"] < exact


def test_a_certified_threshold_that_float32_cannot_apply():
    report = uqbook.report(logits=30 * LOGITS.mean(axis=1, keepdims=True) + LOGITS, labels=LABELS, risk=0.04)
    value = report.decisions.value["risk"]
    assert np.float32(1) - np.float32(value) == 1
    assert any(f"float32 cannot apply the certified threshold {value}" in each for each in report.cautions)


@pytest.mark.parametrize(("scale", "fails"), [(20, False), (300, True)])
def test_a_conformal_threshold_that_float32_cannot_apply(scale, fails):
    logits = scale * LOGITS[:, :1] + LOGITS
    report = uqbook.report(logits=logits, labels=LABELS, risk=0.05)
    rough = torch.tensor(logits).float().softmax(-1).mean(1).double().numpy()
    exact, value = special.softmax(logits, axis=-1).mean(axis=1), report.decisions.value["conformal"]
    assert value < 1e-6 and ((rough >= value) != (exact >= value)).any() == fails
    assert any("float32 cannot apply the conformal" in each for each in report.cautions) == fails


def test_all_the_scores_together_spend_five_per_cent(monkeypatch):
    spent = []
    monkeypatch.setattr(decisions.metrics, "risk_threshold", lambda *given: spent.append(1 - given[3]) or -np.inf)
    uqbook.report(logits=LOGITS, labels=LABELS, scores={"mine": LABELS})
    assert len(spent) == 19 and sum(spent) == pytest.approx(0.05)


def test_a_better_score_of_ones_own_is_certified():
    mine = np.where(PROBS.mean(axis=1).argmax(axis=1) == LABELS, 1e6 + RNG.random(800), np.inf)
    row = uqbook.report(logits=LOGITS, labels=LABELS, scores={"mine": mine}, risk=0.02).decisions.loc["risk"]
    exec(row.code, names := {"scores": {"mine": mine}})
    assert row.measure == "mine" and names["accept"].mean() == row.accepted > 0.8


def test_copies_of_a_position_certify_no_more_than_one():
    logits, labels = LOGITS[:100, :, None].repeat(30, axis=2), LABELS[:100, None].repeat(30, axis=1)
    found = uqbook.report(logits=logits, labels=labels, sample_axis=1).decisions
    assert list(found.inputs) == [100, 50, 1500] and np.isnan(found.value["risk"])
    exec(found.code["conformal"], names := {"logits": logits})
    assert names["in_set"].shape == (100, 30, 4)


@pytest.mark.parametrize(
    ("arguments", "phrases"),
    [
        (
            {"logits": LOGITS[:30], "labels": LABELS[:30]},
            ["it takes 183, and there are 30", "It takes 49 in the choosing half", "Too few inputs to fit"],
        ),
        ({"probs": VOTES, "labels": LABELS[::-1]}, ["No threshold can be certified", "No class can be left out"]),
        ({"logits": LOGITS, "labels": PROBS.mean(axis=1).argmax(axis=1)}, ["Accept everything", "No temperature fits"]),
    ],
)
def test_the_page_says_what_cannot_be_had(arguments, phrases, tmp_path):
    text = " ".join(section(uqbook.report(**arguments), tmp_path).text.split())
    assert [phrase for phrase in phrases if phrase not in text] == []


def test_predictions_too_large_to_read_again(monkeypatch, tmp_path):
    monkeypatch.setattr(decisions, "MOST_VALUES", 10)
    report = uqbook.report(logits=LOGITS, labels=LABELS, risk=0.1)
    assert report.decisions.value.isna().tolist() == [False, False, True]
    assert "too large for the report" in section(report, tmp_path).text


def test_without_labels_or_with_a_bad_risk():
    assert uqbook.report(logits=LOGITS, ood=-LOGITS).decisions.empty
    with pytest.raises(ValueError, match="0.02 for 2%"):
        uqbook.report(logits=LOGITS, labels=LABELS, risk=2)
