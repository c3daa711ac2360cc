import runpy
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from uqbook import MEASURES
from uqbook.evidence import contest, records
from uqbook.evidence.claims.judging import best, evaluate, lead
from uqbook.evidence.intervals import difference, select, summarise

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "front_picture.py"))


def test_the_picture_shows_the_committed_tables():
    expected = SCRIPT["description"](SCRIPT["findings"]())
    with Image.open(SCRIPT["PICTURE"]) as picture:
        assert picture.text["Description"] == expected, "Run: python scripts/front_picture.py"


def recorded(name, **where):
    return select(records.cifar10_or_all(name).table, **where)


def entropys_lead(table, by):
    return summarise(difference(select(table, metric="auroc"), "TU(B/C2)", "EU(C2)"), by)


@pytest.mark.parametrize("case", SCRIPT["CASES"])
def test_in_the_picture_entropy_is_ahead_beyond_the_noise_but_behind_under_attack_and_in_the_primary_cell(case):
    found = entropys_lead(SCRIPT["scores"](case), "against")
    behind = "attack" in case or case == "Dirty digits → clothes\namong ambiguous digits"
    assert len(found) and (found["high"] < 0 if behind else found["low"] > 0).all()


def test_a_cifar10_ensembles_entropy_is_ahead_against_each_of_three_sets():
    found = entropys_lead(recorded("ood-detection", dataset="cifar10", posterior="ensemble"), "against")
    assert len(found) == 3 and (found["low"] > 0).all()


def test_mutual_information_is_far_better_at_the_weakest_one_step_attack_and_at_the_papers_the_runs_cannot_tell():
    found = entropys_lead(recorded("adversarial.strengths"), "strength").set_index("strength")
    assert found.loc[1, "high"] < -0.05 and found.loc[8, "low"] < 0 < found.loc[8, "high"]


def test_on_tiny_imagenet_an_ensembles_mutual_information_is_ahead_against_both_cifar_sets(all_sets):
    rows = all_sets("ood-detection", dataset="tiny-imagenet", posterior="ensemble", metric="auroc")
    for other in ["TU(B/C2)", "AU(C)"]:
        found = summarise(difference(rows, other, "EU(C2)"), "against").set_index("against")
        assert found["high"][["cifar10", "cifar100"]].max() < 0 < found["low"]["svhn"]


def test_trained_on_clean_digits_entropy_stays_ahead_under_every_posterior():
    found = entropys_lead(recorded("which-paper", noise="none", test_judges="lenet"), ["posterior", "test_share"])
    assert found["posterior"].nunique() == 3 and found["test_share"].max() == 1 and (found["low"] > 0).all()


def test_trained_on_clean_digits_entropy_stays_ahead_with_up_to_ten_members(lenets):
    found = select(lenets, training="clean", epochs=15)
    assert found["members"].max() == 10 and set(found["winner"]) == {"entropy"}


@pytest.mark.parametrize("epochs", [15, 50])
@pytest.mark.parametrize("training", ["unfiltered", "filtered"])
def test_after_ambiguous_training_mutual_information_wins_among_such_digits_only(lenets, training, epochs):
    found = select(lenets, training=training, epochs=epochs, members=5).set_index("test")["winner"]
    assert found[["clean", "unfiltered", "filtered"]].tolist() == ["entropy", *["mutual information"] * 2]


def test_with_resnets_the_win_is_far_larger():
    rows = recorded("which-paper.resnets", training="unfiltered", test=["unfiltered", "filtered"])
    found = contest.leads(rows, ["network", "epochs", "test"])
    assert found["winner"].tolist() == ["mutual information"] * 12
    assert select(found, epochs=15, test="unfiltered")["low"].min() > 0.05


def test_on_dirty_mnist_laplace_and_dropout_keep_entropy_ahead_however_the_test_digits_are_picked():
    rows = recorded("which-paper", posterior=["laplace", "dropout"], noise="ambiguity", training_share=0.5)
    found = entropys_lead(rows, ["posterior", "training_judges", "test_judges", "test_share"])
    assert found["test_judges"].nunique() == 5 and (found["low"] > 0).all()


@pytest.mark.parametrize("predictor", ["single", "average", "sampled"])
def test_the_probability_of_the_predicted_class_beats_all_measures_at_finding_an_ensembles_errors(predictor):
    where = {"dataset": "cifar10", "posterior": "ensemble", "predictor": predictor, "metric": "auroc"}
    both = pd.concat(recorded(name, **where) for name in ["misclassification", "misclassification.baseline"])
    assert evaluate(lead(["predicted class"], MEASURES), both).low > 0


def test_under_pgd_laplace_and_dropout_grow_more_certain_and_an_ensemble_notices():
    attacked = recorded("adversarial", dataset="cifar10", task="pgd", metric="auroc")
    for posterior in ["laplace", "dropout"]:
        assert evaluate(best(MEASURES, posterior=posterior), attacked).high < 0.5
    noticing = select(attacked, posterior="ensemble", measure=["TU(B/C2)", "EU(C2)"])
    found = summarise(noticing, "measure")
    assert found["low"].min() > 0.5 and found["high"].max() < 0.75


def test_the_one_step_attack_has_no_winner():
    found = entropys_lead(recorded("adversarial", task="fgsm", posterior="ensemble"), "task").squeeze()
    assert found["low"] < 0 < found["high"]


@pytest.mark.parametrize("name", ["ood-detection", "misclassification", "selective-prediction", "adversarial"])
def test_each_of_the_four_sets_has_at_least_three_runs_of_three_posteriors_but_not_all_have_five(all_sets, name):
    runs = all_sets(name).groupby(["dataset", "posterior"])["run"].nunique()
    assert len(runs) == 12 and 3 <= runs.min() < 5
