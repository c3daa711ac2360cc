import pandas as pd
import pytest

from uqbook.evidence import factors, published, records, showing
from uqbook.evidence.claims.judging import evaluate, gap, lead
from uqbook.evidence.claims.schweighofer import EU, TU_AND_AU
from uqbook.evidence.intervals import difference, ranking, select, summarise
from uqbook.lab.models.networks import Network
from uqbook.lab.studies.profiles import made


@pytest.fixture(scope="module")
def ensemble(rows):
    return rows("ood-detection", metric="auroc", posterior="ensemble")


@pytest.mark.parametrize("posterior", ["ensemble", "laplace", "dropout"])
def test_the_entropy_and_the_mean_entropy_beat_every_eu(rows, posterior):
    means = ranking(rows("ood-detection", metric="auroc", posterior=posterior))
    assert means[["TU(B/C2)", "AU(C)"]].min() > means.filter(regex="^EU").max() + 0.01


def test_they_lead_against_every_set(ensemble):
    leaders = [set(ranking(part).index[:3]) for _, part in ensemble.groupby("against")]
    assert leaders == [{"TU(B/C2)", "AU(B)", "AU(C)"}] * 3


def test_the_ensembles_mean_entropy_is_slightly_better_than_its_entropy(ensemble):
    found = summarise(difference(ensemble, "AU(C)", "TU(B/C2)"), "metric").squeeze()
    assert 0 < found["low"] < found["high"] < 0.015


def test_none_is_a_good_detector(rows):
    assert ranking(rows("ood-detection", metric="fpr95"), ["posterior", "measure"]).min() > 1 / 3


def test_in_every_run_the_order_is_much_like_the_papers_against_cifar100_but_not_against_svhn(ensemble):
    agreement = published.rank_correlations(ensemble).groupby("against")["value"]
    assert agreement.max()["svhn"] < 0.5 and agreement.min()["cifar100"] > 0.75


def test_two_entropies_lead_for_all_architectures_and_differ_narrowly(rows):
    side = rows("ood-detection.architectures", metric="auroc")
    means = ranking(side, ["measure", "architecture"]).unstack()
    leaders = means.loc[["TU(B/C2)", "AU(C)"]].min()
    assert (leaders >= means.drop(["TU(B/C2)", "AU(B)", "AU(C)"]).max()).all()
    assert (leaders - means.filter(regex="^EU", axis=0).max()).min() > 0.02
    for _, own in side.groupby("architecture"):
        assert all(evaluate(lead([name], EU), own).low > 0.005 for name in ["TU(B/C2)", "AU(C)"])
    ahead = summarise(difference(side, "AU(C)", "TU(B/C2)"), "architecture")
    assert ahead.query("low > 0")["architecture"].tolist() == ["densenet169"] and ahead["high"].min() > 0
    assert ahead["value"].abs().max() < 0.005
    dense = ranking(difference(select(side, architecture="densenet169"), "AU(C)", "TU(B/C2)"), "against")
    assert list(dense[dense > 0].index) == ["svhn"]


def test_across_the_sets_ours_are_lower_and_the_same_measures_lead_overall_and_among_the_eus(beside):
    ours, theirs = (each["ensemble"] for each in beside("ood-detection", "posterior"))
    assert (ours < theirs).all() and ours.corr(theirs, "spearman") > 0.8
    for means in (ours, theirs):
        assert set(means.nlargest(4).index) == {"TU(B/C2)", "TU(B/C3)", "AU(B)", "AU(C)"}
        assert means.filter(regex="^EU").idxmax() == "EU(C2)"


