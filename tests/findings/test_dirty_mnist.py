from uqbook.evidence.claims import verdicts
from uqbook.evidence.intervals import difference, select, summarise


def judged(claim):
    return verdicts(["cpu"], "dirty-mnist").set_index("id")["judged"][claim].evidence.ours


def test_entropy_gets_worse_for_all_three_networks_by_a_bar_that_vgg_only_just_clears(rows):
    found = {finding.case: finding for finding in judged("K01")}
    assert [(finding.runs, finding.verdict) for finding in found.values()] == [(7, "reproduced")] * 3
    assert found["VGG-16"].found.low < 0.055
    first = rows("dirty-mnist", against="fashion-mnist", run=[3, 4, 5])
    assert summarise(difference(first, "mnist", "ambiguous-mnist", "dataset"), "architecture")["low"].max() < 0.05


def test_clothes_stand_apart_from_clean_digits(rows):
    assert summarise(rows("dirty-mnist", dataset="mnist", against="fashion-mnist"), "architecture")["low"].min() > 0.9


def test_entropy_stays_better_than_chance_varies_from_run_to_run_and_only_vgg_is_above_0_8(rows):
    ambiguous = rows("dirty-mnist", dataset="ambiguous-mnist", against="fashion-mnist")
    assert summarise(ambiguous, "architecture")["low"].min() > 0.5
    assert ambiguous.groupby("architecture")["value"].std().min() > 0.02
    found = {finding.case: finding.verdict for finding in judged("K02")}
    assert found == {"LeNet": "inconclusive", "VGG-16": "not reproduced", "ResNet-18": "inconclusive"}


def test_the_networks_are_as_accurate_on_the_training_set_as_can_be_and_their_loss_is_near_its_floor(rows):
    for architecture in ["lenet", "vgg16", "resnet18"]:
        excess = difference(rows("dirty-mnist.fit"), architecture, "best", "architecture")
        assert select(excess, metric="training-accuracy")["value"].between(-0.005, 0).all()
        assert select(excess, metric="nll")["value"].between(0, 0.1).tolist() == [True] * 10


def test_longer_training_leaves_a_lenets_accuracy_and_takes_its_entropy_below_0_8(rows):
    own = rows("which-paper.contest", training="filtered", estimator="plain")
    right = difference(select(own, metric="accuracy"), 50, 15, "epochs")
    assert summarise(right, "metric")[["low", "high"]].abs().max(axis=None) < 0.005
    entropy = select(own, metric="auroc", measure="AU(A)", test="filtered")
    assert summarise(difference(entropy, 50, 15, "epochs"), "metric")["high"].item() < 0
    assert summarise(select(entropy, epochs=50), "metric")["high"].item() < 0.8
