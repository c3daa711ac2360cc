import pytest

from uqbook.evidence import published, showing
from uqbook.evidence.claims.judging import evaluate, lead
from uqbook.evidence.claims.schweighofer import EU, TU_AND_AU
from uqbook.evidence.intervals import difference, ranking, select, summarise

LOCAL = ["laplace", "dropout"]


@pytest.fixture(scope="module")
def auroc(rows):
    return rows("adversarial", metric="auroc")


def test_fgsm_raises_the_entropies_and_pgd_lowers_all_but_that_of_the_ensembles_average(rows):
    rise = ranking(rows("adversarial", metric="mean-rise"), ["task", "posterior", "measure"])
    assert rise["fgsm"].min() > 0
    assert rise["pgd"][rise["pgd"] > 0].index.tolist() == [("ensemble", "AU(B)")]


def test_every_posterior_notices_fgsm_and_the_ensemble_best_where_entropy_and_mutual_information_are_close(auroc):
    rows = select(auroc, task="fgsm")
    found = summarise(rows, ["posterior", "measure"])
    assert found["low"].min() > 0.7
    assert (
        select(found, posterior="ensemble", measure="TU(B/C2)")["low"].item()
        > select(found, posterior=LOCAL)["high"].max()
    )
    close = summarise(difference(select(rows, posterior="ensemble"), "TU(B/C2)", "EU(C2)"), "task").squeeze()
    assert -0.01 < close["low"] < close["high"] < 0.01


def test_against_pgd_the_unbounded_measure_beats_mutual_information_and_that_beats_entropy_but_none_is_good(auroc):
    rows = select(auroc, task="pgd", posterior="ensemble")
    for better, worse in [("EU(B3)", "EU(C2)"), ("EU(C2)", "TU(B/C2)")]:
        assert summarise(difference(rows, better, worse), "task")["low"].item() > 0
    assert ranking(rows).index[:3].tolist() == ["EU(B3)", "EU(C3)", "EU(A2)"] and ranking(rows).max() < 0.8


def test_with_a_local_posterior_every_measure_is_far_worse_than_chance_against_pgd(auroc):
    assert ranking(select(auroc, task="pgd", posterior=LOCAL), ["posterior", "measure"]).max() < 0.3


def test_across_the_sets_our_eus_detect_fgsm_better_than_the_papers_and_the_order_differs(beside):
    ours, theirs = (each["fgsm"] for each in beside("adversarial", "task", task="fgsm"))
    assert (ours - theirs).filter(regex="^EU").min() > 0 > (ours - theirs)["TU(B/C2)"]
    assert ours.corr(theirs, "spearman") < 0.3
    assert set(theirs.nlargest(2).index) == {"TU(B/C2)", "AU(B)"}
    assert (ours.filter(regex="^EU") > ours["TU(B/C2)"]).sum() >= 3


def test_flipped_the_victims_entropy_is_at_or_near_the_top(auroc):
    means = ranking(select(auroc, task="pgd-flipped"), ["measure", "posterior"]).unstack()
    assert (means.max() - means.loc["AU(A)"]).max() < 0.005


def test_the_papers_rate_of_success_is_matched_with_many_classes_but_not_on_cifar10(all_sets):
    nearest = published.nearest_attack(all_sets("adversarial.strengths"))
    success = ranking(select(nearest, metric="success"), "dataset")
    excess = success - success.index.map(published.fgsm_success)
    assert excess["cifar10"] > 0.05 and excess["svhn-part"] > 0.3
    assert excess[["cifar100", "tiny-imagenet"]].abs().max() < 0.02


def test_at_the_papers_strength_mutual_information_is_level_or_slightly_ahead_and_in_the_paper_behind(all_sets):
    found = showing.nearness(all_sets("adversarial.strengths", strength=8).assign(task="fgsm"), ["dataset"])
    ours = found["Lead", "ours"]
    assert ours.drop("Tiny-ImageNet").between(-0.015, 0.005).all() and ours["Tiny-ImageNet"] < -0.1
    assert found["Order"].idxmin() == "Tiny-ImageNet" and found["Order"]["CIFAR-10"] > 0.7
    assert found["Lead", "paper"].min() > 0.005


def test_at_the_weakest_strength_mutual_information_is_far_ahead_on_all_four(all_sets):
    means = ranking(all_sets("adversarial.strengths", strength=1, metric="auroc"), ["dataset", "measure"]).unstack()
    assert len(means) == 4 and (means["EU(C2)"] - means["TU(B/C2)"]).min() > 0.05


def test_at_the_nearest_success_mutual_information_is_far_ahead_and_the_order_is_not_the_papers(all_sets):
    nearest = published.nearest_attack(all_sets("adversarial.strengths"))
    found = showing.nearness(nearest, ["dataset"])
    assert nearest["strength"].max() < 8 and found["Lead", "ours"].max() < -0.05 and found["Order"].max() < 0.3


def test_on_every_set_pgd_blinds_the_local_posteriors_and_fgsm_does_not(all_sets):
    rows = all_sets("adversarial", metric="auroc")
    means = ranking(rows, ["task", "posterior", "dataset", "measure"]).unstack().sort_index()
    fgsm, pgd = (means.loc[attack].max(axis=1).unstack(0) for attack in ["fgsm", "pgd"])
    assert pgd[LOCAL].max(axis=None) < 0.3 and (means.loc["pgd", "ensemble"].idxmax(axis=1) == "EU(B3)").all()
    assert pgd["ensemble"].min() > 0.5 and pgd["ensemble"].max() - pgd["ensemble"].min() > 0.1
    overall = means.loc["pgd"].groupby("posterior").mean()
    assert (overall["AU(A)"] - overall.min(axis=1)).max() < 0.02
    own = means.loc["fgsm", "AU(A)"].unstack()
    assert fgsm.min(axis=None) > 0.8 and own.drop(columns="tiny-imagenet").min(axis=None) > 0.8
    assert own["tiny-imagenet"].between(0.6, 0.8).all()


def test_our_entropy_trails_the_papers_under_fgsm_above_all_because_of_tiny_imagenet(all_sets):
    rows = all_sets("adversarial", task="fgsm", posterior="ensemble", metric="auroc", measure="TU(B/C2)")
    both = showing.beside_published(rows, "task").squeeze()
    without = showing.beside_published(rows[rows["dataset"] != "tiny-imagenet"], "task").squeeze()
    assert both["value"] < both["published"] and without["value"] > without["published"]


def test_on_tiny_imagenet_alone_pgd_makes_the_ensembles_average_more_certain(all_sets):
    rows = all_sets("adversarial", task="pgd", posterior="ensemble", measure=["TU(B/C2)", "AU(B)"])
    rise, area = (ranking(select(rows, metric=metric), "dataset") for metric in ["mean-rise", "auroc"])
    assert list(rise[rise < 0].index) == list(area[area < 0.5].index) == ["tiny-imagenet"]


def test_against_pgd_an_eu_is_the_ensembles_best_signal_but_on_svhn_part_perhaps_by_luck(all_sets):
    rows = all_sets("adversarial", task="pgd", posterior="ensemble", metric="auroc")
    found = {name: evaluate(lead(EU, TU_AND_AU), own) for name, own in rows.groupby("dataset")}
    assert [name for name, each in found.items() if each.low < 0] == ["svhn-part"]


def test_flipped_and_across_the_sets_the_victims_entropy_is_first_except_with_dropout(all_sets):
    means = ranking(all_sets("adversarial", task="pgd-flipped", metric="auroc"), ["measure", "posterior"]).unstack()
    assert list(means.columns[means.idxmax() != "AU(A)"]) == ["dropout"]
