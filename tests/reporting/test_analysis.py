import html
import re

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import special
from sklearn.metrics import log_loss, roc_auc_score

import uqbook
from uqbook.reporting import bootstrap, inputs
from uqbook.reporting.quality import ece
from uqbook.reporting.rankings import Task
from uqbook.reporting.thresholds import recommend, separates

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
    right = (average.argmax(axis=1) == LABELS) & ~choosing
    assert (selective.right_answers, selective.right_rejected) == (right.sum(), (right & ~accept).sum())
    assert detection.right_rejected == (right & run(printed[1], test, "is_ood")[0]).sum()
    assert run(printed[1], test, "is_ood")[0][~choosing].mean() == detection.value
    flagged, choosing = run(printed[1], ood, "is_ood")
    assert flagged[choosing].mean() >= detection.wanted
    assert flagged[~choosing].mean() == detection.reached


def test_the_checking_half_can_only_veto_a_measure_and_the_page_says_so(tmp_path):
    def advice(checking_score):
        choosing = [np.random.default_rng(0).permutation(size) < size // 2 for size in (400, 150)]
        own = [
            np.where(half, kind, checking_score * kind) + np.linspace(0, 0.1, len(half))
            for kind, half in enumerate(choosing)
        ]
        report = uqbook.report(
            logits=LOGITS, ood=1e-2 * OOD + LOGITS[:150] / 2, scores={"own": own[0]}, ood_scores={"own": own[1]}
        )
        return report, report.recommendations.iloc[0]

    (_, steady), (_, weaker), (report, vetoed) = advice(1.0), advice(0.095), advice(-1.0)
    assert (steady.measure, steady.code, steady.passed_over) == ("own", weaker.code, "")
    assert steady.reached > weaker.reached
    verdicts = report.rankings.set_index("measure").verdict
    assert (vetoed.passed_over, verdicts["own"]) == ("own", "behind")
    assert verdicts[vetoed.measure] != "behind"
    assert "the checking half had a say in the measure" in text(report, tmp_path)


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
        ({"logits": LOGITS, "ood": 9 * LOGITS[:, :1] + 0 * LOGITS}, "Every measure is worse than guessing"),
        ({"logits": LOGITS + [4.5, 0, 0, 0], "labels": RNG.random(400) < 0.07}, "the commonest class, 0, scores 9"),
        ({"logits": LOGITS, "labels": 0 * LABELS}, "Every label is 0"),
        ({"logits": LOGITS[:, [0] * 6]}, "EU(C2) is the same for all inputs"),
        (
            {"logits": LOGITS + 50 * np.eye(4)[LABELS % 2, None], "scores": {"a": LABELS > 1, "b": LABELS > 1}},
            "a, b share the first",
        ),
        ({"logits": LOGITS[:, :1] * np.arange(1, 7)[:, None]}, "the samples all vote alike"),
        ({"probs": votes(LOGITS), "smoothing": 0.01}, "AU(C) is the same for all inputs"),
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
    for lead, chosen in ((0.0, "1 - max softmax"), (0.5, "EU(A2)")):
        task = Task("ood", "x", np.exp(scores.assign(**{"EU(A2)": scores["EU(A2)"] + lead * positive})), positive)
        assert task.estimates().values.argmax() != 0
        assert recommend(task, np.arange(600) % 2 == 0, 0.9, behind=())["measure"] == chosen


@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize(("hits", "false", "shown"), [(8, 5, True), (5, 5, False), (0, 20, False)])
def test_the_difference_of_the_flagged_shares_is_tested(hits, false, shown, copies):
    # Of 10 OOD and 20 test inputs. Fisher's p is 0.007 for 8 and 5, and 0.23 for 5 and 5.
    flagged = np.r_[np.arange(10) < hits, np.arange(20) < false].repeat(copies)
    owners = np.arange(30).repeat(copies)
    task = Task("ood", "x", pd.DataFrame({"own": flagged}), owners < 10, owners if copies > 1 else None)
    assert separates(task, flagged) == shown


def test_overlapping_intervals_do_not_discredit_a_threshold(tmp_path):
    own = []
    for size, flagged in ((40, 5), (20, 8)):
        checking = np.random.default_rng(0).permutation(size) >= size // 2
        own.append(np.where(checking, checking.cumsum() <= flagged, size == 20))
    report = uqbook.report(logits=LOGITS[:40], ood=LOGITS[40:60], scores={"own": own[0]}, ood_scores={"own": own[1]})
    advice = report.recommendations.iloc[0]
    assert (advice.reached, advice.value) == (0.8, 0.25) and advice.high > advice.reached_low
    assert "Do not rely on it" not in text(report, tmp_path)


def test_own_scores_are_ranked_and_can_be_recommended(tmp_path):
    energy = [-special.logsumexp(each, axis=-1).mean(axis=1) for each in (LOGITS, OOD)]
    distance = [RNG.normal(size=400) - 9, RNG.normal(size=150) - 3]
    distance[0][0], distance[1][0] = -np.inf, np.inf
    report = uqbook.report(
        logits=LOGITS,
        labels=LABELS,
        ood={"noise": OOD},
        scores={"energy": torch.tensor(energy[0]), "distance": distance[0], "nearness": -distance[0]},
        ood_scores={"energy": energy[1], "distance": {"noise": distance[1]}, "nearness": -distance[1]},
    )
    values = report.rankings.set_index(["task", "subject", "measure"]).value
    wrong = PROBS.mean(axis=1).argmax(axis=1) != LABELS
    assert values["misclassification", "average", "energy"] == pytest.approx(roc_auc_score(wrong, energy[0]))
    assert values["ood", "noise", "energy"] == pytest.approx(roc_auc_score(np.arange(550) >= 400, np.hstack(energy)))
    advice, namespace = report.recommendations.iloc[1], {"scores": {"distance": distance[1]}}
    exec(advice.code, namespace)
    assert namespace["is_ood"][report.scores.query("set == 'noise'").half == "check"].mean() == advice.reached
    assert "Your score nearness is worse than guessing" in text(report, tmp_path)
    assert report.cautions == []


def test_without_labels_ood_detection_is_judged_alone(tmp_path):
    report = uqbook.report(logits=LOGITS, ood=OOD)
    expected = uqbook.report(logits=LOGITS, labels=LABELS, ood=OOD).rankings.query("task == 'ood'")
    pd.testing.assert_frame_equal(report.rankings, expected.reset_index(drop=True))
    assert (len(report.quality), len(report.errors)) == (0, 0)
    assert not re.search(r"Accuracy|Label|right answer|\bnan\b|None", text(report, tmp_path))


@pytest.mark.parametrize(
    "classes",
    [
        {3: "d", 0: "a", 2: "c", 1: "b"},
        {"1": "b", "0": "a", "2": "c", "3": "d", "255": "void"},
        {"d": 3, "c": 2, "b": 1, "a": 0},
    ],
)
def test_errors_are_listed_by_id_and_name(tmp_path, classes):
    ids, names = [f"{n}.png" for n in range(400)], np.array(list("abcd"))
    report = uqbook.report(logits=LOGITS, labels=names[LABELS], classes=classes, ids=ids, name="Net", ignore_index=255)
    average = PROBS.mean(axis=1)
    wrong = [n for n in np.argsort(-average.max(axis=1)) if average[n].argmax() != LABELS[n]]
    expected = [[f"{n}.png", names[LABELS[n]], names[average[n].argmax()]] for n in wrong]
    assert report.errors[["id", "label", "prediction"]].to_numpy().tolist() == expected
    page = text(report, tmp_path)
    assert "Which measure suits Net?" in page
    assert f"Votes of the samples {' '.join(expected[0])} {average[wrong[0]].max():.1%}" in page


def test_a_confident_model_keeps_the_digits_of_its_baseline_and_warns_of_float32():
    logits = 40 * LOGITS[:, :1] + LOGITS
    report = uqbook.report(logits=logits, labels=LABELS, coverage=0.3)
    expected = uqbook.decompose(logits=logits, rule="zero-one")["AU(B)"]
    np.testing.assert_allclose(report.scores["1 - max softmax"], expected, rtol=1e-10)
    assert report.recommendations.threshold[0] < 1e-12
    assert any("float32 cannot apply the threshold" in caution for caution in report.cautions)


def test_each_accuracy_says_where_it_is_from(tmp_path):
    report = uqbook.report(logits=LOGITS, labels=LABELS)
    right = PROBS.mean(axis=1).argmax(axis=1) == LABELS
    half = right[report.scores.half == "check"].mean()
    assert f"on that half is {half:.1%}; on both halves together it is {right.mean():.1%}" in text(report, tmp_path)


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
        ({"logits": LOGITS.reshape(20, 20, 6, 4)}, "name their axes"),
        ({"ood": OOD[:, :5]}, "same models"),
        ({"ood": np.zeros((501, 6, 4))}, "at most 500"),
        ({"coverage": 80}, "coverage is a share"),
        ({"classes": ["a"]}, "1 names"),
        ({"classes": dict(zip(range(1, 5), "abcd", strict=True))}, "from 0 to 3"),
        ({"classes": {"a": 0, "b": 1, "c": 2, "d": 3, "e": 3}}, "from 0 to 3"),
        ({"labels": None}, "Give labels, an OOD set, or both"),
        ({"labels": np.where(LABELS, LABELS, -100)}, "ignore_index=-100"),
        ({"labels": 0 * LABELS, "ignore_index": 0}, "Nothing is left"),
        ({"labels": np.ma.masked_equal(LABELS, 0)}, "masked"),
        ({"mask": LABELS}, "1 or True"),
        ({"ids": ["a"]}, "1 ids"),
        ({"scores": LABELS}, "as a dict"),
        ({"scores": {"AU(C)": LABELS}}, "its own use"),
        ({"scores": {"own": LABELS[1:]}}, r"needs \(400,\)"),
        ({"scores": {"own": np.where(LABELS, 1, np.nan)}}, "NaN has no rank"),
        ({"scores": {"own": LABELS}, "ood": OOD}, "missing for the OOD set"),
        ({"ood_scores": {"own": LABELS[:150]}, "ood": OOD}, "missing for the test set"),
        ({"ood_mask": np.ones(150), "ood": {"a": OOD, "b": OOD}}, "dict by the names"),
    ],
)
def test_refusals(monkeypatch, arguments, cause):
    monkeypatch.setattr(inputs, "MAX_INPUTS", 500)
    with pytest.raises(ValueError, match=cause):
        uqbook.report(**{"logits": LOGITS, "labels": LABELS} | arguments)
