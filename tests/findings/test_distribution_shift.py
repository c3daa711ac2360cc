import pytest

from uqbook import MEASURES
from uqbook.evidence.claims import verdicts
from uqbook.evidence.claims.judging import evaluate, gap
from uqbook.evidence.intervals import difference, ranking, select, summarise


@pytest.fixture(scope="module")
def auroc(rows):
    return rows("distribution-shift", metric="auroc")


def test_worse_damage_is_noticed_more_easily(auroc):
    assert ranking(difference(auroc, 5, 1, "severity"), ["posterior", "measure"]).min() > 0


def test_the_epistemic_measures_of_the_figure_are_never_first(auroc):
    shown = select(auroc, measure=["TU(B/C2)", "AU(C)", "EU(C2)", "EU(C3)"])
    first = ranking(shown, ["posterior", "severity", "measure"]).unstack().idxmax(axis=1)
    assert not first.str.startswith("EU").any()


@pytest.mark.parametrize("severity", [2, 3, 4, 5])
def test_in_each_run_every_eu_of_the_ensemble_is_behind_the_entropy(auroc, severity):
    means = select(auroc, posterior="ensemble", severity=severity).pivot_table("value", "run", "measure")
    assert (means["TU(B/C2)"] - means.filter(regex="^EU").max(axis=1)).min() > 0.01


def test_the_verdict_on_that_is_inconclusive_all_the_same():
    assert verdicts(["cpu"], "distribution-shift").set_index("id")["verdict"]["S29"] == "inconclusive"


def test_the_harm_comes_before_a_clear_warning(rows, auroc):
    accuracy = ranking(rows("distribution-shift", posterior="ensemble", metric="accuracy"), "severity")
    clean = ranking(rows("posterior-samples", posterior="ensemble", metric="accuracy"), "predictor")["average"]
    assert accuracy[1] < clean - 0.25 and ranking(select(auroc, severity=1), ["posterior", "measure"]).max() < 0.8


@pytest.mark.parametrize(("posterior", "settled"), [("dropout", True), ("laplace", False)])
def test_at_severity_5_the_ensembles_entropy_beats_every_measure_of_dropout(auroc, posterior, settled):
    rows = select(auroc, severity=5)
    entropy = {"posterior": "ensemble", "measure": "TU(B/C2)"}
    leads = [evaluate(gap(entropy, {"posterior": posterior, "measure": name}), rows) for name in MEASURES]
    assert (min(lead.low for lead in leads) > 0) == settled


def test_eu_is_better_for_noise_and_au_for_blur_fog_and_low_contrast(auroc):
    lead = summarise(difference(select(auroc, posterior="ensemble"), "EU(C2)", "AU(C)"), "against").set_index("against")
    assert lead["low"].filter(like="noise").min() > 0 > lead["high"].filter(regex="blur|fog|contrast").max()