def test_entropy_leads_on_three_sets_but_for_one_tie_and_only_cifar10_against_svhn_is_out_of_order(all_sets):
    found = showing.nearness(all_sets("ood-detection"), ["dataset", "against"])
    assert found["Order"].isna().sum() == 2
    assert found["Lead", "ours"].xs("SVHN", level=1).min() > 0.08 > 8 * found["Lead", "paper"]["CIFAR-10", "SVHN"]
    found = found.drop("Tiny-ImageNet", level=0)
    rows = all_sets("ood-detection", metric="auroc", posterior="ensemble", dataset=["cifar10", "cifar100", "svhn-part"])
    leads = summarise(difference(rows, "TU(B/C2)", "EU(C2)"), ["dataset", "against"]).set_index(["dataset", "against"])
    assert leads.loc["cifar100", "cifar10"].abs().max() < 0.005 and leads.drop(("cifar100", "cifar10"))["low"].min() > 0
    assert found["Order"]["CIFAR-10", "SVHN"] < 0.4 and found["Order"].drop(("CIFAR-10", "SVHN")).min() > 0.7


def test_tiny_imagenet_is_the_other_way_round_with_poor_detectors_that_fit_least(all_sets):
    rows = all_sets("ood-detection", dataset="tiny-imagenet", metric="auroc")
    found = showing.nearness(rows, ["against"])
    assert (found["Lead", "ours"] * found["Lead", "paper"]).max() < 0 and found["Order"].max() < 0
    assert found["AUROC", "ours"].max() < 0.65 and published.rank_correlations(rows)["value"].max() < 0
    leads = difference(select(rows, against=["cifar10", "cifar100"]), "TU(B/C2)", "EU(C2)")
    assert leads["value"].max() < -0.005
    assert ranking(all_sets("posterior-samples", metric="training-accuracy"), "dataset").idxmin() == "tiny-imagenet"


@pytest.mark.parametrize("measure", ["TU(B/C2)", "AU(C)"])
@pytest.mark.parametrize("posterior", ["ensemble", "laplace", "dropout"])
def test_across_the_sets_two_entropies_beat_every_eu_but_with_laplace_perhaps_by_luck(all_sets, posterior, measure):
    found = evaluate(lead([measure], EU), all_sets("ood-detection", metric="auroc", posterior=posterior))
    assert found.value > 0.01 and (found.low < 0) == (posterior == "laplace")


@pytest.mark.parametrize("name", ["ood-detection", "misclassification"])
def test_the_metric_matters_little_in_the_mean_and_more_on_a_single_set(all_sets, name):
    found = showing.order_by_metric(all_sets(name))
    assert found["fpr95"] < -0.9 and found["aupr"] > 0.9
    assert (
        all_sets(name).groupby("dataset")[list(all_sets(name))].apply(showing.order_by_metric).abs().min(axis=None)
        < 0.8
    )


def test_an_eu_wins_a_pair_only_on_tiny_imagenet_and_there_against_both_cifar_sets_under_every_posterior(all_sets):
    means = ranking(all_sets("ood-detection", metric="auroc"), ["dataset", "against", "posterior", "measure"])
    won = means.unstack().idxmax(axis=1).str.startswith("EU").unstack()
    assert won.loc["tiny-imagenet"].loc[["cifar10", "cifar100"]].all(axis=None)
    assert not won.drop("tiny-imagenet").any(axis=None)
    rows = all_sets("ood-detection", metric="auroc", dataset="tiny-imagenet", against=["cifar10", "cifar100"])
    for (posterior, _), own in rows.groupby(["posterior", "against"]):
        assert (evaluate(lead(EU, TU_AND_AU), own).low > 0) == (posterior == "ensemble")


def test_sharper_logits_close_the_gap_as_entropy_gets_worse_and_only_against_svhn_mutual_information_gains(rows):
    means = ranking(rows("ood-detection.sharpness"), ["measure", "against", "factor"]).unstack()
    entropy, information = means.loc["TU(B/C2)"], means.loc["EU(C2)"]
    assert (entropy[8] - information[8]).max() < 0.01 and (entropy[1] - entropy[8]).min() > 0.02
    gain = information.max(axis=1) - information[1]
    assert gain["svhn"] > 0.02 and gain.drop("svhn").max() < 0.005


