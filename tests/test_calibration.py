import crepes
import numpy as np
import pytest
import torch
from scipy import special

from uqbook.calibration import conformal_sets, conformal_threshold, temperature

pytestmark = pytest.mark.filterwarnings("error")


def calibrated(size, samples, seed=0):
    """Logits, and labels that follow their average."""
    rng = np.random.default_rng(seed)
    logits = 2 * rng.normal(size=(size, 1, 5)) + rng.normal(size=(size, samples, 5))
    return logits, rng.multinomial(1, special.softmax(logits, axis=-1).mean(axis=1)).argmax(axis=1)


@pytest.mark.parametrize(("samples", "factor"), [(1, 3), (4, 0.4)])
def test_the_temperature_undoes_a_known_factor(samples, factor):
    logits, labels = calibrated(10_000, samples)
    assert temperature(factor * logits, labels) == pytest.approx(factor, rel=0.04)


def test_the_temperature_is_where_torch_finds_no_gradient():
    logits, labels = map(torch.tensor, calibrated(300, 3))
    found = torch.tensor(temperature(5 * logits, labels), requires_grad=True)
    torch.nn.functional.nll_loss((5 * logits / found).softmax(-1).mean(1).log(), labels).backward()
    assert abs(found.grad) < 1e-5


def test_temperatures_at_the_edges():
    logits, labels = calibrated(100, 1)
    assert temperature(logits, logits[:, 0].argmax(axis=1)) == 1 / 64
    assert temperature(logits, logits[:, 0].argmin(axis=1)) == 64
    assert temperature(np.where(logits == logits.max(axis=-1, keepdims=True), 0, -np.inf), labels) == 1
    hopeless = np.append(logits, [[[0, -np.inf, 0, 0, 0]]], axis=0)
    assert temperature(hopeless, [*labels, 1]) == pytest.approx(temperature(logits[:, 0] + 1e4, labels))


@pytest.mark.parametrize("size", [3, 10, 57, 500])
@pytest.mark.parametrize("coverage", [0.613, 0.907, 0.985])
@pytest.mark.parametrize("votes", [False, True])
def test_the_sets_are_those_of_crepes(size, coverage, votes):
    logits, labels = calibrated(size + 200, 8)
    probs = np.eye(5)[logits.argmax(axis=-1)] if votes else special.softmax(logits, axis=-1)
    strangeness = 1 - probs.mean(axis=1)
    theirs = crepes.ConformalClassifier().fit(strangeness[np.arange(size), labels[:size]])
    expected = theirs.predict_p(strangeness[size:], smoothing=False) > 1 - coverage
    ours = conformal_sets(probs[size:], conformal_threshold(probs[:size], labels[:size], coverage))
    np.testing.assert_array_equal(ours, expected)


@pytest.mark.parametrize(("size", "coverage", "held"), [(9, 0.9, 9), (8, 0.9, 9), (19, 0.8, 16), (20, 0.8, 17)])
def test_each_input_in_turn_as_the_new_one(size, coverage, held):
    logits, labels = calibrated(size + 1, 2)
    probs = special.softmax(logits, axis=-1)
    cuts = [conformal_threshold(np.delete(probs, n, 0), np.delete(labels, n), coverage) for n in range(size + 1)]
    assert sum(conformal_sets(probs, cut)[n, labels[n]] for n, cut in enumerate(cuts)) == held


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (temperature, ([0.0, 1.0], [0]), "has shape"),
        (temperature, ([[0, 1], [0, np.nan]], [0, 1]), r"logits\[1\] has NaN"),
        (temperature, ([[0, 1]], [0, 1]), "there are 1 inputs"),
        (temperature, ([[0, 1]], [-1]), r"labels\[0\] is no class"),
        (conformal_threshold, ([[0, 1]], [0.5]), "is no class"),
        (conformal_threshold, ([[2, -1]], [0]), "take their softmax"),
        (conformal_threshold, ([[0, 1]], [0], 90), "coverage is a share"),
        (conformal_sets, ([[0, np.nan]], 0.1), "does not hold probabilities"),
        (conformal_sets, ([[0, 1]], np.nan), "threshold is the probability"),
    ],
)
def test_bad_input(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)
