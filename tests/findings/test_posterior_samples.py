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
    assert gain["accuracy", "ensemble"] > 0.03
    assert gain["accuracy"][LOCAL].abs().max() < 0.005
    assert gain["nll", "ensemble"] < 3 * gain["nll"][LOCAL].min()


def test_a_local_sample_is_worse_than_the_single_model(rows):
    local = rows("posterior-samples", posterior=LOCAL, metric=["nll", "accuracy"])
    change = ranking(difference(local, "sampled", "single", "predictor"), ["metric", "posterior"])
    assert change["accuracy"].max() < 0 < change["nll"].min()


def test_the_posteriors_differ_most_in_their_epistemic_part(rows):
    means = ranking(rows("posterior-samples", metric="normalised-mean"), ["measure", "posterior"])
    assert means["EU(C2)"].max() > 3 * means["EU(C2)"].min()
    assert means["AU(C)"].max() < 1.5 * means["AU(C)"].min()


@pytest.mark.parametrize("task", ["ood", "misclassification"])
def test_the_order_is_closest_to_the_papers_at_the_end_but_not_steadily(history, task):
    agreement = ranking(published.rank_correlations(select(history, task=task), by=("epoch",)), "epoch").sort_index()
    assert agreement.idxmax() == agreement.index[-1]
    assert agreement.idxmin() in agreement.index[1:-1]


@pytest.mark.parametrize("task", ["ood", "misclassification"])
def test_each_epoch_has_a_different_order(history, task):
    orders = [tuple(ranking(part).index) for _, part in select(history, task=task).groupby("epoch")]
    assert len(set(orders)) == len(orders)


def test_mutual_information_catches_up_as_the_test_accuracy_rises(history):
    lag = ranking(difference(select(history, task="ood"), "AU(C)", "EU(C2)"), "epoch").sort_index()
    assert 0 < lag.iloc[-1] == lag.min() < lag.max() / 3
    assert ranking(select(history, metric="accuracy"), "epoch").sort_index().is_monotonic_increasing


def test_averaging_helps_all_architectures_and_regnet_is_last(rows):
    accuracy = rows("posterior-samples.architectures", metric="accuracy")
    assert summarise(difference(accuracy, "average", "single", "predictor"), "architecture")["low"].min() > 0
    average = select(accuracy, predictor="average")
    assert ranking(average, "architecture").index[-1] == "regnet-y-800mf"
    close = summarise(difference(average, "resnet18", "densenet169", "architecture"), "metric").iloc[0]
    assert close["low"] < 0 < close["high"]
