"""Arrays as users hold them give the result of a clean one, or a message that names the fault."""

import math
import re

import numpy as np
import pytest
import torch
from scipy.special import softmax

import uqbook
from uqbook.measures import streaming
from uqbook.measures.arrays import as_numpy
from uqbook.measures.sample_sets import SampleSet

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.usefixtures("route")]

LOGITS = np.random.default_rng(0).integers(-40, 40, (6, 4, 5)) / 8  # exact in every floating-point type


def stacked(**arguments):
    return np.stack([as_numpy(value) for value in uqbook.decompose(**arguments).values()])


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "lists": lambda z: z.tolist(),
    "list of arrays": list,
    "float16": lambda z: z.astype(np.float16),
    "long double": lambda z: z.astype(np.longdouble),
    "big-endian": lambda z: z.astype(">f4"),
    "big-endian double": lambda z: z.astype(">f8"),
    "read-only": read_only,
    "Fortran order": np.asfortranarray,
    "negative strides": lambda z: z[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "gaps": lambda z: z.repeat(2, axis=-1)[..., ::2],
    "tensor": torch.tensor,
    "bfloat16": lambda z: torch.tensor(z).bfloat16(),
    "transposed tensor": lambda z: torch.tensor(z.T.copy()).permute(2, 1, 0),
    "requires_grad": lambda z: torch.tensor(z, requires_grad=True) * 1,
    "list of tensors": lambda z: list(torch.tensor(z, requires_grad=True)),
}


@pytest.mark.parametrize("rule", ["log", "brier"])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_an_array(form, rule):
    plain = {"logits": LOGITS, "truth": LOGITS[:, 1:3], "predictor": -LOGITS[:, :1]}
    formed = {name: form(value) for name, value in plain.items()}
    plain["predictor"], formed["predictor"] = -LOGITS[:, 0], form(-LOGITS[None, :, 0])[0]
    np.testing.assert_allclose(stacked(rule=rule, **formed), stacked(rule=rule, **plain), rtol=1e-12)


def test_integers():
    whole = (8 * LOGITS).astype(np.int16)
    for logits in (whole, torch.from_numpy(whole)):
        np.testing.assert_array_equal(stacked(logits=logits), stacked(logits=8 * LOGITS))


def test_a_tensor_gives_tensors_and_an_array_arrays():
    value = uqbook.decompose(logits=torch.tensor(LOGITS, dtype=torch.float32))["EU(C2)"]
    assert (value.dtype, value.shape, value.requires_grad) == (torch.float64, (6,), False)
    value = uqbook.decompose(logits=LOGITS.astype(np.float32))["EU(C2)"]
    assert (type(value), value.dtype, value.shape) == (np.ndarray, np.float64, (6,))


@pytest.mark.parametrize("rule", ["log", "brier"])
@pytest.mark.parametrize("units", ["logits", "probs"])
def test_the_input_is_left_alone(units, rule):
    values = softmax(LOGITS, axis=-1)
    before = values.copy()
    uqbook.decompose(**{units: values}, predictor=values[:, 1].copy(), rule=rule)
    np.testing.assert_array_equal(values, before)


@pytest.mark.parametrize("shape", [(0, 4, 5), (3, 0, 4, 5)])
def test_no_inputs(shape):
    assert stacked(logits=np.zeros(shape)).shape == (21, *shape[:-2])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_probabilities_are_renormalised(dtype):
    probs = torch.tensor(LOGITS).softmax(-1).to(dtype)
    sums = probs.double().sum(-1, keepdim=True)
    assert (sums - 1).abs().max() > 1e-4
    for stored in (probs, probs.float().numpy()):
        np.testing.assert_allclose(stacked(probs=stored), stacked(probs=probs.double() / sums), rtol=1e-10)


@pytest.mark.parametrize("budget", [1, 100, 250, 600])
def test_per_pixel_input_in_chunks_of_any_size(monkeypatch, budget):
    images = np.random.default_rng(1).standard_normal((2, 4, 5, 3, 6))
    images[1, 2, 3, 1, 4] = -np.inf
    rows = images.transpose(0, 3, 4, 1, 2).reshape(-1, 4, 5)
    expected = stacked(logits=rows, predictor=2 * rows[:, 1], truth=rows[:, 1:]).reshape(21, 2, 3, 6)
    monkeypatch.setattr(streaming, "CHUNK_IN_KERNEL", budget)
    for predictor in (2 * images[:, 1], 2 * np.moveaxis(images[:, 1], 1, -1)):
        result = stacked(logits=images, predictor=predictor, truth=images[:, 1:], sample_axis=1, class_axis=2)
        np.testing.assert_allclose(result, expected, rtol=1e-10)


def test_samples_first():
    np.testing.assert_allclose(stacked(logits=LOGITS.swapaxes(0, 1), sample_axis=0), stacked(logits=LOGITS))


