import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from uqbook.evidence import records, storage
from uqbook.lab.engine.jobs import Workspace
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.sampling import Logits
from uqbook.lab.studies.classifiers import Classifiers
from uqbook.sources import book_root

COMMITTED = book_root() / storage.RESULTS
RELEASED = Path(__file__).parents[1] / "released" / "results-1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UQBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("UQBOOK_RECORD", raising=False)
    return tmp_path / storage.RESULTS


def laboratory(profile="cpu", **parameters):
    lab = Lab(profile, **parameters)
    lab.settings("classifiers")
    return lab


def scores(value=0.25, runs=(0,), dataset="cifar10", rows=3):
    rows = {"task": "ood", "dataset": dataset, "measure": "NA", "value": np.resize([value, np.nan, np.inf], rows)}
    return pd.concat(pd.DataFrame(rows).assign(run=run) for run in runs)


def values(record):
    return record.table.groupby(["dataset", "run"])["value"].first().to_dict()


def test_a_table_comes_back_as_it_was_recorded(folder):
    made = records.record("coins", scores(runs=[0, 1]), laboratory())
    pd.testing.assert_frame_equal(records.load("coins", "cpu").table, made.table, check_dtype=False)
    files = {f"cifar10-{run}.{suffix}" for run in (0, 1) for suffix in ("csv.gz", "json")}
    assert {path.name for path in (folder / "cpu" / "coins").iterdir()} == files


def test_a_build_at_quick_and_a_part_without_rows_write_nothing(folder):
    records.record("coins", scores(), Lab("quick"))
    records.record("coins", [], laboratory(), task="ood")
    assert not folder.exists()


def test_a_part_replaces_only_itself_and_another_seed_adds_runs():
    records.record("coins", [scores(0.1, [0, 1]), scores(0.2, dataset="svhn")], laboratory())
    records.record("coins", scores(0.3, [1]), laboratory())
    records.record("coins", scores(0.4, [1]), laboratory(seed=1))
    expected = {("cifar10", 0): 0.1, ("cifar10", 1): 0.3, ("cifar10", 1001): 0.4, ("svhn", 0): 0.2}
    assert values(records.load("coins", "cpu")) == expected


def test_two_peoples_parts_merge_in_git():
    def git(command):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.org", *command.split()], check=True)

    git("init -q -b main")
    git("commit -q --allow-empty -m start")
    for run in (0, 1):
        git(f"checkout -q -b person-{run} main")
        records.record("coins", scores(run / 2, [run]), laboratory())
        git("add book")
        git("commit -q -m part")
    git("merge -q person-0 -m both")
    assert values(records.load("coins", "cpu")) == {("cifar10", 0): 0, ("cifar10", 1): 0.5}


def tiny_jobs(lab, epochs=1):
    lab.profile.studies["classifiers"] |= {"runs": 2, "samples": 1, "training_images": 50, "test_images": 10}
    lab.profile.studies["classifiers"]["recipe"] |= {"epochs": epochs, "snapshots": ()}
    study = Classifiers(lab)
    return [Logits(study.samples(s), study.test(s)) for s in (study.settings[0]._replace(run=run) for run in (0, 1))]


def test_provenance_is_a_parts_own_and_names_what_computed_it_not_what_read_it(monkeypatch):
    monkeypatch.setenv("UQBOOK_RECORD", "1")
    lab, origin = Lab("quick"), {"device": "an abacus", "precision": "beads", "commit": "commit 0123abc"}
    jobs = tiny_jobs(lab)
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(Workspace, "_origin", lambda self, job: origin)
        lab.run(jobs[0])
    lab.run(jobs)
    records.record("coins", scores(runs=[0, 1], dataset="mnist"), lab)
    first, second = (found := records.load("coins", "quick")).pieces
    assert first["computed"] == [origin | {"jobs": 2}] and not first["jobs"].keys() & second["jobs"].keys()
    assert all(each["device"].startswith("CPU") for each in second["computed"])
    assert "device an abacus, CPU" in found.source and "commit 0123abc" in found.source


def test_runs_of_two_experiments_are_never_averaged_and_neither_is_deleted(folder, monkeypatch):
    monkeypatch.setenv("UQBOOK_RECORD", "1")
    for run, epochs in enumerate([1, 2]):
        lab = Lab("quick")
        lab.run(tiny_jobs(lab, epochs)[run])
        records.record("coins", scores(runs=[run], dataset="mnist"), lab)
    with pytest.warns(UserWarning, match="mnist-0 had other settings"):
        assert set(records.load("coins", "quick").table["run"]) == {1}
    assert (folder / "quick/coins/mnist-0.csv.gz").exists()


