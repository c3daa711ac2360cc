"""From recorded tables to the table of verdicts and its cards."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from uqbook.evidence import published, records, showing
from uqbook.evidence.claims import REPEATED_RUNS, all_claims, counted, tally, verdicts
from uqbook.evidence.claims.cards import cards
from uqbook.sources import book_root

THEIRS = published.table().query("task == 'misclassification'")


def like_the_paper(runs=(5, 17)):
    ours = THEIRS.replace({"dataset": {"svhn": "svhn-part"}}).assign(architecture="small")
    return pd.concat(ours.assign(run=run) for run in runs)


@pytest.fixture
def judge(monkeypatch):
    """`judge(cpu=rows)` makes these the only recorded tables, and gives the verdicts at `cpu`."""

    def judge(earlier=None, **tables):
        def load(name, profile, stored_as):
            table = ({"cpu": earlier} if stored_as == 1 else tables).get(profile)
            about = {"format": stored_as, "parameters": {"profile": profile}}
            return records.Record(table, [about]) if name == "misclassification" and table is not None else None

        monkeypatch.setattr(records, "load", load)
        monkeypatch.setattr(records, "profiles", lambda: list(tables))
        return verdicts(["cpu"], "misclassification").set_index("id", drop=False)

    return judge


def card(table, name):
    return " ".join(BeautifulSoup(cards(table.loc[[name]]), "html.parser").text.split())


def test_verdicts_follow_the_table_and_stand_beside_those_of_the_published_figures(judge):
    rows = like_the_paper()
    table = judge(cpu=rows)
    assert table.loc["S09", ["verdict", "published_verdict", "not_counted"]].tolist() == ["reproduced"] * 2 + [""]
    assert table.loc["S10", "published_verdict"] == "inconclusive"  # its lead is under the error of reading a chart
    assert "svhn-part" in card(table, "S09")
    assert judge(cpu=rows.assign(value=1 - rows["value"])).loc["S09", "verdict"] == "not reproduced"


@pytest.mark.parametrize(("behind", "tie"), [(0, True), (0.004, True), (0.006, False), (-0.004, False)])
def test_a_winner_that_is_level_with_the_others_is_called_a_tie(judge, behind, tie):
    rows = like_the_paper()
    table = judge(cpu=rows.assign(value=0.8 - behind * (rows["measure"] == "EU(A3)")))
    assert table.loc["S09", "verdict"] == ("reproduced" if behind < 0 else "not reproduced")
    assert ("A tie" in card(table, "S09")) == ("not reproduced, a tie" in card(table, "S09")) == tie
    assert ("a tie" in showing.claims_of("misclassification").set_index("id").loc["S09", "verdict"]) == tie


def test_a_card_names_the_rival_and_gives_both_scores_from_the_runs_that_count(judge):
    rows = like_the_paper()
    rows = rows.assign(value=rows["measure"].map({"EU(A3)": 0.81, "AU(C)": 0.9}).fillna(0.6))
    more = like_the_paper([3]).query("dataset == 'cifar10'").assign(value=0.5)
    text = card(judge(cpu=pd.concat([rows, more])), "S09")
    assert "over 2 runs), from 0.8100 for EU(A3) against 0.9000 for AU(C): not reproduced." in text


def test_the_card_of_an_attack_sets_its_rate_of_success_beside_the_papers():
    table = verdicts(["cpu"], "adversarial").set_index("id")
    ours = records.described("adversarial").table.query(
        "task == 'fgsm' and metric == 'success' and posterior == 'ensemble'"
    )
    theirs = sum(published.FOOLED[name] / published.ACCURACY[name] for name in published.FOOLED) / 4
    rate = ours.groupby("dataset")["value"].mean().mean()
    assert f"spoils {rate:.0%} of the right answers, and the paper's {theirs:.0%}" in card(table, "S33")
    assert "spoils" not in card(table, "S35")


def test_a_run_that_only_some_sets_have_changes_nothing(judge):
    more = like_the_paper([3]).query("dataset == 'cifar10'").assign(value=0.5)
    assert judge(cpu=pd.concat([like_the_paper(), more]))["ours"].equals(judge(cpu=like_the_paper())["ours"])


def test_one_run_without_resamples_decides_nothing(judge):
    alone, repeated = (judge(cpu=like_the_paper(runs)).loc["S09", "judged"] for runs in ([0], [0, 1]))
    assert alone.verdict == "inconclusive" and alone.lacks_intervals and not repeated.lacks_intervals


def test_three_sets_leave_a_claim_about_four_untested(judge):
    table = judge(cpu=like_the_paper().query("dataset != 'cifar100'"))
    assert table.loc["S10", ["verdict", "ours", "not_counted"]].tolist() == [
        "untested",
        "",
        "not reproduced (CIFAR-10 only)",
    ]
    assert "Not counted" in card(table, "S10") and "earlier" not in card(table, "S10")


def test_runs_that_were_seen_before_the_criteria_are_shown_and_not_counted(judge):
    table = judge(earlier=like_the_paper())
    assert table.loc["S09", ["verdict", "not_counted"]].tolist() == ["untested", "reproduced (earlier runs)"]
    assert "seen before" in card(table, "S09")
    assert "earlier runs (not counted)" in showing.claims_of("misclassification")
    assert "seen before" not in card(judge(cpu=like_the_paper()), "S09")
    assert not any("counted" in column for column in showing.claims_of("misclassification"))


def test_earlier_runs_do_not_fill_the_gaps_among_new_ones(judge):
    rows = like_the_paper()
    table = judge(earlier=rows.query("dataset == 'cifar10'"), cpu=rows.query("dataset != 'cifar10'"))
    assert table.loc["S09", "verdict"] == "untested"
    assert table.loc["S09", "not_counted"].endswith("(earlier runs, CIFAR-10 only)")


def test_runs_that_repeat_the_seeds_of_an_earlier_study_are_left_out_at_cpu_alone(judge, monkeypatch):
    monkeypatch.setitem(REPEATED_RUNS, "misclassification", "run < 3")
    repeated = like_the_paper([0, 1, 2]).assign(value=lambda rows: 1 - rows["value"])
    assert judge(cpu=repeated).loc["S09", "verdict"] == "untested"
    table = judge(cpu=pd.concat([repeated, like_the_paper([3, 4])]), paper=repeated)
    assert table.loc["S09", "verdict"] == "reproduced"
    assert "over 2 runs" in card(table, "S09") and "first 3 runs" in card(table, "S09")
    assert verdicts(["paper"], "misclassification").set_index("id").loc["S09", "verdict"] == "not reproduced"


def test_each_training_set_has_its_own_number_of_repeated_runs():
    rows = pd.DataFrame({"dataset": ["mnist", "fashion-mnist"]}).merge(pd.DataFrame({"run": range(12)}), how="cross")
    record = records.Record(rows, [{"format": 2, "parameters": {"profile": "cpu"}}])
    first = counted("active-learning", record).table.groupby("dataset")["run"].min()
    assert first.to_dict() == {"mnist": 3, "fashion-mnist": 10}


def test_a_chapter_shows_the_verdict_at_cpu_and_other_profiles_beside_it(judge):
    rows = like_the_paper()
    judge(cpu=rows, paper=rows.assign(value=1 - rows["value"]), quick=rows.assign(dataset="mnist"))
    shown = showing.claims_of("misclassification").set_index("id")
    assert shown.loc["S09", ["verdict", "at profile paper"]].tolist() == ["reproduced", "not reproduced"]
    assert "at profile quick" not in shown


def test_a_theorem_is_proved_and_not_tallied(judge):
    judge()
    table = verdicts(["cpu"])
    assert table["id"].is_unique and table.query("verdict != 'untested'")["id"].tolist() == ["K06"]
    assert tally(table).sum().sum() == len(table) - 1


def test_a_card_keeps_text_as_text(judge):
    judged = judge().loc["S09", "judged"]
    odd = replace(judged, claim=replace(judged.claim, statement="a <b"))
    assert "a &lt;b" in cards(pd.DataFrame({"judged": [odd]}))


def test_every_claim_is_marked_once_in_its_chapter():
    def marked(chapter):
        text = (book_root() / "notebooks" / f"{chapter}.py").read_text(encoding="utf-8")
        return [*re.findall(r'"([SK]\d\d)"', text), *map(str.upper, re.findall(r"^# \(evidence-(.+)\)=$", text, re.M))]

    assert [claim.id for claim in all_claims() if marked(claim.chapter).count(claim.id) != 1] == []


def test_the_published_figures_meet_ours_whatever_our_network_and_our_svhn_are_called():
    ours = like_the_paper([0])
    both = published.beside(ours)
    assert both.drop(columns="published").equals(ours.reset_index(drop=True))
    assert both["published"].equals(both["value"])
    assert published.agreement(ours).item() == pytest.approx(1)
    assert published.agreement(ours.assign(value=-ours["value"])).item() == pytest.approx(-1)
