import pandas as pd
import pytest

from uqbook.evidence import published, records
from uqbook.evidence.claims import all_claims, verdicts
from uqbook.evidence.claims.cards import cards
from uqbook.evidence.claims.judging import Comparison, combined, evaluate, gap, lead, same_order, spread


def table(**measures):
    rows = [(name, run, 0, value) for name, values in measures.items() for run, value in enumerate(values)]
    return pd.DataFrame(rows, columns=["measure", "run", "resample", "value"])


def verdict(statistic, rows, **bound):
    return Comparison("", "", statistic, **bound).verdict(evaluate(statistic, rows))


@pytest.mark.parametrize(
    ("a", "expected"),
    [([0.61, 0.71, 0.811], "reproduced"), ([0.65, 0.68, 0.8], "partly"), ([0.6, 0.7, 0.8], "not reproduced")],
)
def test_a_lead_counts_only_outside_the_noise_of_the_paired_differences(a, expected):
    assert verdict(lead(["a"]), table(a=a, b=[0.6, 0.7, 0.8])) == expected


def test_a_lead_without_an_interval_is_no_win():
    assert verdict(lead(["a"]), table(a=[0.9], b=[0.1])) == "partly"


def test_the_rival_is_the_best_on_average_and_not_the_best_of_each_run():
    assert evaluate(lead(["a"]), table(a=[0.5, 0.5], b=[0.9, 0.0], c=[0.0, 0.8])).value == pytest.approx(0.05)


def test_an_upper_bound():
    rows = table(a=[0.5, 0.6], b=[0.52, 0.62], c=[0.9, 0.9])
    assert verdict(spread(["a", "b"]), rows, below=0.03) == "reproduced"
    assert verdict(spread(["a", "b"]), rows, below=0.01) == "not reproduced"
    assert evaluate(gap({"measure": "a"}, {"measure": "c"}), rows).value == pytest.approx(-0.35)


def test_the_same_order_is_spearmans_correlation():
    rows = pd.concat([table(a=[1], b=[2], c=[3]).assign(side=0), table(a=[10], b=[99], c=[20]).assign(side=1)])
    assert evaluate(same_order({"side": 0}, {"side": 1}), rows).value == pytest.approx(1 - 6 * 2 / (3 * 8))


def test_a_claim_is_reproduced_only_if_every_part_is():
    assert combined(["reproduced", "reproduced"]) == "reproduced"
    assert combined(["reproduced", "not reproduced"]) == combined(["reproduced", "partly"]) == "partly"


def test_ids_are_unique():
    ids = [claim.id for claim in all_claims()]
    assert len(ids) == len(set(ids))


def test_verdicts_follow_the_table_and_one_training_set_leaves_the_four_set_claim_untested(monkeypatch):
    theirs = published.table().query("dataset == 'cifar10'")

    def judged(rows):
        runs = pd.concat([rows, rows.assign(run=1)])
        monkeypatch.setattr(records, "load", lambda name, profile: records.Record(runs, {}))
        return verdicts(["cpu"], "misclassification").set_index("id")["verdict"]

    # On CIFAR-10, the paper's own figures put EU(A3) first.
    assert judged(theirs)[["S09", "S09-all"]].tolist() == ["reproduced", "untested"]
    assert judged(theirs.assign(value=1 - theirs["value"]))["S09"] == "not reproduced"


def test_the_published_table_agrees_with_itself_and_disagrees_with_its_mirror():
    theirs = published.table().query("dataset == 'cifar10'")
    assert published.agreement(theirs).item() == pytest.approx(1)
    assert published.agreement(theirs.assign(value=-theirs["value"])).item() == pytest.approx(-1)


def test_a_card_keeps_text_as_text():
    claim = {"id": "S1", "verdict": "partly", "statement": "a <b", "criteria": ["x < 1"], "ours": "0.5"}
    html = cards(pd.DataFrame([claim]))
    assert "a &lt;b" in html and "x &lt; 1. Ours: 0.5." in html
