import functools

import pandas as pd
import pytest

from uqbook.evidence.claims import verdicts
from uqbook.evidence.claims.active_learning import EARLY, LATE, rounds
from uqbook.evidence.intervals import difference, ranking, replicates, select, summarise
from uqbook.lab.studies.active_learning import MEASURES

both = pytest.mark.parametrize("posterior", ["ensemble", "dropout"])
REVERSE = ["EU(B3)", "EU(C3)"]
WITH_REVERSE = {*REVERSE, "TU(B/C3)"}


@pytest.fixture
def gains(rows):
    def over(dataset, posterior, when=LATE, rival="random", first_run=0):
        table = rounds(rows("active-learning").query(f"run >= {first_run}"), dataset, posterior, when)
        paired = pd.concat(difference(table, name, rival).assign(measure=name) for name in MEASURES if name != rival)
        return summarise(paired, "measure").set_index("measure").sort_values("value", ascending=False)

    return over


def ahead(found):
    return set(found.index[found["low"] > 0])


def behind(found):
    return set(found.index[found["high"] < 0])


def test_later_on_digits_the_ensemble_gains_with_every_measure_and_dropout_only_with_entropy(gains):
    assert ahead(gains("mnist", "ensemble")) == set(MEASURES)
    dropout = gains("mnist", "dropout")
    assert ahead(dropout) == {"TU(B/C2)"} and behind(dropout) == {"AU(C)", "EU(C3)"}


def test_later_on_digits_mutual_information_beats_all_with_an_ensemble_and_the_reverse_ones_with_dropout(gains):
    assert behind(gains("mnist", "ensemble", rival="EU(C2)")) == set(MEASURES) - {"EU(C2)"}
    assert behind(gains("mnist", "dropout", rival="EU(C2)")) == set(REVERSE)


def test_under_dropout_mutual_information_helps_in_some_runs_and_harms_in_others(rows):
    single = replicates(difference(rounds(rows("active-learning"), "mnist", "dropout", LATE), "EU(C2)", "random"))
    assert single.min() < -0.01 and single.max() > 0.01


@pytest.mark.parametrize(("posterior", "undecided"), [("ensemble", {"EU(C2)"}), ("dropout", set())])
def test_early_all_are_behind_random_buying_and_those_with_the_reverse_information_last(gains, posterior, undecided):
    found = gains("mnist", posterior, EARLY)
    assert found["value"].max() < 0 and behind(found) == set(MEASURES) - undecided
    assert set(found.index[-3:]) == WITH_REVERSE


def test_those_three_are_clearly_last_only_under_dropout(gains):
    for rival in set(MEASURES) - WITH_REVERSE:
        assert behind(gains("mnist", "dropout", EARLY, rival)) >= WITH_REVERSE
    assert not behind(gains("mnist", "ensemble", EARLY, "AU(C)"))


@both
def test_on_clothes_mutual_information_gains_about_a_point_and_beats_entropy(gains, posterior):
    found = gains("fashion-mnist", posterior)
    assert "EU(C2)" in ahead(found) and found.index[0] == "EU(C2)" and round(100 * found["value"].max()) == 1
    assert found["value"]["TU(B/C2)"] / found["value"]["EU(C2)"] == pytest.approx(0.5, abs=0.1)
    assert "TU(B/C2)" in behind(gains("fashion-mnist", posterior, rival="EU(C2)"))


def test_on_digits_the_ensemble_gains_about_three_points(gains):
    assert round(100 * gains("mnist", "ensemble")["value"]["EU(C2)"]) == 3


def test_on_clothes_the_ensemble_starts_and_stays_ahead_of_the_dropout_network(rows):
    accuracy = rows("active-learning", dataset="fashion-mnist", metric="accuracy")
    assert ranking(difference(accuracy, "ensemble", "dropout", "posterior"), ["measure", "labels"]).min() > 0


def test_the_answer_holds_in_the_runs_that_count(gains):
    new = functools.partial(gains, first_run=3)
    for cell in [("mnist", "ensemble"), ("fashion-mnist", "ensemble"), ("fashion-mnist", "dropout")]:
        assert "EU(C2)" in ahead(new(*cell))
    assert "TU(B/C2)" in behind(new("fashion-mnist", "ensemble", rival="EU(C2)"))
    assert "TU(B/C2)" not in behind(new("mnist", "ensemble", rival="EU(C2)"))
    assert all("EU(B3)" in behind(new("mnist", posterior, rival="EU(C2)")) for posterior in ["ensemble", "dropout"])
    assert behind(new("mnist", "dropout", EARLY)) == set(MEASURES)
    assert len(behind(new("mnist", "ensemble", EARLY))) > len(MEASURES) / 2


def test_seven_runs_count_and_leave_most_verdicts_open():
    table = verdicts(["cpu"], "active-learning")
    assert {finding.runs for judged in table["judged"] for finding in judged.evidence.ours} == {7}
    assert (table["verdict"] == "inconclusive").mean() > 0.5


def test_measures_buy_mistakes_in_lopsided_batches(rows):
    bought = rows("active-learning", dataset="mnist", posterior="dropout")
    wrong, lopsided = (ranking(select(bought, metric=name)) for name in ["surprises", "commonest-class"])
    assert wrong.drop("random").min() > 1.8 * wrong["random"]
    assert set(wrong.drop("random").index[-2:]) == set(REVERSE)
    assert lopsided.drop("random").min() > 1.3 * lopsided["random"]
