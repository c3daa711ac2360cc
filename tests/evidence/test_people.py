import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import roc_auc_score

from uqbook.evidence import people
from uqbook.evidence.intervals import select


def test_divergence_and_distance_by_pencil():
    probs, counts = np.array([[[0.9, 0.1], [0.7, 0.3]]]), np.array([[3, 0]])
    assert people.divergence(probs, counts) == pytest.approx(0.8 * np.log(0.8 / 0.875) + 0.2 * np.log(0.2 / 0.125))
    assert people.distance(probs, counts) == pytest.approx(0.08)


def test_the_same_votes_for_other_classes_tie_exactly():
    rng = np.random.default_rng(0)
    assert (
        len(set(people.vote_entropy(np.array([rng.permutation([30, 11, 5, 3, 2, *[0] * 5]) for _ in range(99)])))) == 1
    )


@pytest.mark.parametrize("concentration", [0.02, 0.3, 3])
def test_the_ceiling_is_near_the_truths_own_correlation(concentration):
    rng = np.random.default_rng(0)
    truth = rng.dirichlet([concentration] * 10, 4000)
    counts = rng.multinomial(51, truth)
    between = stats.spearmanr(*map(people.vote_entropy, people.halves(counts, rng))).statistic
    real = stats.spearmanr(stats.entropy(truth, axis=1), people.vote_entropy(counts)).statistic
    assert people.ceiling(between) == pytest.approx(real, abs=0.06)


def test_scores_agree_with_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    shared = 5 * rng.normal(size=(200, 1, 4))
    logits, strange = shared + rng.normal(size=(200, 3, 4)), rng.normal(size=(50, 3, 4))
    counts = rng.multinomial(51, special.softmax(shared[:, 0], -1))
    table = select(people.scores(logits, counts, {"noise": strange}, 2), resample=0, measure="AU(C)")
    ours, theirs = (stats.entropy(special.softmax(z, -1), axis=-1).mean(1) for z in (logits, strange))
    votes = stats.entropy(counts, axis=1).round(12)
    assert select(table, against=people.VOTE_ENTROPY)["value"].item() == pytest.approx(stats.spearmanr(ours, votes)[0])
    disputed = ours[np.argsort(votes)[-20:]]
    expected = roc_auc_score([0] * 20 + [1] * 50, [*disputed, *theirs])
    assert select(table, inputs="disputed")["value"].item() == pytest.approx(expected)
