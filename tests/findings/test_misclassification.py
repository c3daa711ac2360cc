import pandas as pd
import pytest

from uqbook import MEASURES
from uqbook.evidence import published
from uqbook.evidence.claims import verdicts
from uqbook.evidence.claims.judging import evaluate, lead
from uqbook.evidence.claims.schweighofer import EU
from uqbook.evidence.intervals import difference, ranking, select, summarise

CELLS = ["posterior", "predictor"]
PREDICTORS = ["single", "average", "sampled"]


@pytest.fixture(scope="module")
def auroc(rows):
    return rows("misclassification", metric="auroc")


def test_row_a_leads_for_one_member_and_its_own_entropy_does_not(auroc):
    rows = select(auroc, posterior="ensemble", predictor="single")
    means = ranking(rows)
    assert set(means.index[:2]) == {"TU(A2)", "TU(A3)"} and abs(means["EU(A3)"] - means["TU(B/C2)"]) < 0.002
    for other in ["AU(A)", "EU(A3)", "TU(B/C2)"]:
        assert summarise(difference(rows, "TU(A3)", other), "metric")["low"].item() > 0


def test_the_wrong_row_costs_little_for_one_member_and_more_for_the_average(auroc):
    ahead = summarise(difference(select(auroc, posterior="ensemble"), "TU(A3)", "TU(B/C2)"), "predictor")
    high = ahead.set_index("predictor")["high"]
    assert 0 < high["single"] < -high["average"]


@pytest.mark.parametrize("predictor", PREDICTORS[1:])
def test_otherwise_the_entropy_leads_here_and_in_the_paper_and_row_a_is_behind(auroc, predictor):
    ours = ranking(select(auroc, posterior="ensemble", predictor=predictor))
    theirs = ranking(select(published.table(), dataset="cifar10", predictor=predictor))
    assert set(ours.index[:2]) == set(theirs.index[:2]) == {"TU(B/C2)", "AU(B)"}
    assert ours.filter(like="(A").max() < ours.max() - 0.015


def test_across_the_sets_ours_are_lower_most_of_all_the_eus_and_agree_least_for_the_single_model(beside):
    ours, theirs = beside("misclassification", "predictor")
    shortfall = (theirs - ours).groupby(lambda measure: measure[:2]).mean()
    assert (ours < theirs).all(axis=None) and (shortfall.idxmax() == "EU").all()
    assert ours.corrwith(theirs, method="spearman").idxmin() == "single"
    assert theirs["single"].idxmax() == "EU(A3)"
    assert ours["single"].filter(regex="^EU").max() < ours["single"].filter(regex="^[TA]U").min()
    assert (ours.max() - ours.loc[["TU(B/C2)", "TU(B/C3)", "AU(C)"]].min()).max() < 0.005


def test_across_the_sets_row_a_wins_under_the_local_posteriors(all_sets):
    rows = all_sets("misclassification", metric="auroc", posterior=["laplace", "dropout"])
    assert ranking(rows, [*CELLS, "measure"]).unstack().idxmax(axis=1).str.contains("(A", regex=False).all()


@pytest.mark.parametrize("posterior", ["laplace", "dropout"])
@pytest.mark.parametrize("predictor", PREDICTORS)
def test_with_a_local_posterior_row_a_wins_and_samples_add_next_to_nothing(auroc, posterior, predictor):
    means = ranking(select(auroc, posterior=posterior, predictor=predictor))
    assert "(A" in means.index[0]
    assert means.max() - means["AU(A)"] < 0.005
    assert means.filter(regex="^[TA]U").min() > means.filter(regex="^EU").max()


def test_the_architectures_agree_and_the_entropy_beats_every_eu(rows):
    side = rows("misclassification.architectures", metric="auroc", predictor="single")
    means = ranking(side, ["measure", "architecture"]).unstack()
    assert means.corr("spearman").min(axis=None) > 0.95
    assert (means.loc["TU(B/C2)"] - means.filter(regex="^EU", axis=0).max()).min() > 0.005
    assert all(evaluate(lead(["TU(B/C2)"], EU), own).low > 0 for _, own in side.groupby("architecture"))


def test_the_probability_of_the_predicted_class_beats_all_17_with_an_ensemble_and_is_never_far_behind(rows, auroc):
    best = ranking(auroc, [*CELLS, "measure"]).groupby(CELLS).max()
    ahead = ranking(rows("misclassification.baseline"), CELLS) - best
    assert ahead["ensemble"].min() > 0.005
    assert ahead.min() > -0.005


def test_the_predicted_class_beats_all_17_for_every_ensemble_beyond_the_noise(all_sets):
    both = pd.concat(all_sets(name, metric="auroc") for name in ["misclassification", "misclassification.baseline"])
    ahead = lead(["predicted class"], MEASURES)
    found = pd.DataFrame({cell: evaluate(ahead, rows)._asdict() for cell, rows in both.groupby([*CELLS, "dataset"])}).T
    ensemble = found.loc["ensemble"]
    assert ensemble["low"].min() > 0
    assert found["value"].min() > -0.01 and found["value"].unstack()[["cifar100", "tiny-imagenet"]].min(axis=None) > 0
    assert all(evaluate(ahead, select(both, posterior="ensemble", predictor=name)).low > 0 for name in PREDICTORS)


def test_across_the_sets_au_c_is_level_with_the_entropy_row_a_is_behind_and_local_samples_add_little(all_sets):
    rows = all_sets("misclassification", metric="auroc")
    average = select(rows, posterior="ensemble", predictor="average")
    level = evaluate(lead(["TU(B/C2)"], ["AU(C)"]), average)
    assert -0.005 < level.low < level.high < 0.005
    assert evaluate(lead(["TU(B/C2)"], [name for name in MEASURES if "(A" in name]), average).low > 0.005
    for _, local in select(rows, posterior=["laplace", "dropout"]).groupby(CELLS):
        assert evaluate(lead([name for name in MEASURES if name != "AU(A)"], ["AU(A)"]), local).high < 0.005


def test_most_of_the_papers_winners_tie_and_its_own_leads_are_inside_the_margin():
    winners = verdicts(["cpu"], "misclassification").query("statement.str.contains('best')")["judged"]
    assert sum(each.is_tie for each in winners) > len(winners) / 2
    assert 0 < max(finding.found.value for each in winners for finding in each.theirs) < 0.005


def test_for_the_single_model_eu_a3_loses_with_many_classes_and_tu_a3_on_tiny_imagenet(all_sets):
    rows = all_sets("misclassification", metric="auroc", posterior="ensemble", predictor="single")
    means = ranking(rows, ["dataset", "measure"]).unstack()
    behind = means.max(axis=1) - means["EU(A3)"]
    ahead = summarise(difference(rows, "TU(A3)", "TU(B/C2)"), "dataset").set_index("dataset")
    assert behind.pop("tiny-imagenet") > 0.04 and behind.pop("cifar100") > 0.01 and behind.max() < 0.006
    assert evaluate(lead(["TU(B/C2)"], ["EU(A3)"]), rows).low > 0.005
    assert ahead["high"]["tiny-imagenet"] < 0 < ahead["low"]["cifar10"] and ahead["value"].max() < 0.01
