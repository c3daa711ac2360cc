import pandas as pd
import pytest

from uqbook.evidence.claims.active_learning import EARLY, LATE, rounds
from uqbook.evidence.intervals import difference, ranking, select, summarise
from uqbook.lab.studies.active_learning import MEASURES

both = pytest.mark.parametrize("posterior", ["ensemble", "dropout"])
REVERSE = ["EU(B3)", "EU(C3)"]


@pytest.fixture
def gains(rows):
    def over_random(dataset, posterior, when=LATE):
        table = rounds(rows("active-learning"), dataset, posterior, when)
        paired = pd.concat(difference(table, name, "random").assign(measure=name) for name in MEASURES)
        return summarise(paired, "measure").set_index("measure").sort_values("value", ascending=False)

    return over_random


@both
def test_on_digits_mutual_information_and_entropy_gain_most_and_the_reverse_measures_little(gains, posterior):
    found = gains("mnist", posterior)
    assert set(found.index[:2]) == {"EU(C2)", "TU(B/C2)"}
    assert 0 < found["value"].iloc[1] <= found["value"].iloc[0] < 0.05
    assert set(REVERSE) <= set(found.index[-3:])


def test_with_dropout_the_reverse_measures_do_worse_than_random(gains):
    assert gains("mnist", "dropout")["value"][REVERSE].max() < 0


@both
def test_random_is_as_good_as_any_for_the_first_hundred_digits(gains, posterior):
    assert gains("mnist", posterior, EARLY)["value"].max() < 0.005


def test_on_clothes_an_ensemble_gains_about_a_point_and_dropout_nothing(gains):
    ensemble = gains("fashion-mnist", "ensemble")
    assert ensemble["value"].between(0.005, 0.015).sum() >= 4
    assert set(ensemble.index[-2:]) != set(REVERSE)
    assert gains("fashion-mnist", "dropout")["value"].max() < 0.003


def test_most_intervals_include_zero(gains):
    found = pd.concat(gains(data, kind) for data in ["mnist", "fashion-mnist"] for kind in ["ensemble", "dropout"])
    assert (found["low"] * found["high"] < 0).mean() > 0.5


def test_measures_buy_mistakes_in_lopsided_batches(rows):
    bought = rows("active-learning", dataset="mnist", posterior="dropout")
    wrong, lopsided = (ranking(select(bought, metric=name)) for name in ["surprises", "commonest-class"])
    assert wrong.drop("random").min() > 1.8 * wrong["random"]
    assert set(wrong.drop("random").index[-2:]) == set(REVERSE)
    assert lopsided.drop("random").min() > 1.5 * lopsided["random"]


def test_on_clothes_the_networks_do_not_fit_their_labels(rows):
    assert ranking(rows("active-learning", dataset="fashion-mnist", metric="training-accuracy")).max() < 0.95
