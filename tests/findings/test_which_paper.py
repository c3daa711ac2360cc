from itertools import groupby

import pandas as pd
import pytest
from scipy import stats

from uqbook.evidence import contest, records
from uqbook.evidence.claims.criteria import as_expectations
from uqbook.evidence.claims.kirsch import CLEAN_DIGITS, DIRTY_DIGITS, MISLABELLED_DIGITS
from uqbook.evidence.intervals import difference, ranking, select, summarise

ENTROPY, INFORMATION = "TU(B/C2)", "EU(C2)"
AMBIGUOUS = ["unfiltered", "filtered"]
DIRTY = {"noise": "ambiguity", "training_share": 0.5, "training_judges": "lenet"}


@pytest.fixture(scope="module")
def cells(rows):
    return contest.leads(rows("which-paper.primary"), ["training", "test"])


def test_entropy_wins_on_clean_test_digits_and_after_clean_training(cells):
    assert select(cells, test="clean")["winner"].tolist() == ["entropy"] * 3
    assert select(cells, training="clean")["winner"].tolist() == ["entropy"] * 4


def test_mutual_information_wins_where_training_and_test_digits_are_ambiguous_by_the_judges(cells):
    trained = select(cells, training=["unfiltered", "filtered"])
    assert select(trained, test=["unfiltered", "filtered"])["winner"].tolist() == ["mutual information"] * 4
    assert select(trained, test="halves")["winner"].tolist() == ["inconclusive"] * 2


def test_on_the_half_and_half_test_set_mutual_information_is_ahead_by_less_than_a_hundredth(rows):
    ends = rows("which-paper.primary", training="filtered", test=["clean", "filtered"])
    found = contest.leads(ends, ["training"]).squeeze()
    assert 0 < found["low"] < found["high"] < 0.01


def test_the_primary_interval_is_as_narrow_as_the_design_asks(cells):
    found = select(cells, training="unfiltered", test="unfiltered").squeeze()
    assert found["high"] - found["value"] < contest.PRECISION


def test_single_runs_of_the_primary_comparison_fall_on_both_sides_and_the_first_ten_show_no_winner(rows):
    cell = rows("which-paper.primary", **contest.PRIMARY)
    single = difference(cell, INFORMATION, ENTROPY)["value"]
    assert single.min() < -contest.MARGIN and single.max() > contest.MARGIN and (single < 0).mean() > 0.2
    first = contest.leads(cell[cell["run"] < 10], ["training"]).squeeze()
    assert first["winner"] == "inconclusive" and first["high"] - first["value"] > contest.PRECISION


def test_the_primary_comparison_does_not_depend_on_the_precision_of_training(rows):
    pieces = records.described("which-paper.primary").pieces
    halved = [piece["run"] for piece in pieces if any(each["precision"] == "bfloat16" for each in piece["computed"])]
    single = difference(rows("which-paper.primary", **contest.PRIMARY), INFORMATION, ENTROPY).set_index("run")["value"]
    assert len(halved) == 8 and max(halved) < 10
    assert stats.ttest_ind(single[halved], single.drop(halved), equal_var=False).pvalue > 0.05


def test_the_lead_crosses_zero_once_and_only_after_ambiguous_training(rows):
    along = contest.leads_by_share(rows("which-paper.primary"), ["training"], "unfiltered")
    assert set(select(along, training="clean")["winner"]) == {"entropy"}
    crossing = select(along, training="unfiltered").sort_values("share")
    assert [winner for winner, _ in groupby(crossing["winner"])] == ["entropy", "inconclusive", "mutual information"]
    assert select(crossing, winner="mutual information")["share"].min() > 0.5


def test_without_judges_the_lead_shrinks_and_the_filter_raises_it_except_after_unfiltered_training(rows):
    single = difference(rows("which-paper.primary", **contest.PLAIN), INFORMATION, ENTROPY)
    judged, filtered = (
        summarise(difference(single, *tests, "test"), "training").set_index("training")
        for tests in [("unfiltered", "halves"), ("filtered", "unfiltered")]
    )
    assert judged["low"][["unfiltered", "filtered"]].min() > 0
    assert filtered["low"][["clean", "filtered"]].min() > 0 > filtered["low"]["unfiltered"]
    assert filtered["high"]["unfiltered"] > 0 and filtered["value"]["filtered"] < 0.01


def test_in_the_primary_cell_a_total_measure_does_better_still_with_five_members_and_worse_with_thirty(rows):
    five = rows("which-paper.primary", **contest.PRIMARY)
    thirty = rows("which-paper.contest", **contest.PRIMARY | {"members": 30})
    found = summarise(difference(pd.concat([five, thirty]), "TU(B/C3)", INFORMATION), "members").set_index("members")
    assert found["high"][30] < 0 < found["low"][5]


