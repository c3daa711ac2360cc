import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch

from uqbook.files import predictions as module
from uqbook.files.locations import expand, locate, ordered_like
from uqbook.files.predictions import from_array, read_predictions

pytestmark = pytest.mark.filterwarnings("error")

Z = np.random.default_rng(0).normal(size=(30, 4, 5))


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_INPUTS", 7)

    def read(*arrays, probs=False, **options):
        for number, array in enumerate(arrays):
            np.save(tmp_path / f"m{number}.npy", array)
        return whole(read_predictions(expand(tmp_path), probs=probs, **options))

    return read


def whole(predictions):
    return np.concatenate([block for _, block in predictions.blocks()])


@pytest.mark.parametrize(
    ("arrays", "axes"),
    [
        ([Z], {}),
        ([np.asfortranarray(Z).astype(">f8")], {}),
        ([Z.transpose(1, 0, 2)], {"sample_axis": 0}),
        ([Z.transpose(0, 2, 1)], {"sample_axis": -1, "class_axis": 1}),
        ([Z.reshape(2, 3, 5, 4, 5).transpose(0, 3, 4, 1, 2)], {"sample_axis": 1, "class_axis": 2}),
        ([Z[:, n] for n in range(4)], {}),
        ([Z[:, n].reshape(2, 3, 5, 5).transpose(0, 3, 1, 2) for n in range(4)], {"class_axis": 1}),
    ],
)
def test_layouts(read, arrays, axes):
    np.testing.assert_array_equal(read(*arrays, **axes), Z)


@pytest.mark.parametrize(
    ("arrays", "options", "cause"),
    [
        ([Z[:, 0], Z[:-1, 1]], {}, r"different shapes.*m1.npy has \(29, 5\).*m0.npy has \(30, 5\)"),
        ([Z[:, 0, 0]], {}, "binary model"),
        ([Z[..., :1]], {}, "one class"),
        ([Z[None]], {}, r"Name its axes: --sample-axis -2 for \(inputs, positions, samples"),
        ([Z, Z], {}, "one stacked file alone"),
        ([Z], {"sample_axis": 3}, "cannot be 3"),
        ([Z], {"sample_axis": 2}, "both axis 2"),
        ([Z[:0]], {}, "is empty"),
        ([Z.astype(complex)], {}, "real numbers"),
        ([Z], {"probs": True}, "no probability"),
        ([np.full((3, 2, 4), 0.2449)], {"probs": True}, "sum to 0.9796"),
        ([np.full((3, 2, 4), -np.inf)], {}, "no distribution"),
    ],
)
def test_refusals(read, arrays, options, cause):
    with pytest.raises(ValueError, match=cause):
        read(*arrays, **options)


def test_a_bad_value_is_placed_in_the_file_and_not_in_its_block(read):
    spoilt = Z.copy()
    spoilt[23, 2, 1] = np.nan
    with pytest.raises(ValueError, match=r"m0.npy: input 23, sample 2 .*NaN"):
        read(spoilt)


def test_samples_first_is_noticed(read):
    with pytest.warns(UserWarning, match="--sample-axis 0"):
        read(Z.transpose(1, 0, 2))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_rough_16_bit_probabilities_are_renormalised(dtype):
    probs = torch.full((3, 2, 4), 0.245).to(dtype)
    np.testing.assert_allclose(whole(from_array(probs, "p", probs=True)), 0.25)


def test_probabilities_as_logits_are_doubted():
    probs = torch.tensor(Z).softmax(-1)
    assert "pass them as probs" in from_array(probs, "p", probs=False).doubt()
    assert from_array(probs.log(), "p", probs=False).doubt() is None


def test_members_are_matched_by_column_name_and_must_agree_on_rows(tmp_path):
    first, second = (pd.DataFrame(Z[:, n], columns=list("abcde")) for n in range(2))
    first.to_csv(tmp_path / "0.csv")
    second[list("cabed")].to_csv(tmp_path / "1.csv")
    predictions = read_predictions(expand(tmp_path), probs=False)
    np.testing.assert_array_equal(whole(predictions), Z[:, :2])
    np.testing.assert_array_equal(whole(predictions.in_order(list("edcba"))), Z[:, :2, ::-1])
    second[::-1].to_csv(tmp_path / "1.csv")
    with pytest.raises(ValueError, match="different inputs: row 1 is '29'"):
        read_predictions(expand(tmp_path), probs=False)


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        ("id", "id", range(30)),
        ("ImageId", "file", range(30)),
        ("text", "text", [f"t{i}" for i in range(30)]),
        ("label", "label", [0, 1, 2] * 10),
    ],
)
def test_shuffled_rows_are_noticed_by_any_column(tmp_path, first, second, values):
    pd.DataFrame(Z[:, 0]).assign(**{first: values}, run_id=1).to_csv(tmp_path / "0.csv")
    table = pd.DataFrame(Z[:, 1]).assign(**{second: values}, run_id=2)
    table.to_csv(tmp_path / "1.csv")
    np.testing.assert_array_equal(whole(read_predictions(expand(tmp_path), probs=False)), Z[:, :2])
    table[::-1].reset_index(drop=True).to_csv(tmp_path / "1.csv")
    with pytest.raises(ValueError, match="different inputs: row 1"):
        read_predictions(expand(tmp_path), probs=False)


