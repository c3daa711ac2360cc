from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import uqbook
from uqbook.cli import report
from uqbook.files import predictions

pytestmark = pytest.mark.filterwarnings("ignore:3 samples are too few")

RNG = np.random.default_rng(0)
LABELS = RNG.integers(4, size=150)
LOGITS = 1.5 * np.eye(4)[LABELS, None] + RNG.normal(size=(150, 1, 4)) + RNG.normal(size=(150, 3, 4))
OOD = 2 * RNG.normal(size=(40, 3, 4))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(predictions, "BLOCK_INPUTS", 64)
    np.save("z.npy", LOGITS)
    np.savez("run.npz", logits=LOGITS, labels=LABELS, noise=OOD)
    for n in range(3):
        pd.DataFrame(LOGITS[:, n]).to_csv(f"m{n}.csv")
        np.savetxt(f"noise-{n}.csv", OOD[:, n], delimiter=",")


def invoke(command):
    app = typer.Typer()
    app.command()(report.report)
    return CliRunner().invoke(app, command.split())


@pytest.mark.filterwarnings("ignore:The 3 files after --ood")
@pytest.mark.parametrize(
    "sources",
    [
        "run.npz:logits --ood run.npz:noise",
        "m*.csv --ood noise=noise-?.csv",
        "m*.csv --ood noise-0.csv --ood noise-1.csv --ood noise-2.csv",
    ],
)
def test_report_equals_the_python_call(sources):
    assert invoke(f"{sources} --logits --labels run.npz:labels --out page.html").exception is None
    expected = uqbook.report(logits=LOGITS, labels=LABELS, ood={"noise": OOD})
    page = Path("page.html").read_text(encoding="utf-8")
    assert '<span class="name">noise</span>' in page
    assert all(f"{threshold}</b>" in page for threshold in expected.recommendations.threshold)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("z.npy --logits --labels run.npz --out page.html", "several arrays"),
        ("z.npy --logits --labels run.npz:labels --out z.npy", "named like a data file"),
        ("z.npy --logits --labels run.npz:labels --out nowhere/page.html", "does not exist"),
        ("z.npy --logits --labels run.npz:labels --ood noise-0.csv --out page.html", "is one member"),
    ],
)
def test_refusals(command, cause):
    result = invoke(command)
    assert isinstance(result.exception, ValueError)
    assert cause in str(result.exception)
    assert not Path("page.html").exists()
