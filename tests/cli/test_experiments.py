"""`uqbook run`, `results` and `claims`, as a user types them in an empty folder."""

import io
import subprocess
import sys

import pandas as pd
import pytest

from uqbook import MEASURES
from uqbook.cli import experiments
from uqbook.cli.plan import Work
from uqbook.cli.run import run

TINY = """base = "quick"
[classifiers]
samples = 2
resamples = 0
training_images = 200
test_images = 100
recipe = { epochs = 1, snapshots = [] }
dropout.epochs = 1
"""


def printed(capsys):
    return pd.read_csv(io.StringIO(capsys.readouterr().out), keep_default_na=False)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UQBOOK_CACHE", str(tmp_path / "cache"))
    (tmp_path / "profiles").mkdir()
    (tmp_path / "profiles" / "tiny.toml").write_text(TINY)
    return tmp_path


def test_a_run_records_in_the_current_folder_and_a_dry_run_does_nothing(folder, capsys):
    def plan():
        run("tiny", ["selective-prediction"], dry_run=True)
        lines = capsys.readouterr().out.splitlines()
        return " ".join([*lines[1].split()[:2], lines[-1]])

    # three networks, one Laplace fit, three logits
    assert plan().startswith("classifiers/mnist/0 missing 0 jobs are cached and 7 are to run")
    assert [path.name for path in folder.iterdir()] == ["profiles"]

    command = ["run", "selective-prediction", "--profile", "tiny", "--scheduler", "local:1"]
    subprocess.run([sys.executable, "-c", "from uqbook.cli import main; main()", *command], check=True)
    assert plan().startswith("classifiers/mnist/0 recorded 7 jobs are cached and 0 are to run")
    experiments.results("tiny")
    scores = printed(capsys)
    assert set(scores["measure"]) == {*MEASURES, "random"} and scores["value"].between(0, 1).all()
    (folder / "profiles" / "tiny.toml").write_text(TINY.replace("= 200", "= 150"))
    assert plan().startswith("classifiers/mnist/0 outdated 0 jobs")


def test_a_dry_run_of_the_paper_profile_needs_no_data(folder, capsys):
    run("paper", ["dirty-mnist"], data=folder / "data", dry_run=True)
    assert ": ambiguous-mnist, fashion-mnist, mnist." in capsys.readouterr().out
    assert not (folder / "data").exists()


def test_the_recorded_scores_cover_every_task(capsys):
    experiments.results("cpu")
    scores = printed(capsys)
    assert (
        ",".join(scores.columns[:10])
        == "task,posterior,architecture,dataset,against,predictor,measure,metric,run,value"
    )
    for task in ["misclassification", "selective-prediction", "ood", "shift", "fgsm", "pgd", "ood-noise"]:
        rows = scores[scores["task"] == task]
        assert set(rows["measure"]) >= set(MEASURES) and {0, 1, 2} <= set(rows["run"]) <= set(range(5))
        assert rows.groupby("dataset")["architecture"].nunique().max() == 1  # Newer runs never join older ones.
        assert set(rows["posterior"]) == {"ensemble", "laplace", "dropout"}


def test_every_claim_is_printed_with_its_criteria_and_a_verdict_only_with_its_numbers(capsys):
    experiments.claims()
    claims = printed(capsys).set_index("id")
    assert list(claims)[:6] == ["paper", "claim", "profile", "published", "ours", "verdict"]
    assert claims.loc["K06", "verdict"] == "proved" and claims.loc["S09", "published_verdict"] == "reproduced"
    claims = claims.drop("K06")
    assert (claims["criteria"] != "").all()
    assert ((claims["verdict"] == "untested") == (claims["ours"] == "")).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: run("huge"), "Unknown profile"),
        (lambda: run("quick", ["identities"]), "takes no profile"),
        (lambda: run("quick", part=["classifiers/cifar10"]), "There is no part"),
        (lambda: run("quick", ["adversarial"], part=["which-paper"]), "belongs to adversarial"),
        (lambda: run("quick", device="abacus"), "cannot be used here"),
        (lambda: experiments.results("tiny"), "no recorded scores"),
        (lambda: experiments.claims("tiny"), "no recorded tables"),
    ],
)
def test_a_mistake_is_named(folder, call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("tables", "state"),
    [({"outdated", "missing"}, "outdated"), ({"recorded", "missing"}, "partly"), ({"recorded"}, "recorded")],
)
def test_a_part_is_partly_recorded_only_if_a_table_is_up_to_date(tables, state):
    assert Work(tables=tables).state == state