def test_one_reference_for_all_inputs():
    result = uqbook.decompose(logits=LOGITS, reference=[0, 0, 0, 0, 0])
    np.testing.assert_allclose(result["TU(C1)"], math.log(5))


def test_a_memory_mapped_file_is_never_copied_whole(tmp_path, monkeypatch):
    logits = np.random.default_rng(2).standard_normal((300, 4, 5)).astype(">f4")
    np.save(tmp_path / "logits.npy", logits)
    expected = stacked(logits=logits)
    sizes, numbers = [], SampleSet.numbers
    monkeypatch.setattr(streaming, "CHUNK_IN_KERNEL", 500)
    monkeypatch.setattr(SampleSet, "numbers", lambda *chunk: sizes.append(numbers(*chunk).size) or numbers(*chunk))
    np.testing.assert_allclose(stacked(logits=np.load(tmp_path / "logits.npy", mmap_mode="r")), expected, rtol=1e-10)
    assert max(sizes) <= 500 < sum(sizes) == logits.size


def test_a_vocabulary_of_50_000():
    logits = np.zeros((2, 2, 50_000), dtype=np.float32)
    logits[:, 1, 25_000:] = -np.inf
    logits[1, 1, 25_000:] = -200
    result = uqbook.decompose(logits=logits, predictor=1, reference=0)
    np.testing.assert_allclose(result["AU(A)"], math.log(25_000), rtol=1e-13)
    np.testing.assert_allclose(result["EU(A1)"], math.log(2), rtol=1e-12)


def spoiled(values, position, value):
    values = values.copy()
    values[position] = value
    return values


PROBS = softmax(LOGITS, axis=-1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"logits": spoiled(LOGITS, np.s_[4:, 2, 3], np.nan)}, "logits[4, 2, 3] is NaN"),
        ({"logits": torch.tensor(spoiled(LOGITS, (5, 0, 1), np.inf))}, "logits[5, 0, 1] is +inf"),
        ({"logits": spoiled(LOGITS, (3, 1), -np.inf)}, "logits[3, 1, :] is -inf for every class"),
        ({"probs": spoiled(PROBS, (4, 2, 3), np.nan)}, "probs[4, 2, 3] is NaN"),
        (
            {"probs": [[0.5, 0.5], [1.5, -0.5]]},
            "probs[1, 1] is -0.5, but a probability cannot be negative. If these are",
        ),
        ({"probs": [[0.5, 0.5], [2, 3]]}, "probs[1, :] sums to 5, not 1"),
        ({"probs": [[0.5, 0.48]]}, "probs[0, :] sums to 0.98"),
        ({"logits": spoiled(LOGITS, (4, 2, 3), np.nan).T, "sample_axis": 1, "class_axis": 0}, "logits[3, 2, 4] is NaN"),
        ({"logits": LOGITS, "truth": spoiled(LOGITS, (5, 3, 0), np.nan)}, "truth[5, 3, 0] is NaN"),
        ({"logits": LOGITS, "predictor": spoiled(LOGITS[:, 0], (5, 2), np.nan)}, "predictor[5, 2] is NaN"),
        ({"probs": PROBS, "reference": [1, 1, 1, 1, 1]}, "reference[:] sums to 5"),
        ({"logits": LOGITS, "predictor": LOGITS[:5, 0]}, "predictor has shape (5, 5), but needs (6, 5)"),
        ({"logits": LOGITS, "predictor": 4}, "predictor=4 is not an index into the 4 samples"),
        ({"logits": LOGITS, "predictor": 1.0}, "predictor=1.0 is not an index"),
        ({"logits": LOGITS, "truth": LOGITS[:, :2], "reference": 2}, "the 2 samples of truth"),
        ({"logits": np.zeros((2, 3, 3)), "predictor": np.eye(3), "sample_axis": 0, "class_axis": 1}, "could be last"),
        ({"logits": [1.0, 2.0]}, "shape (2,), but needs (..., samples, classes)"),
        ({"logits": np.zeros((3, 0, 5))}, "no samples"),
        ({"logits": np.zeros((3, 4, 1))}, "fewer than two classes"),
        ({"logits": LOGITS, "sample_axis": 3}, "sample_axis=3 is not an axis"),
        ({"logits": LOGITS, "class_axis": 1}, "both axis 1"),
        ({"logits": [[1, 2], [1, 2, 3]]}, "same shape"),
        ({"logits": [torch.zeros(2), torch.zeros(3)]}, "same shape"),
        ({"logits": [["a", "b"]]}, "real numbers"),
        ({"logits": LOGITS + 1j}, "real numbers"),
        ({"logits": np.ma.masked_less(LOGITS, 0)}, "masked"),
    ],
)
def test_the_message_names_the_cause_and_the_place(monkeypatch, arguments, message):
    monkeypatch.setattr(streaming, "CHUNK_IN_KERNEL", 80)
    with pytest.raises(ValueError, match=re.escape(message)):
        uqbook.decompose(**arguments)
