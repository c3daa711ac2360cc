import pytest

from uqbook.evidence.intervals import complete_runs, difference, ranking, summarise


def test_rejecting_at_all_matters_far_more_than_the_measure(rows):
    shown = ["TU(A3)", "TU(B/C3)", "AU(A)", "EU(C2)"]
    curves = rows("selective-prediction.curves", predictor="single", measure=shown)
    kept = ranking(curves, ["retained", "posterior", "measure"]).unstack()
    half, everything = kept.loc[0.5], kept.loc[1.0]
    assert (half - everything).min(axis=None) > 4 * (half.max(axis=1) - half.min(axis=1)).max()
    assert half.loc["ensemble", "TU(A3)"] > half.loc["ensemble", "AU(A)"]


@pytest.mark.parametrize(
    ("predictor", "leaders"),
    [
        ("single", {"TU(A2)", "TU(A3)"}),
        ("average", {"TU(B/C2)", "AU(B)"}),
        ("sampled", {"TU(B/C2)", "AU(B)"}),
    ],
)
def test_the_winners_are_those_for_errors_and_differ_in_the_third_digit(rows, predictor, leaders):
    means = ranking(rows("selective-prediction", posterior="ensemble", predictor=predictor))
    assert set(means.index[: len(leaders)]) == leaders
    assert means.iloc[0] - means.iloc[4] < 0.01 and means.max() - means["TU(B/C2)"] < 0.002


def test_the_average_is_the_ensembles_best_predictor(rows):
    best = ranking(rows("selective-prediction", posterior="ensemble"), ["predictor", "measure"]).groupby(level=0).max()
    assert best["average"] > best[["single", "sampled"]].max() + 0.005


@pytest.mark.parametrize("posterior", ["laplace", "dropout"])
def test_with_a_local_posterior_the_single_model_and_its_entropy_are_near_the_best_on_every_set(all_sets, posterior):
    means = ranking(
        all_sets("selective-prediction", posterior=posterior), ["predictor", "measure", "dataset"]
    ).unstack()
    assert (means.max() - means.loc["single", "AU(A)"]).max() < 0.005


def test_there_is_most_to_gain_with_many_classes(all_sets):
    curves = all_sets("selective-prediction.curves", posterior="ensemble", predictor="average", measure="TU(B/C2)")
    kept = ranking(curves, ["dataset", "retained"]).unstack()
    assert set((kept[0.5] - kept[1.0]).nlargest(2).index) == {"cifar100", "tiny-imagenet"}


def test_across_the_sets_the_papers_winners_are_level_with_the_best(all_sets):
    means = ranking(all_sets("selective-prediction"), ["posterior", "predictor", "measure"]).unstack()
    winners = means.drop(columns="AU(B)").idxmax(axis=1)
    behind = means.rsub(means.max(axis=1), axis=0).loc["ensemble"]
    assert behind.loc["single", ["TU(B/C2)", "TU(A3)"]].max() < 0.001
    assert behind.loc["average", ["TU(B/C2)", "TU(B/C3)", "AU(C)"]].max() < 0.002
    assert winners[["laplace", "dropout"]].str.contains("(A", regex=False).all()


def test_for_the_single_model_tu_a3_is_just_ahead_of_the_entropy_except_on_tiny_imagenet(all_sets):
    rows = all_sets("selective-prediction", posterior="ensemble", predictor="single")
    lead = summarise(difference(rows, "TU(A3)", "TU(B/C2)"), "dataset").set_index("dataset")
    others = lead.drop("tiny-imagenet")
    assert lead["high"]["tiny-imagenet"] < 0 and others["value"].between(0, 0.003).all()
    assert list(others.query("low > 0").index) == ["cifar10"]


def test_for_the_average_two_entropies_are_level_and_ahead_of_the_papers_winner_which_loses_on_cifar100(all_sets):
    rows = all_sets("selective-prediction", posterior="ensemble", predictor="average")
    level = summarise(difference(rows, "TU(B/C2)", "AU(C)"), "metric").squeeze()
    assert -0.001 < level["low"] < level["high"] < 0.001
    for measure in ["TU(B/C2)", "AU(C)"]:
        ahead = difference(rows, measure, "TU(B/C3)")
        assert summarise(ahead, "metric")["low"].item() > 0
        assert summarise(ahead, "dataset").set_index("dataset")["low"]["cifar100"] > 0.001


def test_in_each_run_the_single_models_entropy_is_the_best_au_but_not_in_the_ensemble(all_sets):
    rows = complete_runs(all_sets("selective-prediction", predictor="single", measure=["AU(A)", "AU(B)", "AU(C)"]))
    best = ranking(rows, ["posterior", "run", "measure"]).unstack().idxmax(axis=1)
    assert "AU(A)" not in set(best["ensemble"]) and set(best.drop("ensemble")) == {"AU(A)"}
