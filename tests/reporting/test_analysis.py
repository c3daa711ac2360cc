import html
import re

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import special
from sklearn.metrics import log_loss, roc_auc_score

import uqbook
from uqbook.reporting import analysis, bootstrap
from uqbook.reporting.quality import ece
from uqbook.reporting.rankings import Task
from uqbook.reporting.scoring import Recipe
from uqbook.reporting.thresholds import recommend

pytestmark = pytest.mark.filterwarnings("error")

RNG = np.random.default_rng(0)
LABELS = RNG.integers(4, size=400)
LOGITS = 2 * np.eye(4)[LABELS, None] + RNG.normal(size=(400, 1, 4)) + RNG.normal(size=(400, 6, 4))
OOD = 2 * RNG.normal(size=(150, 6, 4))
PROBS = special.softmax(LOGITS, axis=-1)


def votes(logits):
    return np.eye(4)[logits.argmax(axis=-1)]


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 100)


def text(report, tmp_path):
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    return " ".join(html.unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.DOTALL)).split())


def test_tables_agree_with_scikit_learn():
    report = uqbook.report(logits=torch.tensor(LOGITS), labels=torch.tensor(LABELS), ood=OOD)
    values = report.rankings.set_index(["task", "subject", "measure"]).value
    for model, probs in (("single", PROBS[:, 0]), ("average", PROBS.mean(axis=1))):
        wrong = probs.argmax(axis=1) != LABELS
        assert report.quality.accuracy[model] == pytest.approx(1 - wrong.mean())
        assert report.quality.nll[model] == pytest.approx(log_loss(LABELS, probs))
        baseline = values["misclassification", model, "1 - max softmax"]
        assert baseline == pytest.approx(roc_auc_score(wrong, -probs.max(axis=1)))
    entropy = special.entr(special.softmax(np.concatenate([LOGITS, OOD]), axis=-1)).sum(axis=-1).mean(axis=1)
    assert values["ood", "OOD", "AU(C)"] == pytest.approx(roc_auc_score(np.arange(550) >= 400, entropy))
    assert len(values) == 5 * 18
    assert report.cautions == []


def test_ece_by_pencil():
    # One bin has confidence 0.9 and accuracy 1/2; the other has 0.6 and 1.
    assert ece(np.array([0.9, 0.9, 0.6]), np.array([True, False, True])) == pytest.approx((2 * 0.4 + 0.4) / 3)


@pytest.mark.parametrize(
    ("units", "test", "ood", "options"),
    [
        ("logits", LOGITS, OOD, {}),
        ("logits", LOGITS, OOD, {"rule": uqbook.Renyi(2), "coverage": 1, "tpr": 1}),
        ("logits", LOGITS[:, :1], OOD[:, :1], {"rule": "brier"}),
        ("probs", votes(LOGITS), votes(OOD), {}),
        ("probs", votes(LOGITS), votes(OOD), {"smoothing": 0.01, "coverage": 0.5}),
    ],
)
def test_the_printed_lines_reproduce_the_check(tmp_path, units, test, ood, options):
    report = uqbook.report(**{units: test}, labels=LABELS, ood=ood, **options)
    report.save(tmp_path / "report.html")
    printed = re.findall(r"<pre><code>(.*?)</code>", (tmp_path / "report.html").read_text(encoding="utf-8"), re.DOTALL)

    def run(code, values, name):
        namespace = {units: values}
        exec(html.unescape(code), namespace)
        choosing = np.random.default_rng(0).permutation(len(values)) < len(values) // 2
        return namespace[name], choosing

    selective, detection = report.recommendations.itertuples()
    accept, choosing = run(printed[0], test, "accept")
    average = (test if units == "probs" else special.softmax(test, axis=-1)).mean(axis=1)
    assert accept[choosing].mean() >= selective.wanted
    assert accept[~choosing].mean() == selective.reached
    assert (average.argmax(axis=1) == LABELS)[accept & ~choosing].mean() == selective.value
    assert run(printed[1], test, "is_ood")[0][~choosing].mean() == detection.value
    flagged, choosing = run(printed[1], ood, "is_ood")
    assert flagged[choosing].mean() >= detection.wanted
    assert flagged[~choosing].mean() == detection.reached


