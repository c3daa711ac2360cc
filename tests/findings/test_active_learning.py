import pandas as pd
import pytest

from uqbook.evidence import records
from uqbook.evidence.claims import counted, verdicts
from uqbook.evidence.claims.active_learning import EARLY, LATE, rounds
from uqbook.evidence.intervals import difference, ranking, replicates, select, summarise
from uqbook.lab.studies.active_learning import MEASURES

both = pytest.mark.parametrize("posterior", ["ensemble", "dropout"])
REVERSE = ["EU(B3)", "EU(C3)"]
WITH_REVERSE = {*REVERSE, "TU(B/C3)"}


@pytest.fixture(scope="module")
def table():
    return counted("active-learning", records.described("active-learning")).table


@pytest.fixture
def gains(table):
    def over(dataset, posterior, when=LATE, rival="random"):
        own = rounds(table, dataset, posterior, when)
        paired = pd.concat(difference(own, name, rival).assign(measure=name) for name in MEASURES if name != rival)
        return summarise(paired, "measure").set_index("measure").sort_values("value", ascending=False)

    return over


def ahead(found):
    return set(found.index[found["low"] > 0])


def behind(found):
    return set(found.index[found["high"] < 0])


def level(found):
    return set(found.index[(found["low"] > -0.005) & (found["high"] < 0.005)])


def test_later_on_digits_the_ensemble_gains_with_every_measure_and_dropout_loses_with_four(gains):
    assert ahead(gains("mnist", "ensemble")) == set(MEASURES)
    dropout = gains("mnist", "dropout")
    assert ahead(dropout) == {"TU(B/C2)", "EU(C2)"} and behind(dropout) == set(MEASURES) - ahead(dropout)


def test_later_on_digits_the_ensembles_mutual_information_gains_about_three_points_and_beats_all(gains):
    assert round(100 * gains("mnist", "ensemble")["value"]["EU(C2)"]) == 3
    assert behind(gains("mnist", "ensemble", rival="EU(C2)")) == set(MEASURES) - {"EU(C2)"}


@pytest.mark.parametrize("measure", ["TU(B/C2)", "EU(C2)"])
def test_under_dropout_entropy_and_mutual_information_help_in_some_runs_and_harm_in_others(table, measure):
    single = replicates(difference(rounds(table, "mnist", "dropout", LATE), measure, "random"))
    assert single.min() < -0.01 and single.max() > 0.01


@pytest.mark.parametrize(("posterior", "undecided"), [("ensemble", {"EU(C2)"}), ("dropout", set())])
def test_early_nearly_all_lose_to_random_buying_and_most_with_the_reverse_information(gains, posterior, undecided):
    assert behind(gains("mnist", posterior, EARLY)) == set(MEASURES) - undecided
    for rival in set(MEASURES) - WITH_REVERSE:
        assert gains("mnist", posterior, EARLY, rival)["high"][list(WITH_REVERSE)].max() < -0.005


@both
def test_on_clothes_every_measure_gains_a_little(gains, posterior):
    found = gains("fashion-mnist", posterior)
    assert ahead(found) == set(MEASURES) and found["value"].max() < 0.02


def test_on_clothes_the_ensembles_mutual_information_gains_a_point_is_level_with_au_c_and_beats_entropy(gains):
    assert round(100 * gains("fashion-mnist", "ensemble")["value"]["EU(C2)"]) == 1
    found = gains("fashion-mnist", "ensemble", rival="EU(C2)")
    assert "AU(C)" in level(found) and "TU(B/C2)" in behind(found)
    assert level(gains("fashion-mnist", "ensemble", rival="TU(B/C2)")) >= set(REVERSE)


def test_under_dropout_mutual_information_clearly_gains_on_clothes_and_entropy_does_about_as_well(gains):
    assert gains("fashion-mnist", "dropout")["low"]["EU(C2)"] > 0.01
    digits, clothes = (gains(name, "dropout", rival="EU(C2)").loc["TU(B/C2)"] for name in ["mnist", "fashion-mnist"])
    assert clothes["low"] < 0 < clothes["high"] and min(digits["low"], clothes["low"]) > -0.005


@both
@pytest.mark.parametrize("dataset", ["mnist", "fashion-mnist"])
def test_the_reverse_information_trails_mutual_information(gains, dataset, posterior):
    assert "EU(B3)" in behind(gains(dataset, posterior, rival="EU(C2)"))


def test_on_clothes_the_ensemble_starts_and_stays_ahead_of_the_dropout_network(table):
    accuracy = select(table, dataset="fashion-mnist", metric="accuracy")
    assert ranking(difference(accuracy, "ensemble", "dropout", "posterior"), ["measure", "labels"]).min() > 0


def test_every_campaign_fits_its_labels(table):
    assert ranking(select(table, metric="training-accuracy"), ["dataset", "posterior", "measure"]).min() > 0.99


def test_four_statements_about_digits_stay_open():
    assert verdicts(["cpu"], "active-learning").query("verdict == 'inconclusive'")["scope"].tolist() == ["MNIST"] * 4


def test_measures_buy_mistakes_in_lopsided_batches(table):
    bought = select(table, dataset="mnist", posterior="dropout")
    wrong, lopsided = (ranking(select(bought, metric=name)) for name in ["surprises", "commonest-class"])
    assert wrong.drop("random").min() > 1.8 * wrong["random"]
    assert set(wrong.drop("random").index[-2:]) == set(REVERSE)
    assert lopsided.drop("random").min() > 1.3 * lopsided["random"]
