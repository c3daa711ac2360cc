import pandas as pd
import pytest

from uqbook.evidence import published, records
from uqbook.evidence.claims import all_claims, browser
from uqbook.evidence.intervals import select


@pytest.fixture
def browse(monkeypatch):
    def browse(name, table, **provenance):
        record = records.Record(table, [{"format": 2, "parameters": {"profile": "cpu"}} | provenance])
        monkeypatch.setattr(records, "load", lambda asked, profile: record if asked == name else None)
        return browser.browsable("cpu")

    return browse


def test_the_browser_has_the_table_of_every_claim():
    assert {claim.table for claim in all_claims()} <= set(browser.SHAPES)


def test_the_mean_over_four_sets_stands_beside_the_published_mean(browse):
    theirs = published.table().query("task == 'misclassification'")
    ours = theirs.replace({"dataset": {"svhn": "svhn-part"}}).assign(architecture="small", value=theirs["value"] - 0.1)
    shown = browse("misclassification", ours)
    assert set(shown["dataset"]) == {"CIFAR-10", "CIFAR-100", "svhn-part", "Tiny-ImageNet", browser.MEAN}
    assert (shown["published"] - shown["ours"]).tolist() == pytest.approx([0.1] * len(shown))


def test_a_run_that_only_one_set_has_stays_out_of_the_mean_over_the_sets(browse):
    rows = pd.DataFrame({"dataset": ["cifar10", "cifar100", "cifar10"], "run": [0, 0, 1], "value": [0.9, 0.5, 0.8]})
    rows = rows.assign(task="misclassification", metric="auroc", measure="AU(C)", posterior="ensemble", resample=0)
    shown = browse("misclassification", rows.assign(predictor="single")).set_index("dataset")
    assert shown["ours"].to_dict() == pytest.approx({"CIFAR-10": 0.85, "CIFAR-100": 0.5, browser.MEAN: 0.7})
    assert shown["published"][browser.MEAN] == pytest.approx(shown["published"].drop(browser.MEAN).mean())


@pytest.mark.parametrize(("stored_as", "mean"), [(2, 0.85), (1, 0.4)])
def test_it_leaves_out_the_runs_that_the_cards_leave_out(browse, stored_as, mean):
    rows = pd.DataFrame({"run": range(5), "value": [0.1, 0.1, 0.1, 0.8, 0.9]})
    rows = rows.assign(task="ood-ambiguous", metric="auroc", dataset="mnist", architecture="lenet", resample=0)
    assert browse("dirty-mnist", rows, format=stored_as)["ours"].tolist() == pytest.approx([mean])


@pytest.mark.parametrize(("official", "label"), [(True, "CIFAR-10-C"), (False, "Stand-in corruptions")])
def test_shifts_are_labelled_by_their_own_table_and_averaged_within_a_severity(browse, official, label):
    rows = pd.DataFrame({"severity": [1, 1, 5], "against": ["fog", "snow", "fog"], "value": [0.5, 0.6, 0.9]})
    rows = rows.assign(task="shift", metric="auroc", measure="AU(C)", run=0, resample=0)
    shown = browse("distribution-shift", rows, settings={"classifiers": {"shift": {"official": official}}})
    assert select(shown, against=label).set_index("severity")["ours"].to_dict() == pytest.approx({"1": 0.55, "5": 0.9})