def test_training_on_ambiguous_digits_raises_their_au_and_lowers_their_mutual_information(rows):
    means = rows("which-paper.primary", metric="mean", estimator="plain", test="filtered")
    change = summarise(difference(means, "filtered", "clean", "training"), "measure").set_index("measure")
    assert change["high"][INFORMATION] < 0 < change["low"]["AU(C)"]


def test_the_ensembles_find_plain_mixtures_less_ambiguous_than_unfiltered_digits(rows):
    means = rows("which-paper.primary", metric="mean", estimator="plain", measure=ENTROPY)
    assert summarise(difference(means, "unfiltered", "halves", "test"), "training")["low"].min() > 0


def test_on_clothes_au_is_the_larger_part(rows):
    means = rows("which-paper.primary", metric="mean", estimator="plain", test="clothes")
    assert summarise(difference(means, "AU(C)", INFORMATION), "training")["low"].min() > 0


def test_au_is_higher_on_clothes_than_on_ambiguous_digits(rows):
    means = rows("which-paper.primary", metric="mean", estimator="plain", measure="AU(C)")
    assert summarise(difference(means, "clothes", "filtered", "test"), "training")["low"].min() > 0


@pytest.fixture(scope="module")
def five(lenets):
    return select(lenets, members=5)


def test_at_every_length_entropy_wins_on_clean_test_digits(five, lenets):
    assert select(five, test="clean")["winner"].tolist() == ["entropy"] * 12
    assert set(select(lenets, test="clean")["winner"]) == {"entropy"}


def test_on_judged_digits_the_training_set_decides_unless_training_is_short(five):
    judged = select(five, test=AMBIGUOUS, training=["clean", *AMBIGUOUS])
    assert select(five, training="clean", epochs=[15, 50])["winner"].tolist() == ["entropy"] * 8
    assert select(judged, training=AMBIGUOUS, epochs=[15, 50])["winner"].tolist() == ["mutual information"] * 8
    assert select(five, training=AMBIGUOUS, epochs=50, test="halves")["winner"].tolist() == ["mutual information"] * 2
    assert (select(judged, epochs=3)["winner"] == "inconclusive").mean() > 0.5
    won = select(five, winner="mutual information")
    assert "clean" not in set(won["training"]) and won["epochs"].min() == 15


def test_with_random_labels_it_loses_heavily_after_short_training_and_not_after_long(five):
    noisy = select(five, training="random labels")
    assert select(noisy, epochs=3)["high"].max() < -0.2
    assert select(noisy, epochs=50)["low"].min() > -0.06
    assert sorted(select(noisy, epochs=50, winner="mutual information")["test"]) == sorted(AMBIGUOUS)


def test_with_random_labels_longer_training_helps_mutual_information_and_hurts_entropy_and_the_accuracy(rows):
    noisy = rows("which-paper.contest", training="random labels", test="clean", estimator="plain")
    noisy = select(noisy, metric=["auroc", "accuracy"], measure=[ENTROPY, INFORMATION, ""])
    for longer, shorter in [(15, 3), (50, 15)]:
        change = summarise(difference(noisy, longer, shorter, "epochs"), "measure").set_index("measure")
        assert change["high"][[ENTROPY, ""]].max() < 0 < change["low"][INFORMATION]
    short = summarise(select(noisy, epochs=3, measure=INFORMATION), "measure").squeeze()
    assert short["low"] < 0.5 and short["value"] < 0.55
    assert contest.leads(noisy, ["epochs"]).sort_values("epochs")["value"].is_monotonic_increasing


def test_with_random_labels_and_few_epochs_the_members_are_nearly_uniform_on_clothes(rows):
    where = {"training": "random labels", "epochs": 3, "test": "clothes", "metric": "mean", "estimator": "plain"}
    assert ranking(rows("which-paper.contest", **where))["AU(C)"] > 2.1  # log 10 is 2.3


def test_with_size_entropy_stays_ahead_on_clean_digits_and_the_lines_cross_on_ambiguous_ones(rows):
    table = rows("which-paper.contest", epochs=15)
    found = contest.leads(table, ["training", "test", "members"])
    assert set(select(found, training="clean", test="clean")["winner"]) == {"entropy"}
    ambiguous = select(found, training="unfiltered", test="unfiltered").set_index("members").sort_index()
    assert ambiguous["value"].is_monotonic_increasing
    assert ambiguous["winner"][[2, 30]].tolist() == ["entropy", "mutual information"]
    assert select(found, training="unfiltered", test=AMBIGUOUS, members=[10, 30])["low"].min() > 0
    lead = difference(select(table, **contest.PLAIN, training="unfiltered"), INFORMATION, ENTROPY)
    gain = summarise(difference(lead, 30, 5, "members"), "test")
    assert select(gain, test=AMBIGUOUS)["low"].min() > 0


