"""From recorded tables to the table of verdicts and its cards."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from docutils.nodes import make_id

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
    assert ("A tie" in card(table, "S09")) == tie
    assert ("a tie" in showing.claims_of("misclassification").set_index("id").loc["S09", "verdict"]) == tie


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


def test_every_claim_points_to_a_place_in_its_chapter():
    def places(chapter):
        text = (book_root() / "notebooks" / f"{chapter}.py").read_text(encoding="utf-8")
        return [*re.findall(r"^# \((.+)\)=$", text, re.M), *map(make_id, re.findall(r"^# ##+ (.+)$", text, re.M))]

    assert [(claim.id, claim.figure) for claim in all_claims() if claim.figure not in places(claim.chapter)] == []


def test_the_published_figures_meet_ours_whatever_our_network_and_our_svhn_are_called():
    ours = like_the_paper([0])
    both = published.beside(ours)
    assert both.drop(columns="published").equals(ours.reset_index(drop=True))
    assert both["published"].equals(both["value"])
    assert published.agreement(ours).item() == pytest.approx(1)
    assert published.agreement(ours.assign(value=-ours["value"])).item() == pytest.approx(-1)