def test_the_sentences_get_one_profile_and_the_rest_is_shown_beside():
    records.record("coins", [scores(0.1), scores(0.2, dataset="svhn")], laboratory())
    records.record("coins", scores(0.3), laboratory("paper"))
    records.record("coins", scores(0.4), laboratory(seed=2))
    assert values(records.described("coins", "cifar10")) == {("cifar10", 0): 0.1}
    assert records.largest("coins").profile == "cpu"
    others = [(found.profile, *values(found).values()) for found in records.undescribed("coins", "cifar10")]
    assert others == [("cpu", 0.4), ("cpu", 0.2), ("paper", 0.3)]
    others = records.undescribed("coins")
    assert [(found.profile, *values(found).values()) for found in others] == [("cpu", 0.4), ("paper", 0.3)]


@pytest.mark.parametrize("name", ["misclassification.baseline", "one-softmax.members"])
def test_a_table_of_format_1_opens_whole(folder, name):
    shutil.copytree(RELEASED, folder)
    found = records.load(name, "cpu")
    expected = pd.read_csv(RELEASED / "cpu" / f"{name}.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(found.table, expected)
    assert "seed 0, device cpu, on cifar10" in found.source and records.load(name, "cpu", stored_as=2) is None


def test_parts_join_a_table_of_format_1_which_goes_with_its_last_part(folder):
    shutil.copytree(RELEASED, folder)
    name, lab = "misclassification.baseline", laboratory()
    old = records.load(name, "cpu")
    lab.profile.studies.update(old.sizes)
    records.record(name, scores(0.125, [1]), lab)
    assert values(records.load(name, "cpu")) == values(old) | {("cifar10", 1): 0.125}
    records.record(name, scores(0.125, [0, 2]), lab)
    assert [path.name for path in folder.glob(f"cpu/{name}*")] == [name]


def test_the_sentences_keep_a_table_of_format_1_until_its_last_run_is_replaced(folder):
    shutil.copytree(RELEASED, folder)
    name = "misclassification.baseline"
    old = values(records.described(name, "cifar10"))
    records.record(name, scores(0.125, [0]), laboratory())
    assert values(records.described(name, "cifar10")) == values(records.load(name, "cpu", stored_as=1)) == old
    assert {("cifar10", 0): 0.125} in [values(found) for found in records.undescribed(name, "cifar10")]
    records.record(name, scores(0.125, [1, 2]), laboratory())
    assert set(values(records.described(name, "cifar10")).values()) == {0.125}


@pytest.mark.parametrize("damage", [lambda content: content[:40], lambda content: content[:30] + content[31:]])
def test_a_damaged_table_is_refused(folder, damage):
    records.record("coins", scores(rows=300), laboratory())
    file = folder / "cpu/coins/cifar10-0.csv.gz"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ValueError, match="Cannot read the recorded table"):
        records.load("coins", "cpu")


def test_a_table_beside_another_recordings_provenance_is_refused(folder):
    records.record("coins", [scores(0.1, [0]), scores(0.2, [1])], laboratory())
    shutil.copy(folder / "cpu/coins/cifar10-0.csv.gz", folder / "cpu/coins/cifar10-1.csv.gz")
    with pytest.raises(ValueError, match="not the file that it describes"):
        records.load("coins", "cpu")


def test_a_newer_format_is_refused(folder):
    records.record("coins", scores(), laboratory())
    path = folder / "cpu/coins/cifar10-0.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": storage.FORMAT + 1}))
    with pytest.raises(ValueError, match="needs a newer uqbook"):
        records.load("coins", "cpu")


def test_every_committed_file_belongs_to_a_table_and_comes_from_committed_code():
    described = {path: json.loads(path.read_text()) for path in COMMITTED.rglob("*.json")}
    files = {path.with_name(about["file"]) for path, about in described.items()}
    assert {path for path in COMMITTED.rglob("*") if path.is_file()} == files | set(described)
    for about in described.values():
        assert all(re.fullmatch(r"commit [0-9a-f]+", each["commit"]) for each in [about, *about.get("computed", [])])


@pytest.mark.filterwarnings("error")
def test_no_committed_part_is_left_out_of_its_table():
    assert all(records.load(name, profile) for profile in records.profiles() for name in records.names(profile))


def test_the_committed_tables_stay_small():
    assert 0 < sum(path.stat().st_size for path in COMMITTED.rglob("*") if path.is_file()) < 8_000_000
