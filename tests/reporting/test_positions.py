"""Tokens and pixels."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

import uqbook
from uqbook.reporting import inputs

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
LABELS = RNG.integers(3, size=(60, 4, 5))
# (images, height, width, samples, classes); some images are harder than others
LOGITS = (
    RNG.uniform(0, 3, size=(60, 1, 1, 1, 1)) * np.eye(3)[LABELS][..., None, :]
    + RNG.normal(size=(60, 4, 5, 1, 3))
    + RNG.normal(size=(60, 4, 5, 6, 3))
)
KEPT = RNG.random(LABELS.shape) < 0.8
KEPT[7] = False
PIXELS = {"sample_axis": 1, "class_axis": 2}


def channels_first(logits):
    return logits.transpose(0, 3, 4, 1, 2)


@pytest.mark.parametrize(
    "marks",
    [
        {"labels": np.where(KEPT, LABELS, 255).astype(np.uint8)[:, None], "ignore_index": 255},
        {"labels": np.where(KEPT, LABELS, -100), "mask": KEPT},
        {"labels": np.eye(3)[LABELS], "mask": 1 * KEPT},
        {"labels": np.where(KEPT, np.array(list("abc"))[LABELS], "pad"), "classes": list("abc"), "mask": KEPT},
    ],
)
def test_positions_that_are_left_out_play_no_part(marks):
    padded = np.where(KEPT[..., None, None], LOGITS, np.nan)
    report = uqbook.report(logits=channels_first(padded), **marks, **PIXELS)
    average = special.softmax(LOGITS, axis=-1).mean(axis=-2)
    wrong = average.argmax(axis=-1) != LABELS
    values = report.rankings.set_index(["task", "subject", "measure"]).value
    expected = roc_auc_score(wrong[KEPT], special.entr(average).sum(axis=-1)[KEPT])
    assert values["misclassification", "average", "AU(B)"] == pytest.approx(expected)
    assert report.quality.accuracy["average"] == pytest.approx(1 - wrong[KEPT].mean())
    worst = np.unravel_index((average.max(axis=-1) * (wrong & KEPT)).argmax(), LABELS.shape)
    assert tuple(report.errors.loc[0, ["input", "position_1", "position_2"]]) == worst
    assert (report.scores.groupby("input").half.nunique() == 1).all()


@pytest.mark.parametrize(
    ("units", "padding"), [("logits", np.nan), ("logits", -np.inf), ("probs", np.nan), ("probs", 0)]
)
def test_the_code_runs_on_padded_predictions(units, padding):
    values = np.where(KEPT[..., None, None], LOGITS if units == "logits" else special.softmax(LOGITS, axis=-1), padding)
    report = uqbook.report(
        **{units: channels_first(values)}, labels=np.where(KEPT, LABELS, -100), ignore_index=-100, risk=0.2, **PIXELS
    )
    advice, names = report.recommendations.iloc[0], {units: channels_first(values)}
    with np.errstate(all="ignore"):
        for code in (*report.decisions.code, advice.code):
            exec(code, names)
    assert names["accept"][KEPT][report.scores.half == "check"].mean() == advice.reached
    assert not names["accept"][~KEPT].any() and not names["in_set"].transpose(0, 2, 3, 1)[~KEPT].any()


def test_an_ignored_label_among_plain_inputs():
    logits, labels, kept = LOGITS.reshape(-1, 6, 3), LABELS.ravel(), KEPT.ravel()
    report = uqbook.report(logits=logits, labels=np.where(kept, labels, -100), ignore_index=-100)
    pd.testing.assert_frame_equal(report.rankings, uqbook.report(logits=logits[kept], labels=labels[kept]).rankings)
    assert list(report.scores.input) == list(np.flatnonzero(kept))


def test_copies_of_an_input_narrow_no_interval():
    logits, labels, ood = LOGITS.reshape(-1, 6, 3)[:300], LABELS.ravel()[:300], RNG.normal(size=(50, 6, 3))
    once = uqbook.report(logits=logits, labels=labels, ood=ood)
    logits, labels, ood = (each[:, None].repeat(9, axis=1) for each in (logits, labels, ood))
    copied = uqbook.report(logits=logits, labels=labels, ood=ood)
    for table, columns in (("rankings", ["low", "high", "gap_high"]), ("quality", ["accuracy_low", "nll_high"])):
        np.testing.assert_allclose(getattr(copied, table)[columns], getattr(once, table)[columns], atol=1e-3)
    np.testing.assert_allclose(copied.quality.ece_by_chance, once.quality.ece_by_chance, rtol=0.15)
    np.testing.assert_allclose(copied.recommendations.low, once.recommendations.low, atol=5e-3)


def test_a_few_large_images_are_few_inputs():
    report = uqbook.report(logits=LOGITS.reshape(3, 400, 6, 3), labels=LABELS.reshape(3, 400))
    assert set(report.rankings.verdict) == {"too few to tell"}
    assert report.recommendations.empty
    assert "3, where 20 is the least" in report.cautions[0]


def test_too_many_positions_are_thinned_evenly_and_the_page_says_so(monkeypatch):
    monkeypatch.setattr(inputs, "MAX_INPUTS", 400)
    monkeypatch.setattr(inputs, "_CHUNK", 70)
    report = uqbook.report(logits=LOGITS, labels=LABELS, mask=KEPT, scores={"own": np.arange(1200).reshape(60, 4, 5)})
    at = tuple(report.scores[["input", "position_1", "position_2"]].to_numpy().T)
    assert report.scores.own.nunique() == KEPT[at].sum() == 400
    assert list(report.scores.own) == list(np.ravel_multi_index(at, LABELS.shape))
    assert list(report.scores.label) == list(LABELS[at])
    assert report.scores.input.mean() == pytest.approx(30, abs=2)
    assert f"drawn at random from {KEPT.sum()}" in report._repr_html_()


def test_padding_in_an_ood_set():
    tokens, ood = {"logits": LOGITS[:, 0], "labels": LABELS[:, 0], "mask": KEPT[:, 0]}, RNG.normal(size=(30, 9, 6, 3))
    assert "give it a mask" in uqbook.report(**tokens, ood=ood).cautions[0]
    report = uqbook.report(**tokens, ood=ood, ood_mask=np.tile(np.arange(9) < 4, (30, 1)))
    pd.testing.assert_frame_equal(report.rankings, uqbook.report(**tokens, ood=ood[:, :4]).rankings)
    assert report.cautions == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"logits": channels_first(LOGITS)}, r"axes: sample_axis=-2 for \(inputs, positions, samples, classes\)"),
        ({"logits": LOGITS[:, :, :, :5]}, "name their axes"),  # as wide as there are samples
        ({"labels": LABELS.swapaxes(1, 2), "sample_axis": 3}, r"needs \(60, 4, 5\)"),
        ({"labels": np.where(KEPT, LABELS, 255)}, "ignore_index=255"),
        ({"labels": np.where(KEPT, LABELS, 3), "ignore_index": 255}, "out of range"),
        ({"ood": LOGITS[0, 0]}, "same axes"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        uqbook.report(**{"logits": LOGITS, "labels": LABELS} | arguments)
