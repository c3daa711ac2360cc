import pytest

from uqbook.evidence import published
from uqbook.evidence.intervals import difference, ranking, select


@pytest.fixture(scope="module")
def ensemble(rows):
    return rows("ood-detection", metric="auroc", posterior="ensemble")


@pytest.mark.parametrize("posterior", ["ensemble", "laplace", "dropout"])
def test_the_entropy_and_the_mean_entropy_beat_every_eu(rows, posterior):
    means = ranking(rows("ood-detection", metric="auroc", posterior=posterior))
    assert means[["TU(B/C2)", "AU(C)"]].min() > means.filter(regex="^EU").max() + 0.01


@pytest.mark.parametrize("posterior", ["laplace", "dropout"])
def test_with_a_local_posterior_the_single_models_entropy_does_as_well(rows, posterior):
    means = ranking(rows("ood-detection", metric="auroc", posterior=posterior))
    assert means.max() - means["AU(A)"] < 0.002


def test_they_lead_against_every_set(ensemble):
    leaders = [set(ranking(part).index[:3]) for _, part in ensemble.groupby("against")]
    assert leaders == [{"TU(B/C2)", "AU(B)", "AU(C)"}] * 3


def test_none_is_a_good_detector(rows):
    assert ranking(rows("ood-detection", metric="fpr95"), ["posterior", "measure"]).min() > 0.5


def test_the_order_is_the_papers_against_cifar100_but_not_against_svhn(ensemble):
    agreement = published.rank_correlations(ensemble).groupby("against")["value"]
    assert agreement.mean()["svhn"] < 0.5 and agreement.mean()["cifar100"] > 0.85
    assert agreement.std()["svhn"] > 0.2


def test_svhn_is_easier_for_the_paper_and_harder_for_us_and_our_gap_is_wider(ensemble):
    theirs = select(published.table(), task="ood", dataset="cifar10")
    assert ranking(theirs, "against")["svhn"] > ranking(theirs, "against")["cifar100"]
    assert ranking(ensemble, "against")["svhn"] < ranking(ensemble, "against")["cifar100"]
    our_gap, their_gap = (ranking(difference(each, "TU(B/C2)", "EU(C2)"), "against") for each in (ensemble, theirs))
    assert our_gap["svhn"] > our_gap["cifar100"] > their_gap[["svhn", "cifar100"]].max()


def test_every_eu_is_last_for_all_architectures_and_au_c_first_for_densenet_but_not_regnet(rows):
    means = ranking(rows("ood-detection.architectures", metric="auroc"), ["measure", "architecture"]).unstack()
    assert (means.filter(regex="^[TA]U", axis=0).min() > means.filter(regex="^EU", axis=0).max()).all()
    assert means["densenet169"].idxmax() == "AU(C)" != means["regnet-y-800mf"].idxmax()
