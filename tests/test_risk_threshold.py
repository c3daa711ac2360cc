import numpy as np
import pytest
import torch
from scipy import stats

from uqbook.metrics import candidate_ranks, risk_threshold

pytestmark = pytest.mark.filterwarnings("error")

# Scores are uniform on [0, 1]. Each world gives the chance of an error at a score, and the error rate up to a score.
WORLDS = {
    "rising": (lambda s: 0.2 * s, lambda t: 0.1 * t),
    "just too high everywhere": (lambda s: 0.0501 + 0 * s, lambda t: 0.0501),
    "confident errors": (lambda s: 0.1 * (s < 0.3), lambda t: 0.1 * min(t, 0.3) / t),
    "a cliff": (lambda s: 1.0 * (s > 0.4), lambda t: max(t - 0.4, 0) / t),
}


def thresholds(chance, size, trials, score=lambda s: s, **options):
    rng = np.random.default_rng(0)
    draws = ((rng.random(size), rng.random(size)) for _ in range(trials))
    return np.array([risk_threshold(score(s), u >= chance(s), risk=0.05, **options) for s, u in draws])


@pytest.mark.parametrize("confidence", [0.95, 0.7])
@pytest.mark.parametrize("size", [60, 300, 2000])
@pytest.mark.parametrize("world", WORLDS)
def test_the_promise_fails_no_more_often_than_allowed(world, size, confidence):
    chance, rate = WORLDS[world]
    found = thresholds(chance, size, 400, confidence=confidence)
    failures = sum(rate(min(t, 1)) > 0.05 for t in found if t > 0)
    assert stats.binomtest(int(failures), 400, 1 - confidence, alternative="greater").pvalue > 0.01


def test_one_candidate_uses_up_the_whole_allowance():
    failed = thresholds(WORLDS["just too high everywhere"][0], 59, 2000) > 0
    assert failed.mean() == pytest.approx(0.9499**59, abs=0.012)


def test_the_promise_holds_with_ties():
    found = thresholds(WORLDS["rising"][0], 1000, 400, score=lambda s: np.ceil(7 * s))
    assert (found > 0).any()
    assert (0.1 * np.floor(found) / 7 > 0.05).mean() <= 0.05


def test_a_large_set_accepts_nearly_as_much_as_an_oracle():
    small, large = (thresholds(WORLDS["rising"][0], size, 5).clip(0).mean() for size in (2000, 200_000))
    assert small < 0.93 * 0.5 < large < 0.5


@pytest.mark.parametrize("seed", range(5))
def test_against_scipys_exact_intervals(seed):
    rng = np.random.default_rng(seed)
    scores = rng.random(900).round(2)
    correct = rng.random(900) > 0.3 * scores**2
    edges = np.append(np.sort(scores), np.inf)[candidate_ranks(900, 0.06, 0.9)]
    tests = [stats.binomtest((~correct)[scores < e].sum(), (scores < e).sum(), alternative="less") for e in edges]
    passed = [test.proportion_ci(1 - 0.1 / len(edges)).high <= 0.06 for test in tests]
    assert risk_threshold(scores, correct, 0.06, 0.9) == np.nextafter(edges[passed].max(), 0)


def test_it_takes_149_right_answers():
    assert 0.98**149 < 0.05 < 0.98**148
    assert risk_threshold(np.arange(148), np.ones(148)) == -np.inf
    assert risk_threshold(np.arange(149), np.ones(149)) == np.inf


@pytest.mark.parametrize(
    "dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64, torch.int64, torch.bool]
)
def test_the_first_rejected_score_stays_rejected_in_its_own_type(dtype):
    correct = torch.arange(1000) < 600
    scores = (3 * ~correct).to(dtype)
    for each in [scores] + ([] if dtype == torch.bfloat16 else [scores.numpy()]):
        assert (each <= risk_threshold(each, correct)).tolist() == correct.tolist()


def test_infinite_and_constant_scores():
    correct = np.arange(1000) < 600
    assert 1e300 < risk_threshold(np.where(correct, 0, np.inf), correct) < np.inf
    assert risk_threshold(np.zeros(1000), correct) == -np.inf


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"risk": 2}, "risk is a share"),
        ({"confidence": 1}, "confidence is a share"),
        ({"correct": [1, 0.5]}, r"correct\[1\] is 0.5"),
        ({"scores": [0, np.nan]}, "NaN has no rank"),
        ({"scores": [0]}, "one of each"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        risk_threshold(**{"scores": [0, 1], "correct": [1, 0]} | arguments)
