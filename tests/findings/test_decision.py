import pytest
from scipy import stats

from uqbook.evidence import decision_expectations, records
from uqbook.evidence.decisions import BASELINE
from uqbook.evidence.intervals import difference, ranking, select, summarise


def rows(name, **where):
    return select(records.described(name, "svhn-part").table, posterior="ensemble", **where)


def test_eight_of_ten_expectations_hold_and_one_of_them_was_a_tie_with_a_run_fewer():
    tables = {name: rows(name) for name in decision_expectations.EXPECTATIONS}
    found = decision_expectations.judged(tables).set_index("expectation")
    fewer = decision_expectations.judged({name: own.query("run < run.max()") for name, own in tables.items()})
    (size,) = fewer.query("verdict == 'fails'")["expectation"]
    assert size.startswith("A set's size") and 0 < found["low"][size] < found["high"][size] < 0.01
    verdicts = found["verdict"]
    assert len(verdicts) == 10 and (verdicts == "holds").sum() == 8
    undecided = verdicts.filter(regex="entropy accepts more than mutual|each member alone")
    assert list(verdicts[verdicts == "inconclusive"].index) == list(undecided.index)


def test_at_5_per_cent_the_baseline_accepts_about_a_point_more_than_entropy():
    accepted = rows("decision", rule="certified", metric="accepted", risk=0.05)
    found = summarise(difference(accepted, BASELINE, "TU(B/C2)"), "risk").squeeze()
    assert found["low"] > 0 and round(100 * found["value"]) == 1


def test_the_obvious_threshold_misses_every_other_time_and_the_certified_one_keeps_its_promise():
    assert ranking(rows("decision", rule="certified", metric="missed"), ["measure", "risk"]).max() <= 0.05
    missed = ranking(rows("decision", rule="obvious", metric="missed"), "risk")
    assert missed[[0.02, 0.05]].between(0.4, 0.6).all()
    assert ranking(rows("decision", rule="oracle", metric="accepted"), "risk")[0.1] == 1


def test_a_stricter_risk_costs_answers_and_no_measure_lies_right_of_the_baseline():
    accepted = ranking(rows("decision", rule="certified", metric="accepted"), ["risk", "measure"]).unstack()
    assert (accepted.loc[[0.02, 0.05]].idxmax(axis=1) == BASELINE).all()
    assert (accepted.min(axis=1).shift(-1) > accepted.max(axis=1)).iloc[:-1].all()


def test_under_damage_every_threshold_accepts_less_and_none_keeps_the_promise():
    found = summarise(rows("decision.shift", risk=0.05), ["metric", "severity", "measure"])
    assert (select(found, metric="error", severity=[3, 5])["low"] > 0.05).all()
    clean, damaged = (select(found, metric="accepted", severity=each) for each in (0, [1, 3, 5]))
    assert damaged["high"].max() < clean["low"].min()


def test_the_members_are_too_sure_and_scaling_each_makes_the_average_timid_where_it_is_sure():
    heat = ranking(rows("decision.temperature", metric="temperature"), "scaling")
    assert heat["each member"] > 1.1 and 0.9 < heat["before averaging"] <= 1
    sure = ranking(rows("decision.temperature", scaling="each member", bin=[3, 4], run=0), ["bin", "metric"])
    for row in sure.unstack().itertuples():
        assert stats.binomtest(int(row.right), int(row.inputs)).proportion_ci().low > row.confidence


def test_scaling_each_member_raises_au_and_lowers_eu():
    means = rows("decision.temperature", metric="mean")
    change = summarise(difference(means, "each member", "none", over="scaling"), "measure").set_index("measure")
    assert change["low"]["AU(C)"] > 0 > change["high"]["EU(C2)"]


def test_scaling_moves_no_auroc_by_0_005():
    auroc = ranking(rows("decision.temperature", metric="auroc"), ["measure", "scaling"]).unstack()
    assert (auroc["none"] - auroc["before averaging"]).abs().max() < 0.005


@pytest.mark.parametrize("scaling", ["each member", "before averaging", "after averaging"])
def test_no_scaling_clearly_lowered_the_nll(scaling):
    change = difference(rows("decision.temperature", metric="nll"), scaling, "none", over="scaling")
    found = summarise(change, "metric").squeeze()
    assert found["high"] > 0 and (0 < found["low"] < found["high"] < 0.005) == (scaling != "each member")


def test_sets_nearly_cover_clean_images_and_grow_on_damaged_ones_but_not_enough():
    found = summarise(rows("decision.sets", inputs="all", metric=["coverage", "size"]), ["metric", "severity"])
    coverage, size = (select(found, metric=name).set_index("severity") for name in ("coverage", "size"))
    assert 0.978 < coverage["high"][0] < 0.98 and (coverage["high"].drop(0) < 0.9).all()
    assert 0.98 - coverage["value"][0] < (2 * 0.98 * 0.02 / 1000) ** 0.5
    assert (size["low"].drop(0) > size["high"][0]).all()


def test_all_ten_hold_on_cifar10_and_with_many_classes_scaling_moves_mutual_information(all_sets):
    tables = {name: all_sets(name, posterior="ensemble") for name in decision_expectations.EXPECTATIONS}
    verdicts = decision_expectations.on_each_set(tables)
    assert verdicts.shape == (10, 4)
    assert set(verdicts["cifar10"]) == set(verdicts.filter(like="obvious", axis=0).squeeze()) == {"holds"}
    moved = verdicts.filter(like="AUROC of mutual information", axis=0).squeeze()
    assert list(moved[moved == "fails"].index) == ["cifar100", "tiny-imagenet"]
    areas = select(tables["decision.temperature"], dataset="tiny-imagenet", metric="auroc", measure="EU(C2)")
    assert summarise(difference(areas, "before averaging", "none", "scaling"), "metric")["low"].item() > 0


def test_on_tiny_imagenet_hardly_any_input_is_accepted_at_a_risk_of_5_per_cent(all_sets):
    where = {"dataset": "tiny-imagenet", "posterior": "ensemble", "rule": "certified", "metric": "accepted"}
    assert ranking(all_sets("decision", risk=0.05, **where))[[BASELINE, "TU(B/C2)"]].max() < 0.005
