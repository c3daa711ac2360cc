import pytest

from uqbook.evidence.intervals import difference, ranking, select, summarise

ENTROPY, INFORMATION = "TU(B/C2)", "EU(C2)"
DIRTY = {"noise": "ambiguity", "training_share": 0.5, "training_judges": "lenet"}


@pytest.fixture(scope="module")
def sweep(rows):
    return rows("which-paper", test_judges="lenet", training_judges=["", "lenet"])


@pytest.fixture(scope="module")
def leads(sweep):
    """Of mutual information over entropy, without the label noise."""
    ambiguity = select(sweep, noise=["none", "ambiguity"])
    return summarise(difference(ambiguity, INFORMATION, ENTROPY), ["posterior", "training_share", "test_share"])


def test_ambiguity_hurts_every_measure(sweep):
    change = difference(select(sweep, noise=["none", "ambiguity"]), 1.0, 0.0, "test_share")
    assert ranking(change, ["posterior", "training_share", "measure"]).max() < 0


def test_no_cell_gives_mutual_information_a_clear_lead(leads):
    assert leads["low"].max() < 0


def test_it_is_always_behind_with_local_posteriors_or_clean_training(leads):
    assert select(leads, posterior=["laplace", "dropout"])["high"].max() < 0
    assert select(leads, training_share=0)["high"].max() < 0


def test_it_draws_level_only_for_an_ensemble_with_ambiguous_training_and_test_digits(leads):
    level = leads[leads["value"] > -0.005]
    assert len(select(level, posterior="ensemble", training_share=0.5, test_share=1)) == 1
    assert set(level["posterior"]) == {"ensemble"}
    assert level["training_share"].min() > 0 and level["test_share"].min() > 0.5


@pytest.mark.parametrize("posterior", ["ensemble", "laplace", "dropout"])
def test_on_dirty_mnist_no_eu_comes_first(sweep, posterior):
    assert not ranking(select(sweep, posterior=posterior, test_share=0.5, **DIRTY)).index[0].startswith("EU")


def test_the_aleatoric_part_carries_most_of_the_signal(rows):
    means = ranking(rows("which-paper.levels", posterior="ensemble", metric="mean", **DIRTY), ["dataset", "measure"])
    assert means["fashion-mnist", "AU(C)"] > 2 * means["ambiguous-mnist", "AU(C)"]
    assert means["fashion-mnist", "AU(C)"] > 4 * means["fashion-mnist", INFORMATION]


def test_label_noise_hardly_touches_entropy_and_ruins_mutual_information(sweep):
    means = ranking(select(sweep, noise="labels", training_share=0.5, test_share=0), ["measure", "posterior"])
    assert means[ENTROPY].min() > 0.95
    assert (means[ENTROPY] - means["AU(C)"]).abs().max() < 0.005
    assert means[INFORMATION]["ensemble"] < 0.7
    assert means[INFORMATION][["laplace", "dropout"]].max() < 0.5


def test_with_label_noise_the_samples_are_nearly_uniform_on_clothes(rows):
    where = {"noise": "labels", "training_share": 0.5, "dataset": "fashion-mnist", "measure": "AU(C)"}
    assert ranking(rows("which-paper.levels", **where), "posterior").min() > 2.1  # log 10 is 2.3


def test_with_size_the_means_cross_on_ambiguous_digits_but_within_the_noise(rows):
    plain = difference(rows("which-paper.sizes", metric="auroc", estimator="plain"), INFORMATION, ENTROPY)
    assert ranking(select(plain, noise="none", test_share=0), "members").between(-0.03, -0.02).all()
    dirty = ranking(select(plain, noise="ambiguity", test_share=1), "members")
    assert dirty[5] < 0 < dirty[10] < dirty[dirty.index.max()]
    assert summarise(select(plain, noise="ambiguity", test_share=1), "members")["low"].max() < 0


def test_correcting_the_bias_changes_the_values_but_not_the_order(rows):
    change = difference(rows("which-paper.sizes", measure=INFORMATION), "corrected", "plain", "estimator")
    assert select(change, metric="auroc")["value"].abs().max() < 0.005
    assert select(change, metric="mean", members=2)["value"].min() > 0.05


@pytest.mark.parametrize("judges", ["lenet", "mlp"])
def test_the_filter_favours_mutual_information(rows, judges):
    leads = difference(rows("which-paper", posterior="ensemble", test_share=1), INFORMATION, ENTROPY)
    favour = difference(leads, judges, f"{judges}, no filter", "test_judges")
    assert (ranking(favour, ["noise", "training_judges"]) > 0).tolist() == [True] * 3


def test_density_works_with_the_resnet_alone(rows):
    density = rows("which-paper.density", **DIRTY)
    leads = ranking(difference(density, "density", "AU(A)"), ["architecture", "test_share"])
    assert leads[["lenet", "vgg16"]].max() < 0 < leads["resnet18"].min()
    by_share = ranking(select(density, architecture="resnet18", measure="density"), "test_share")
    assert by_share.max() - by_share.min() < 0.01