def test_with_local_posteriors_au_a_comes_close_and_under_laplace_on_svhn_part_an_eu_draws_level(all_sets):
    rows = all_sets("ood-detection", metric="auroc", posterior=["laplace", "dropout"])
    means = ranking(rows, ["dataset", "posterior", "measure"]).unstack()
    overall = means.groupby("posterior").mean()
    assert (overall.max(axis=1) - overall["AU(A)"]).max() < 0.01
    assert abs((means["EU(C2)"] - means["TU(B/C2)"])["svhn-part", "laplace"]) < 0.005


def test_no_factor_brings_every_pair_nearer_to_the_papers_order(all_sets):
    order = published.rank_correlations(all_sets("ood-detection.sharpness").assign(task="ood"), ("factor",))
    order = ranking(order, ["dataset", "against", "factor"]).unstack().sort_index()
    gains = order.loc[:, 1.5:].sub(order[1], axis=0)
    assert gains.loc["cifar10", "cifar100"].max() > 0.1 and gains.loc["cifar10", "svhn"].max() < 0
    assert gains.loc["svhn-part"][1.5].min() > 0 and order.loc["tiny-imagenet"].max(axis=None) < 0.2
    assert (order.loc["cifar100"].idxmax(axis=1) < 1).all()


@pytest.fixture(scope="module")
def arms(rows):
    return pd.concat(rows(name) for name in factors.TABLES)


@pytest.fixture(scope="module")
def outcomes(arms):
    return factors.outcomes(arms)


@pytest.fixture(scope="module")
def changes(outcomes):
    return factors.judged(outcomes).set_index(["metric", "against", "change"]).sort_index()


def moved(arms, arm, against, measure):
    return evaluate(
        gap({"arm": arm}, {"arm": "base"}, factor=1, metric="auroc", against=against, measure=measure), arms
    )


def test_only_the_longer_training_fits_better_and_the_papers_recipe_fits_worst(arms):
    assert set(arms.groupby("arm")["run"].nunique()) == {3}
    fit = ranking(select(arms, factor=1, metric="training-accuracy"), "arm").sort_values()
    assert fit.index[-2:].tolist() == ["base", "longer"] and fit.index[0] == "papers-recipe"


@pytest.mark.parametrize("metric", ["training-accuracy", "accuracy"])
def test_fit_and_accuracy_rise_with_the_length(arms, metric):
    means = ranking(select(arms, factor=1, metric=metric), "arm")
    assert means["shorter"] < means["base"] < means["longer"]


@pytest.mark.parametrize("against", factors.AGAINST)
def test_sharper_logits_shrink_the_lead_mostly_by_making_entropy_worse(arms, against):
    means = ranking(select(arms, arm="base", metric="auroc", against=against), ["factor", "measure"]).unstack()
    change = means.loc[factors.SHARPER] - means.loc[1]
    assert -change["TU(B/C2)"] > abs(change["EU(C2)"])


def test_the_resnet_has_about_half_the_weights_and_the_unchanged_arm_half_the_members():
    sizes = records.described("ood-detection.network").sizes
    usual, other = sizes["classifiers"]["network"], sizes["factors"]["factor-network"]["other-network"]["network"]
    weights = [sum(p.numel() for p in made(Network, each).build(3, 32, 10).parameters()) for each in (usual, other)]
    assert 0.45 < weights[1] / weights[0] < 0.55
    assert 2 * sizes["factors"]["members"] == sizes["classifiers"]["samples"]


def test_the_unchanged_ensemble_varies_more_against_svhn(outcomes):
    leads = select(outcomes, metric=factors.LEAD, arm="base", factor=1)
    spread = leads.groupby("against")["value"].std()
    assert spread["svhn"] > spread["cifar100"]


