import json
import re

import numpy as np
import pandas as pd
import pytest

from uqbook.evidence import records
from uqbook.lab.laboratory import Lab
from uqbook.lab.studies import profiles
from uqbook.sources import book_root

COMMITTED = sorted((book_root() / records.RESULTS).glob("*/*.json"))


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("UQBOOK_RECORD", raising=False)
    return Lab("cpu", data=tmp_path)


def scores(rows):
    return pd.DataFrame({"task": "ood", "measure": "NA", "run": 0, "value": np.resize([0.25, np.nan, np.inf], rows)})


@pytest.mark.parametrize(("rows", "file"), [(3, "coins.csv"), (9000, "coins.csv.gz")])
def test_a_table_comes_back_as_it_was_recorded(lab, tmp_path, rows, file):
    made = records.record("coins", scores(rows), lab)
    pd.testing.assert_frame_equal(records.load("coins", "cpu").table, made.table, check_dtype=False)
    assert {path.name for path in (tmp_path / "book/results/cpu").iterdir()} == {file, "coins.json"}


def test_a_build_at_quick_writes_nothing(lab, tmp_path):
    records.record("coins", scores(3), Lab("quick"))
    assert not (tmp_path / "book").exists()


def test_the_current_folder_and_the_larger_profile_take_precedence(lab, tmp_path):
    records.record("ood-detection", scores(3), lab)
    assert len(records.largest("ood-detection").table) == 3
    records.record("ood-detection", scores(6), Lab("paper", data=tmp_path))
    assert len(records.largest("ood-detection").table) == 6


@pytest.mark.parametrize("rows", [30, 9000])
def test_a_truncated_table_is_refused(lab, tmp_path, rows):
    records.record("coins", scores(rows), lab)
    (file,) = tmp_path.glob("book/results/cpu/coins.csv*")
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(ValueError, match="Cannot read the recorded table"):
        records.load("coins", "cpu")


def test_a_newer_format_is_refused(lab, tmp_path):
    records.record("coins", scores(3), lab)
    path = tmp_path / "book/results/cpu/coins.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format": records.FORMAT + 1}))
    with pytest.raises(ValueError, match="needs a newer uqbook"):
        records.load("coins", "cpu")


@pytest.mark.parametrize("path", COMMITTED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_committed_table_comes_from_committed_code_and_its_profile_as_it_stands(path):
    found = records.load(path.stem, path.parent.name)
    assert re.fullmatch(r"commit [0-9a-f]+", found.provenance["commit"])
    studies = profiles.load(found.profile).studies
    assert found.sizes == json.loads(json.dumps({name: studies[name] for name in found.sizes}))


def test_the_committed_tables_stay_small():
    assert 0 < sum(path.stat().st_size for path in (book_root() / records.RESULTS).glob("*/*")) < 5_000_000