def test_after_clean_training_more_members_shrink_entropys_advantage_on_filtered_digits(rows):
    lead = difference(rows("which-paper.contest", **contest.PLAIN, training="clean", epochs=15), INFORMATION, ENTROPY)
    assert summarise(difference(select(lead, test="filtered"), 10, 2, "members"), "test")["low"].item() > 0


def test_on_plain_mixtures_mutual_information_needs_ten_members(lenets):
    found = select(lenets, training="unfiltered", epochs=15, test="halves", winner="mutual information")
    assert sorted(found["members"]) == [10, 30]


def test_correcting_the_bias_changes_the_values_but_not_the_order(rows):
    both = rows("which-paper.contest", measure=INFORMATION, training="unfiltered", epochs=15)
    change = difference(both, "corrected", "plain", "estimator")
    assert ranking(select(change, metric="auroc", test="unfiltered"), "members").abs().max() < contest.MARGIN
    means = ranking(select(both, metric="mean"), ["members", "test", "estimator"]).unstack()
    factors = (means["corrected"] / means["plain"]).unstack()
    assert factors.loc[2].min() > 1.5 and (factors.max(axis=1) / factors.min(axis=1)).max() < 1.1


@pytest.fixture(scope="module")
def sweep(rows):
    return rows("which-paper", test_judges="lenet", training_judges=["", "lenet"])


@pytest.fixture(scope="module")
def leads(sweep):
    """Of mutual information over entropy, without the label noise."""
    ambiguity = select(sweep, noise=["none", "ambiguity"])
    return summarise(difference(ambiguity, INFORMATION, ENTROPY), ["posterior", "training_share", "test_share"])


def test_in_the_sweeps_figure_all_lines_fall(sweep):
    drawn = select(sweep, noise=["none", "ambiguity"], training_share=[0, 0.5], measure=[ENTROPY, "AU(C)", INFORMATION])
    assert ranking(difference(drawn, 1.0, 0.0, "test_share"), ["posterior", "training_share", "measure"]).max() < 0


def test_mutual_information_overtakes_entropy_only_for_an_ensemble_after_dirty_training(leads):
    assert select(leads, posterior=["laplace", "dropout"], training_share=0.5)["high"].max() < 0
    assert select(leads, training_share=0)["high"].max() < 0
    ensemble = select(leads, posterior="ensemble", training_share=0.5).set_index("test_share")
    assert ensemble["high"][0] < 0 < ensemble["low"][1]


def test_on_dirty_mnist_the_eus_come_last_under_the_local_posteriors_and_are_among_the_best_for_the_ensemble(sweep):
    means = ranking(select(sweep, test_share=0.5, **DIRTY), ["measure", "posterior"]).unstack()
    epistemic, others = means.filter(regex="^EU", axis=0), means.filter(regex="^[TA]U", axis=0)
    assert (others.min() - epistemic.max())[["laplace", "dropout"]].min() > 0.05
    assert (epistemic["ensemble"] > means["ensemble"].max() - contest.MARGIN).sum() >= 3


def test_only_ambiguity_takes_the_aleatoric_lead_away_and_only_from_an_ensemble(sweep):
    cases = {"clean": CLEAN_DIGITS, "dirty": DIRTY_DIGITS, "labels": MISLABELLED_DIGITS}
    lead = pd.concat(select(sweep, **where).assign(case=name) for name, where in cases.items())
    lead = difference(lead, "AU(C)", INFORMATION)[["case", "posterior", "metric", "run", "resample", "value"]]
    found = summarise(lead, ["case", "posterior"]).set_index(["case", "posterior"])
    assert found["high"]["dirty", "ensemble"] < 0 < found["low"].drop(("dirty", "ensemble")).min()
    assert summarise(difference(lead, "labels", "clean", "case"), "posterior")["low"].min() > 0
    own = pd.DataFrame({name: ranking(select(sweep, **cases[name], measure="AU(C)"), "posterior") for name in cases})
    assert (own.drop(columns="clean").max(axis=1) < own["clean"]).all()


