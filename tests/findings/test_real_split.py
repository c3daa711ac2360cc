import pytest

from uqbook import MEASURES
from uqbook.evidence import people, records, split_expectations
from uqbook.evidence.claims.criteria import as_expectations
from uqbook.evidence.intervals import difference, ranking, select, summarise

ENTROPY, AU, EU = "TU(B/C2)", "AU(C)", "EU(C2)"
posteriors = pytest.mark.parametrize("posterior", ["ensemble", "laplace", "dropout"])


@pytest.fixture(scope="module")
def treated(rows):
    return rows("real-split.interventions")


def course(table, over, **where):
    return ranking(select(table, **where), over).sort_index()


def test_each_part_answers_its_own_intervention_and_neither_ignores_the_others(treated):
    judged = as_expectations(split_expectations.BY_INTERVENTION, treated)
    assert judged["verdict"].tolist() == ["fails" if "alone" in words else "holds" for words in judged["expectation"]]


def test_with_more_data_au_rises_at_the_same_steps_and_falls_at_the_same_epochs(treated):
    steps, epochs = (course(treated, "images", measure=AU, random_labels=0, same=s) for s in ["steps", "epochs"])
    truth = course(treated, "images", measure="true entropy", random_labels=0)
    assert truth.nunique() == 1 and epochs.is_monotonic_decreasing
    assert steps.iloc[0] < truth.iloc[0] < steps.iloc[-1] < epochs.iloc[0]


@pytest.mark.parametrize("same, steadily", [("steps", True), ("epochs", False)])
def test_eu_falls_steadily_only_at_the_same_steps_and_is_a_small_part_of_the_error(treated, same, steadily):
    sizes = select(treated, random_labels=0, same=same)
    eu = course(sizes, "images", measure=EU)
    assert eu.is_monotonic_decreasing == steadily
    assert (eu / course(sizes, "images", measure="true divergence")).max() < 1 / 3


def test_at_the_same_epochs_eu_rises_again_while_the_model_improves_and_some_eus_end_where_they_began(treated):
    epochs = select(treated, random_labels=0, same="epochs")
    late = summarise(difference(epochs, 16_000, 1000, "images"), "measure").set_index("measure")
    assert late["high"]["true divergence"] < 0 < late["low"][EU]
    for measure in ["EU(B1)", "EU(B3)"]:
        means = course(epochs, "images", measure=measure)
        assert means.iloc[-1] == pytest.approx(means.iloc[0], rel=0.05)


def test_au_follows_random_labels_and_eu_rises_while_the_error_falls(treated):
    noisy = select(treated, images=4000, same="steps")
    au, eu, truth, error = (
        course(noisy, "random_labels", measure=m) for m in [AU, EU, "true entropy", "true divergence"]
    )
    assert au.is_monotonic_increasing and (au - truth).abs().max() < 0.25
    assert eu.is_monotonic_increasing and error.is_monotonic_decreasing


@pytest.mark.parametrize("family", ["AU", "EU"])
def test_the_measures_of_a_family_move_together(treated, family):
    own = select(treated, measure=[name for name in MEASURES if name.startswith(family)], same="steps")
    data = ranking(difference(select(own, random_labels=0), 16_000, 250, "images"))
    noise = ranking(difference(select(own, images=4000), 0.5, 0, "random_labels"))
    assert noise.min() > 0 and ((data > 0) == (family == "AU")).all()


def test_at_the_same_epochs_more_data_lower_every_au_far_more_than_any_eu(treated):
    means = ranking(select(treated, random_labels=0, same="epochs"), ["measure", "images"]).unstack()
    factors = means[16_000] / means[250]
    assert factors.filter(like="AU").max() < 0.3 and factors.filter(like="EU").min() > 0.6