def test_the_checking_half_has_no_say_in_the_choice():
    first = uqbook.report(logits=LOGITS, labels=LABELS, ood=OOD)
    checking = (first.scores.half == "check").to_numpy()
    both = np.concatenate([LOGITS, OOD])
    both[checking] = np.random.default_rng(1).normal(size=both[checking].shape)
    second = uqbook.report(logits=both[:400], labels=LABELS, ood=both[400:])
    assert list(first.recommendations.code) == list(second.recommendations.code)
    assert list(first.recommendations.value) != list(second.recommendations.value)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"logits": LOGITS[:, :1]}, "only one sample"),
        ({"logits": LOGITS[:, :2]}, "2 samples are too few"),
        ({"logits": LOGITS[:, [0] * 6]}, "samples are identical"),
        ({"logits": LOGITS[:, [0, 1, 2, 3, 4, 4]]}, "Only 5 of the 6 samples differ"),
        ({"logits": LOGITS[:, :1] + 1e-3 * LOGITS}, "too alike"),
        ({"logits": LOGITS + 50 * np.eye(4)[LABELS, None]}, "makes no errors"),
        ({"logits": LOGITS - 50 * np.eye(4)[LABELS, None]}, "nothing but errors"),
        ({"probs": votes(LOGITS)}, "measures are infinite"),
        ({"probs": np.eye(4)[LABELS, None].repeat(3, axis=1), "ood": votes(OOD[:, :3])}, "samples are identical"),
        ({"logits": np.concatenate([LOGITS[:, :1], LOGITS[::-1, 1:]], axis=1)}, "less accurate than the single"),
        ({"logits": LOGITS[::-1]}, "no better than guessing"),
        ({"logits": LOGITS[:1], "labels": LABELS[:1], "ood": OOD[:1]}, "too few inputs"),
        ({"logits": LOGITS[:40], "labels": LABELS[:40], "ood": LOGITS[:40]}, "Do not rely on it"),
    ],
)
def test_degenerate_cases_are_put_in_words(tmp_path, arguments, words):
    page = text(uqbook.report(**{"labels": LABELS} | arguments), tmp_path)
    assert words in page
    assert not re.search(r"\bnan\b", page, re.IGNORECASE)


def test_a_lucky_leader_is_passed_over_but_a_real_one_is_not():
    rng = np.random.default_rng(0)
    positive = np.arange(600) < 300
    names = ["1 - max softmax", "EU(A1)", "EU(A2)", "EU(A3)"]
    scores = pd.DataFrame(
        positive[:, None] + rng.normal(size=(600, 1)) + 0.3 * rng.normal(size=(600, 4)), columns=names
    )
    recipe = Recipe("logits", "log", 0.0, 5)
    for lead, chosen in ((0.0, "1 - max softmax"), (0.5, "EU(A2)")):
        task = Task("ood", "x", np.exp(scores.assign(**{"EU(A2)": scores["EU(A2)"] + lead * positive})), positive)
        assert task.values().idxmax() != "1 - max softmax"
        assert recommend(task, np.arange(600) % 2 == 0, 0.9, recipe, seed=0)["measure"] == chosen


def test_equal_votes_tie_exactly():
    scores = uqbook.report(probs=votes(LOGITS), labels=LABELS, smoothing=0.01).scores
    patterns = np.unique(np.sort(votes(LOGITS).sum(axis=1)), axis=0)
    assert (scores["AU(C)"].nunique(), scores["EU(C2)"].nunique()) == (1, len(patterns))


def test_probabilities_as_logits_warn():
    with pytest.warns(UserWarning, match="pass them as probs"):
        assert "pass them as probs" in uqbook.report(logits=PROBS, labels=LABELS).cautions[0]


def test_the_page_is_self_contained_and_names_stay_text(tmp_path):
    name = '<script src="x">{{ 1 + 1 }}$\\frac$ 猫'
    report = uqbook.report(logits=LOGITS, labels=LABELS, ood={name: OOD}, classes=[f"{name}{k}" for k in range(4)])
    assert f"{name}0" in text(report, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert all(address.startswith("data:") for address in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', report._repr_html_())[1]) == page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"probs": PROBS}, "exactly one"),
        ({"logits": LOGITS[:, 0]}, "For a single model"),
        ({"logits": LOGITS.reshape(20, 20, 6, 4)}, "independent inputs"),
        ({"ood": OOD[:, :5]}, "same models"),
        ({"ood": np.zeros((501, 6, 4))}, "at most 500"),
        ({"coverage": 80}, "coverage is a share"),
        ({"classes": ["a"]}, "1 names"),
    ],
)
def test_refusals(monkeypatch, arguments, cause):
    monkeypatch.setattr(analysis, "MAX_INPUTS", 500)
    with pytest.raises(ValueError, match=cause):
        uqbook.report(**{"logits": LOGITS, "labels": LABELS} | arguments)