def test_names_match_without_case_and_prefix(tmp_path):
    pd.DataFrame(Z[:, 0], columns=list("abcde")).to_csv(tmp_path / "0.csv")
    pd.DataFrame(Z[:, 1, ::-1], columns=[f"logit_{c}" for c in "EDCBA"]).to_csv(tmp_path / "1.csv")
    np.testing.assert_array_equal(whole(read_predictions(expand(tmp_path), probs=False)), Z[:, :2])
    pd.DataFrame(Z[:, 1], columns=list("bacdf")).to_csv(tmp_path / "1.csv")
    with pytest.raises(ValueError, match="in another place"):
        read_predictions(expand(tmp_path), probs=False)


@pytest.mark.parametrize(
    ("lists", "reading"),
    [
        ([torch.tensor(Z).unbind(1)], "members"),
        ([torch.tensor(Z).split(8)], "batches"),
        ([member.split(10) for member in torch.tensor(Z).unbind(1)], "batches"),
    ],
)
def test_lists_of_tensors(tmp_path, lists, reading):
    for number, tensors in enumerate(lists):
        torch.save(list(tensors), tmp_path / f"m{number}.pt")
    with pytest.warns(UserWarning, match=f"were read as {reading}"):
        np.testing.assert_array_equal(whole(read_predictions(expand(tmp_path), probs=False)), Z)


def test_unequal_tensors_could_be_members_or_batches(tmp_path):
    torch.save([torch.zeros(4, 3), torch.zeros(3, 3)], tmp_path / "a.pt")
    with pytest.raises(ValueError, match=r"torch\.stack.*torch\.cat"):
        read_predictions(expand(tmp_path), probs=False)


def test_strays_in_a_folder(tmp_path, capsys):
    for name in ("m0.npy", "m1.npy", "m2.parquet", "vit.npy"):
        (tmp_path / name).write_bytes(b"x")
    with pytest.warns(UserWarning, match="vit.npy is not named like the other members"):
        assert len(expand(tmp_path)) == 3
    assert "Left out: m2.parquet." in capsys.readouterr().err
    (tmp_path / "vit.npy").rename(tmp_path / "ood.npy")
    with pytest.raises(ValueError, match="ood.npy is not named like the other members"):
        expand(tmp_path)


@pytest.mark.parametrize(
    ("members", "strays"),
    [
        ("resnet vit convnext", "ensemble_mean ood"),
        ("test0 test1 test2", "ood0 ood1 ood2"),
        ("test", "val"),
        ("ensemble_a ensemble_b", "ensemble_mean"),
        ("resnet_ood vit_avgpool_ood label_smoothing_ood", "ood_labels"),
    ],
)
def test_a_folder_of_members_and_other_files_is_refused(tmp_path, members, strays):
    for name in members.split():
        (tmp_path / f"{name}.csv").write_bytes(b"x")
    assert len(expand(tmp_path)) == len(members.split())
    for name in strays.split():
        (tmp_path / f"{name}.csv").write_bytes(b"x")
    with pytest.raises(ValueError, match=".*".join([*strays.split(), "not named like"])):
        expand(tmp_path)


def test_a_pattern_follows_the_order_in_which_the_shell_listed_the_members(tmp_path):
    for name in ("id1", "id2", "id10", "ood1", "ood2", "ood10"):
        np.save(tmp_path / name, Z[:, 0])
    by_shell = [locate(tmp_path / f"id{n}.npy") for n in (1, 10, 2)]
    assert [file.path.stem for file in ordered_like(expand(tmp_path / "ood*"), by_shell)] == ["ood1", "ood10", "ood2"]


def test_npy_files_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "BLOCK_VALUES", 2**15)
    np.save(tmp_path / "a.npy", np.ones((10, 4000, 100), dtype=np.float32))
    tracemalloc.start()
    try:
        predictions = read_predictions([locate(tmp_path / "a.npy")], probs=False, sample_axis=0)
        total = sum(block.sum(dtype=float) for _, block in predictions.blocks())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert total == 4_000_000
    assert peak < (tmp_path / "a.npy").stat().st_size / 10


def test_the_readers_do_not_import_torch():
    code = "import sys, uqbook.files.labels, uqbook.files.names, uqbook.files.ood; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