def test_optimiser_and_network_hardly_move_the_lead_against_cifar100_and_against_svhn_entropy_suffers(arms, changes):
    near, far = (changes.loc[factors.LEAD, against] for against in factors.AGAINST)
    assert near.loc[["Another optimiser", "Another network"], ["low", "high"]].abs().max(axis=None) < 0.01
    assert far.loc["Another network", "high"] < 0
    assert moved(arms, "other-network", "svhn", "TU(B/C2)").high < 0
    assert moved(arms, "other-network", "svhn", "EU(C2)").value < 0


@pytest.mark.parametrize("against", factors.AGAINST)
def test_the_longer_the_training_the_smaller_the_lead_as_mutual_information_improves(arms, changes, against):
    leads = changes.loc[factors.LEAD, against]
    assert leads.loc["Longer training", "high"] < 0 < leads.loc["Shorter training", "low"]
    assert moved(arms, "longer", against, "EU(C2)").low > 0
    entropy = moved(arms, "longer", against, "TU(B/C2)")
    assert entropy.high > 0 and (entropy.low > 0) == (against == "cifar100")


@pytest.mark.parametrize("against", factors.AGAINST)
def test_the_papers_lead_is_smaller_than_that_of_our_longest_training(outcomes, against):
    theirs = ranking(select(published.table(), task="ood", posterior="ensemble", dataset="cifar10", against=against))
    ours = select(outcomes, metric=factors.LEAD, factor=1, arm="longer", against=against)
    assert 0 < theirs["TU(B/C2)"] - theirs["EU(C2)"] < ours["value"].min()


def test_three_changes_clearly_bring_the_order_nearer_to_the_papers_and_only_against_cifar100(outcomes, rows, changes):
    found = pd.concat([changes.reset_index(), factors.more_members(outcomes, rows("ood-detection.sharpness"))])
    nearer = select(found, metric=factors.AGREEMENT).query("low > 0")
    assert set(nearer["against"]) == {"cifar100"}
    assert select(found, metric=factors.AGREEMENT, against="svhn")["value"].max() < 0
    leads = ranking(select(outcomes, metric=factors.LEAD, factor=1, against="svhn"), "arm")
    assert leads["longer"] < leads["base"] / 2
    assert set(nearer["change"]) == {"Sharper logits", "Longer training", "More members"}


def test_three_expectations_failed_and_that_of_sgd_is_open(changes):
    assert changes.query("verdict == 'fails'").index.tolist() == [
        (factors.LEAD, "svhn", "Another network"),
        (factors.AGREEMENT, "cifar100", "Paper's recipe, cut short"),
        (factors.AGREEMENT, "cifar100", "Shorter training"),
    ]
    assert set(changes.loc[factors.LEAD].xs("Another optimiser", level="change")["verdict"]) == {"inconclusive"}


def test_entropy_beats_mutual_information_in_every_run_of_every_arm(outcomes):
    leads = select(outcomes, metric=factors.LEAD, factor=1)
    assert leads["against"].nunique() == 3 and leads["value"].min() > 0.005


def test_mutual_information_draws_level_in_several_cases_and_is_ahead_only_on_tiny_imagenet(all_sets):
    means = ranking(all_sets("ood-detection", metric="auroc"), ["dataset", "posterior", "against", "measure"]).unstack()
    leads = (means["EU(C2)"] - means["TU(B/C2)"]).sort_index()
    others, tiny = leads.drop("tiny-imagenet"), leads["tiny-imagenet"].unstack()
    assert others.max() < 0.005 and (others > -0.005).sum() >= 3
    assert tiny[["cifar10", "cifar100"]].min(axis=None) > 0.005
    assert abs(tiny.loc["ensemble"].mean()) < tiny.loc["ensemble"].abs().mean() / 4
    best = means.sort_index().loc["tiny-imagenet", "dropout"].idxmax(axis=1)
    assert best[["cifar10", "cifar100"]].str.startswith("EU").all()