def test_the_win_holds_on_test_digits_that_mlps_picked_and_is_open_if_they_picked_the_training_digits(rows):
    leads = difference(rows("which-paper", posterior="ensemble", test_share=1), INFORMATION, ENTROPY)
    assert summarise(select(leads, **DIRTY, test_judges=["mlp", "mlp, no filter"]), "test_judges")["low"].min() > 0
    found = summarise(select(leads, training_judges="mlp, no filter"), "test_judges")
    assert found["low"].max() < 0 < found["high"].min()


def test_density_works_with_the_resnet_alone(rows):
    density = rows("which-paper.density", **DIRTY, network="figure-1")
    found = summarise(difference(density, "density", "AU(A)"), ["architecture", "test_share"])
    assert select(found, architecture="resnet18", test_share=[0.5, 1])["low"].min() > 0
    others = select(found, architecture=["lenet", "vgg16"])
    assert select(others, test_share=0)["high"].max() < 0 and others["low"].max() < 0
    by_share = ranking(select(density, architecture="resnet18", measure="density"), "test_share")
    assert by_share.max() - by_share.min() < 0.01


@pytest.fixture(scope="module")
def resnets(rows):
    return contest.leads(rows("which-paper.resnets"), ["training", "network", "epochs", "test"])


def test_with_resnets_mutual_information_wins_on_every_kind_of_ambiguous_digit_and_is_close_on_clean_ones(resnets):
    dirty = select(resnets, training="unfiltered")
    assert select(dirty, test=[*AMBIGUOUS, "halves"])["winner"].tolist() == ["mutual information"] * 18
    clean = select(dirty, test="clean")
    assert sorted(clean["winner"]) == ["entropy"] * 5 + ["level"] and clean["value"].abs().max() < 0.01


@pytest.mark.parametrize("network", ["plain", "capped"])
@pytest.mark.parametrize("test", AMBIGUOUS)
def test_resnets_lead_by_far_more_than_lenets_and_mostly_because_entropy_loses(rows, network, test):
    cell = contest.PRIMARY | {"test": test}
    deep = rows("which-paper.resnets", **cell)
    both = pd.concat([rows("which-paper.primary", **cell, run=deep["run"].unique().tolist()), deep])
    both = both[["network", "measure", "metric", "run", "resample", "value"]]
    change = difference(both, network, "lenet", "network").drop(columns="differences")
    lenets = contest.leads(rows("which-paper.primary", **cell), ["test"])["value"].item()
    assert summarise(difference(change, INFORMATION, ENTROPY), "metric")["low"].item() > lenets
    found = summarise(change, "measure").set_index("measure")
    assert found["high"][ENTROPY] < 0 and -found["value"][ENTROPY] > 2 * abs(found["value"][INFORMATION])
    if test == contest.PRIMARY["test"]:
        assert found["high"][INFORMATION] > 0 and (found["low"][INFORMATION] > 0) == (network == "plain")


def test_resnets_need_ambiguous_training_and_the_cap_is_an_open_question(rows, resnets):
    assert select(resnets, training="clean")["winner"].tolist() == ["entropy"] * 4
    assert select(resnets, training="clean", test="clean")["low"].item() > -contest.MARGIN
    judged = as_expectations(contest.FOR_RESNETS + contest.FOR_CONTROLS, rows("which-paper.resnets"))
    assert judged["verdict"].tolist() == ["holds", "holds", "inconclusive", "holds", "holds"]


def test_the_resnets_have_the_runs_that_were_planned():
    deep = records.described("which-paper.resnets")
    assert deep.table["run"].nunique() == deep.sizes["contest-resnets"]["runs"]


@pytest.fixture(scope="module")
def the_map(rows, lenets):
    return contest.leads_on_the_map(lenets, rows("which-paper.resnets"), rows("which-paper"))


def test_on_the_map_mutual_information_needs_ambiguous_training_and_test_digits_and_five_members(the_map):
    assert the_map.groupby(["training", "model"])["test"].agg(list).map(len).eq(4).all()
    won = select(the_map, winner="mutual information")
    assert set(won["training"]) == set(AMBIGUOUS) and "clean" not in set(won["test"])
    assert won["model"].str.split().str[0].astype(int).min() == 5
    local = the_map[the_map["model"].str.contains("Laplace|dropout")]
    assert len(local) == 16 and set(local["winner"]) == {"entropy"}
    assert set(select(the_map, training=["clean", "random labels"])["winner"]) == {"entropy"}


def test_the_maps_cells_for_laplace_are_the_sweeps(rows, the_map):
    own = rows("which-paper", **DIRTY, posterior="laplace", test_judges="lenet, no filter", test_share=1)
    cell = select(the_map, training="filtered", model="LeNet, Laplace", test="unfiltered")
    assert cell["value"].item() == pytest.approx(ranking(own)[INFORMATION] - ranking(own)[ENTROPY])
