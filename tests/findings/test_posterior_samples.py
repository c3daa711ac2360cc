import pytest

from uqbook.evidence import published
from uqbook.evidence.intervals import difference, ranking, select, summarise

LOCAL = ["laplace", "dropout"]


@pytest.fixture(scope="module")
def history(rows):
    return rows("posterior-samples.snapshots").assign(task=lambda table: table["task"].str.removesuffix("-snapshots"))


def test_the_members_fit_their_training_images_and_the_dropout_network_less(rows):
    fit = ranking(rows("posterior-samples", metric="training-accuracy", predictor="single"), "posterior")
    assert fit["dropout"] < 0.97 < fit["ensemble"]


def test_only_the_ensembles_average_is_much_better_than_its_single_model(rows):
    gain = ranking(
        difference(rows("posterior-samples", metric=["nll", "accuracy"]), "average", "single", "predictor"),
        ["metric", "posterior"],
    )
    assert gain["accuracy", "ensemble"] > 0.02
    assert gain["accuracy"][LOCAL].abs().max() < 0.005
    assert gain["nll", "ensemble"] < 3 * gain["nll"][LOCAL].min()


def test_a_local_sample_is_worse_than_the_single_model(rows):
    local = rows("posterior-samples", posterior=LOCAL, metric=["nll", "accuracy"])
    change = ranking(difference(local, "sampled", "single", "predictor"), ["metric", "posterior"])
    assert change["accuracy"].max() < 0 < change["nll"].min()


def test_laplace_reports_far_less_eu_and_dropout_the_most_au(rows):
    found = summarise(rows("posterior-samples", metric="normalised-mean"), ["measure", "posterior"])
    low, high = (found.pivot_table(end, "posterior", "measure") for end in ["low", "high"])
    assert low["EU(C2)"].drop("laplace").min() > 3 * high["EU(C2)"]["laplace"]
    assert low["AU(C)"]["dropout"] > high["AU(C)"].drop("dropout").max()


@pytest.mark.parametrize("task", ["ood", "misclassification"])
def test_in_each_run_the_order_ends_nearer_to_the_papers_than_it_began(history, task):
    found = published.rank_correlations(select(history, task=task), by=("epoch",))
    agreement = found.pivot_table("value", "epoch", "run")
    assert (agreement.iloc[-1] > agreement.iloc[0]).all() and (
        agreement.max(axis=1) - agreement.min(axis=1)
    ).max() > 0.15


@pytest.mark.parametrize("task", ["ood", "misclassification"])
def test_entropy_stays_near_the_top_and_mutual_information_climbs_a_few_places(history, task):
    means = ranking(select(history, task=task), ["epoch", "measure"]).unstack()
    places = means.rank(axis=1, ascending=False, method="min").sort_index()
    assert means.drop(columns="AU(B)").idxmax(axis=1).nunique() == 1
    assert places["TU(B/C2)"].max() <= 3 and 2 <= places["EU(C2)"].iloc[0] - places["EU(C2)"].iloc[-1] <= 5


def test_mutual_information_catches_up_as_the_test_accuracy_rises(history):
    lag = ranking(difference(select(history, task="ood"), "AU(C)", "EU(C2)"), "epoch").sort_index()
    assert 0 < lag.iloc[-1] == lag.min() < lag.max() / 3
    assert ranking(select(history, metric="accuracy"), "epoch").sort_index().is_monotonic_increasing


def test_averaging_helps_all_architectures_resnet_is_first_densenet_last_and_all_reach_80_per_cent(rows):
    accuracy = rows("posterior-samples.architectures", metric="accuracy")
    assert accuracy.groupby("architecture")["run"].nunique().tolist() == [3, 3, 3]
    means = ranking(accuracy, ["architecture", "predictor"]).unstack()
    assert (means.idxmax() == "resnet18").all() and (means.idxmin() == "densenet169").all()
    for member in ["single", "sampled"]:
        assert summarise(difference(accuracy, "average", member, "predictor"), "architecture")["low"].min() > 0.01
    for better, worse in [("resnet18", "regnet-y-800mf"), ("regnet-y-800mf", "densenet169")]:
        ahead = summarise(difference(accuracy, better, worse, "architecture"), "predictor")
        assert select(ahead, predictor="average")["low"].item() > 0
    members = ranking(select(accuracy, predictor="sampled"), ["architecture", "run"])
    assert members.min() > 0.8 and members["densenet169"].max() < 0.82


def test_on_every_set_only_the_ensemble_gains_from_averaging(all_sets):
    gains = difference(all_sets("posterior-samples", metric="accuracy"), "average", "single", "predictor")
    gains = ranking(gains, ["dataset", "posterior"]).unstack()
    assert gains["ensemble"].min() > 0.015 and gains[LOCAL].abs().max(axis=None) < 0.005


def test_on_every_set_laplace_gives_the_least_eu_and_dropout_about_as_much_as_the_ensemble(all_sets):
    rows = all_sets("posterior-samples", metric="normalised-mean", measure="EU(C2)")
    means = ranking(rows, ["dataset", "posterior"]).unstack()
    assert (means.idxmin(axis=1) == "laplace").all() and (means["dropout"] / means["ensemble"]).between(0.75, 1.3).all()


def test_our_members_are_less_accurate_than_the_papers_on_every_set(all_sets):
    rows = all_sets("posterior-samples", metric="accuracy", posterior="ensemble", predictor="sampled")
    ours = ranking(published.with_their_names(rows), "dataset")
    assert len(ours) == 4 and (ours < ours.index.map(published.ACCURACY)).all()


def test_with_many_classes_the_members_are_far_from_fitting(all_sets):
    rows = all_sets("posterior-samples", metric="training-accuracy", posterior="ensemble", predictor="sampled")
    fit = ranking(rows, "dataset")
    assert fit["tiny-imagenet"] < fit["cifar100"] < 0.9 and fit[["cifar10", "svhn-part"]].min() > 0.97


@pytest.mark.parametrize(
    ("dataset", "metric", "aim"), [("cifar10", "training-accuracy", 0.97), ("tiny-imagenet", "accuracy", 0.38)]
)
def test_the_dropout_networks_miss_two_aims_that_the_members_meet(all_sets, dataset, metric, aim):
    found = ranking(all_sets("posterior-samples", dataset=dataset, metric=metric), ["posterior", "predictor"])
    assert found["dropout", "single"] < aim < found["ensemble", "sampled"]
