import numpy as np
import pytest
import safetensors.torch
import torch

from uqbook.files import arrays
from uqbook.files.arrays import read_array
from uqbook.files.locations import locate

VALUES = np.random.default_rng(0).normal(size=(40, 3, 5)).astype(np.float32)
SAVERS = {
    "npy": lambda path: np.save(path, VALUES),
    "npz": lambda path: np.savez_compressed(path, VALUES),
    "pt": lambda path: torch.save(torch.tensor(VALUES, requires_grad=True), path),
    "pth": lambda path: torch.save({"logits": torch.tensor(VALUES)}, path),
    "safetensors": lambda path: safetensors.torch.save_file({"logits": torch.tensor(VALUES)}, path),
}


@pytest.mark.parametrize("kind", SAVERS)
def test_round_trip(tmp_path, kind):
    SAVERS[kind](tmp_path / f"a.{kind}")
    np.testing.assert_array_equal(read_array(locate(tmp_path / f"a.{kind}")), VALUES)


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.99])
@pytest.mark.parametrize("kind", SAVERS)
def test_truncated(tmp_path, kind, kept):
    path = tmp_path / f"a.{kind}"
    SAVERS[kind](path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=rf"a\.{kind} is truncated"):
        read_array(locate(path))


@pytest.mark.parametrize("kind", ["npz", "pt", "safetensors"])
def test_size_limit(tmp_path, monkeypatch, kind):
    SAVERS[kind](tmp_path / f"a.{kind}")
    monkeypatch.setattr(arrays, "MAX_LOADED_BYTES", 100)
    with pytest.raises(ValueError, match="streamed"):
        read_array(locate(tmp_path / f"a.{kind}"))


@pytest.mark.parametrize(("kind", "save"), [("pt", torch.save), ("safetensors", safetensors.torch.save_file)])
def test_bfloat16_by_name(tmp_path, kind, save):
    half = torch.tensor(VALUES).bfloat16()
    save({"probs": half, "labels": torch.arange(3)}, tmp_path / f"a.{kind}")
    np.testing.assert_array_equal(read_array(locate(f"{tmp_path}/a.{kind}:probs")), half.float().numpy())


def test_archive_of_several_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", logits=VALUES, labels=[1, 2])
    assert read_array(locate(f"{tmp_path}/a.npz:labels")).tolist() == [1, 2]
    with pytest.raises(ValueError, match=r"several arrays: logits, labels.*a\.npz:logits"):
        read_array(locate(tmp_path / "a.npz"))
    with pytest.raises(ValueError, match="no array 'y'"):
        read_array(locate(f"{tmp_path}/a.npz:y"))


@pytest.mark.parametrize(
    ("kind", "save"),
    [
        ("pt", lambda path, x: torch.save(x, path)),
        ("pt", lambda path, x: torch.save(np.array([x]), path)),
        ("npy", np.save),
        ("npz", np.savez),
    ],
)
def test_pickled_code_is_never_run(tmp_path, kind, save):
    class Marker:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    save(tmp_path / f"a.{kind}", Marker())
    with pytest.raises(ValueError, match="pickled"):
        read_array(locate(tmp_path / f"a.{kind}"))
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_with_numpy_values(tmp_path, capsys):
    stored = {"accuracy": np.float64(0.8), "epoch": 3, "odd": np.dtype("f4"), "logits": torch.tensor(VALUES)}
    torch.save(stored, tmp_path / "a.pt")
    np.testing.assert_array_equal(read_array(locate(tmp_path / "a.pt")), VALUES)
    assert "Left out: 'accuracy', 'epoch', 'odd'." in capsys.readouterr().err


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (np.asfortranarray(VALUES.astype(">f8")), VALUES),
        (np.array(["cat", "猫"]), ["cat", "猫"]),
        (list(np.arange(3)), [0, 1, 2]),
        (list(torch.arange(3)), [0, 1, 2]),
        (torch.arange(5).split(2), range(5)),
    ],
)
def test_arrays_and_lists_in_a_checkpoint(tmp_path, stored, expected):
    torch.save({"x": stored, "objects": np.array([None, "a"])}, tmp_path / "a.pt")
    np.testing.assert_array_equal(read_array(locate(f"{tmp_path}/a.pt:x")), expected)


def test_appended_batches_are_not_dropped(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        np.save(file, VALUES)
        np.save(file, VALUES)
    with pytest.raises(ValueError, match="bytes after its array"):
        read_array(locate(tmp_path / "a.npy"))