def test_at_the_same_steps_more_data_move_the_totals_both_ways(treated):
    totals = select(treated, random_labels=0, same="steps", measure=[m for m in MEASURES if m.startswith("TU")])
    change = summarise(difference(totals, 16_000, 250, "images"), "measure").set_index("measure")
    assert change.index[change["value"] > 0].tolist() == ["TU(A2)", ENTROPY]
    assert change["high"].min() < 0 < change["low"].max()


@pytest.fixture(scope="module")
def asked(rows):
    return rows("real-split")


def test_the_votes_have_the_runs_that_were_planned(asked):
    assert asked["run"].nunique() == records.described("real-split").sizes["classifiers"]["people"]["runs"]


@posteriors
def test_every_measure_follows_people_weakly_and_no_eu_follows_the_error_better_than_au(asked, posterior):
    found = summarise(select(asked, task="human-labels", posterior=posterior), ["against", "measure"])
    votes = select(found, against=people.VOTE_ENTROPY).set_index("measure")
    assert votes["high"][list(MEASURES)].max() < votes["low"][people.CEILING] / 2
    for target, own in found.groupby("against"):
        values = own.set_index("measure")["value"]
        assert 0 < values[AU] - values[EU] < 0.03, target
        assert values.filter(like="EU").max() < values[AU], target


@pytest.mark.parametrize("measure", ["EU(A2)", "EU(A3)"])
def test_in_an_ensembles_row_a_eu_follows_the_error_better_than_its_own_au(asked, measure):
    rows = select(asked, task="human-labels", posterior="ensemble", against=[people.DIVERGENCE, people.DISTANCE])
    assert summarise(difference(rows, measure, "AU(A)"), "against")["low"].min() > 0


@posteriors
def test_au_is_ahead_of_eu_but_only_just(asked, posterior):
    ahead = summarise(difference(select(asked, task="human-labels", posterior=posterior), AU, EU), "against")
    assert len(ahead) == 3 and ahead["low"].min() > 0 and ahead["high"].max() < 0.04


def test_where_people_agree_and_the_model_is_unsure_most_of_its_doubt_is_au(rows):
    kinds = ["Votes agree, model unsure", "Votes split, model sure"]
    lost, sure = (rows("real-split.examples", kind=kind, run=0) for kind in kinds)  # the run that the chapter lists
    assert lost["votes"].max() < 0.2 and (lost[AU] > 3 * lost[EU]).all()
    assert sure["votes"].min() > 1 and (sure[AU] + sure[EU]).max() < 0.3


@posteriors
def test_every_pair_is_entangled_and_that_of_eu_a2_least(asked, posterior):
    found = summarise(select(asked, task="entanglement", posterior=posterior), "measure").set_index("measure")
    assert len(found) == 8 and found["low"].min() > 0.8 and found["value"].idxmin() == "EU(A2)"


def test_disputed_images_hurt_every_measure_and_mutual_information_is_behind_in_eight_of_nine_cells(asked):
    contest = select(asked, task="ood-disputed")
    cost = summarise(difference(contest, "unanimous", "disputed", "inputs"), ["posterior", "against", "measure"])
    assert cost["low"].min() > 0.1
    leads = summarise(difference(contest, EU, ENTROPY), ["inputs", "posterior", "against"])
    assert select(leads, posterior="ensemble")["high"].max() < 0
    disputed = select(leads, inputs="disputed")
    assert len(disputed) == 9 and (disputed["high"] < 0).sum() == 8 and disputed["low"].max() < 0


def test_among_disputed_images_no_eu_reaches_entropy_and_against_svhn_au_is_best(asked):
    disputed = select(asked, task="ood-disputed", inputs="disputed", posterior="ensemble")
    for name in (name for name in MEASURES if name.startswith("EU")):
        assert summarise(difference(disputed, ENTROPY, name), "against")["low"].min() > 0
    svhn = select(disputed, against="svhn")
    assert min(summarise(difference(svhn, AU, name), "against")["low"].item() for name in MEASURES if name != AU) > 0
    assert ranking(svhn).filter(like="EU").max() < 0.6
