import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from scipy import special
from typer.testing import CliRunner

import uqbook
from uqbook.cli import own_model

pytestmark = [pytest.mark.usefixtures("saved"), pytest.mark.filterwarnings("ignore:3 samples are too few")]


def invoke(command):
    app = typer.Typer()
    app.command()(own_model.measure)
    app.callback()(lambda: None)  # Keeps `measure` a subcommand.
    return CliRunner().invoke(app, command.split())


def table(command):
    result = invoke(command)
    assert result.exception is None
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.mark.parametrize("source", ["z.npy", "run.npz:logits", "m0.csv m1.csv m2.csv", "m*.csv"])
def test_measure_prints_every_measure(saved, source):
    found = table(f"measure {source} --logits")
    expected = pd.DataFrame({"input": range(150), **uqbook.decompose(logits=saved.logits)})
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-12)


def test_named_columns_and_what_was_read(saved):
    for n in range(3):
        frame = pd.DataFrame(saved.logits[:, n], columns=list("abcd")).assign(
            shift=saved.ood[0, 0, 0] + saved.labels, photo=range(7, 157)
        )
        frame.to_csv(f"m{n}.csv", index=False)
    result = invoke("measure m*.csv --logits --skip-columns shift --id-column photo")
    found = pd.read_csv(io.StringIO(result.stdout))
    np.testing.assert_allclose(found["EU(C2)"], uqbook.decompose(logits=saved.logits)["EU(C2)"])
    assert found.input.tolist() == list(range(7, 157))
    assert "3 members, 150 inputs, classes a, b, c, d" in result.stderr
    assert "Left out: column 'shift'." in result.stderr


def test_chosen_measures_under_another_rule(saved):
    found = table("measure z.npy --logits --rule renyi:2 -m au-a,EU(C3) -m expected_entropy")
    assert list(found) == ["input", "AU(A)", "EU(C3)", "expected_entropy"]
    np.testing.assert_allclose(
        found["AU(A)"], -np.log((special.softmax(saved.logits[:, 0], axis=-1) ** 2).sum(axis=-1))
    )


def test_pixels_get_a_column_for_each_position(saved):
    np.save("pixels.npy", saved.logits.reshape(5, 5, 6, 3, 4).transpose(0, 3, 4, 1, 2))
    found = table("measure pixels.npy --logits --sample-axis 1 --class-axis 2").set_index(
        ["input", "position_1", "position_2"]
    )
    assert found["EU(C2)"][1, 2, 3] == pytest.approx(uqbook.decompose(logits=saved.logits[45])["EU(C2)"])


def test_class_names_from_json(saved):
    Path("config.json").write_text('{"id2label": {"1": "b", "0": "a", "2": "c", "3": "d"}}', encoding="utf-8")
    expected = ["abcd"[k] for k in special.softmax(saved.logits, axis=-1).mean(axis=1).argmax(axis=1)]
    assert table("measure z.npy --logits --classes config.json").prediction.tolist() == expected


def test_names_stay_text_in_a_spreadsheet():
    Path("names.txt").write_text('=1+1\n猫, "big"\n', encoding="utf-8")
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("file,a,b\n@x,0.9,0.1\n-2+3,0.2,0.8\n", encoding="utf-8")
    found = table("measure a.csv b.csv --probs --classes names.txt")
    assert found[["input", "prediction"]].to_numpy().tolist() == [["'@x", "'=1+1"], ["'-2+3", '猫, "big"']]


@pytest.mark.parametrize("out", ["", "--out old.csv"])
def test_a_fault_in_the_last_block_leaves_no_output(saved, out):
    np.save("z.npy", np.concatenate([saved.logits, np.full((1, 3, 4), np.nan)]))
    Path("old.csv").write_text("precious", encoding="utf-8")
    before = set(Path().iterdir())
    result = invoke(f"measure z.npy --logits {out}")
    assert "input 150" in str(result.exception)
    assert (result.stdout, Path("old.csv").read_text(encoding="utf-8")) == ("", "precious")
    assert set(Path().iterdir()) == before


def test_probabilities_as_logits_warn(saved):
    np.save("p.npy", special.softmax(saved.logits, axis=-1))
    with pytest.warns(UserWarning, match="p.npy was given as logits"):
        own_model.measure(["p.npy"], logits=True, out=Path("out.csv"))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("measure z.npy", "exactly one of --logits and --probs"),
        ("measure missing.npy --logits", "does not exist"),
        ("measure z.npy --logits -m EU(D4)", "No measure is called"),
        ("measure z.npy --logits --rule renyi", "renyi:ORDER"),
        ("measure z.npy --logits --smoothing 2", "smoothing"),
        ("measure m*.csv --logits --out m1.csv", "one of the input files"),
    ],
)
def test_refusals(command, cause):
    result = invoke(command)
    assert isinstance(result.exception, ValueError)
    assert cause in str(result.exception)
