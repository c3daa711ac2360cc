from types import SimpleNamespace

import numpy as np
import pytest
import torch

from uqbook.lab.datasets.ambiguous import Ambiguous, stratified


def choose(members, count, labels, filtered=True):
    """Candidate n is an image of one pixel with the value n."""
    judged = SimpleNamespace(images="candidates")
    logits, x = torch.tensor(members).log(), torch.arange(len(members)).view(-1, 1, 1, 1)
    workspace = SimpleNamespace(get=lambda job: {"logits": logits} if job is judged else {"x": x})
    return Ambiguous(judged, count, labels, 0, filtered).compute(workspace)


SURE, UNSURE, DISPUTED = [[0.999, 0.001]] * 2, [[0.75, 0.25], [0.65, 0.35]], [[0.9, 0.1], [0.1, 0.9]]


def test_only_an_agreed_doubt_is_kept_and_its_labels_follow_the_average():
    kept = choose([SURE, DISPUTED, UNSURE], count=1, labels=4000)
    assert kept["chosen"].tolist() == [2] and kept["x"].unique().tolist() == [2]
    assert kept["y"].float().mean().item() == pytest.approx(0.3, abs=0.025)


def test_without_the_filter_disputed_images_stay_and_rows_follow_their_images():
    kept = choose([SURE, DISPUTED, UNSURE], count=2, labels=2, filtered=False)
    assert kept["x"].flatten().tolist() in ([1, 1, 2, 2], [2, 2, 1, 1])


def test_too_few_candidates_are_refused_with_the_remedy():
    with pytest.raises(ValueError, match="Only 1 of 3 .* 2 are needed: raise"):
        choose([SURE, DISPUTED, UNSURE], count=2, labels=1)


def test_a_bin_32_times_as_full_gets_twice_the_quota_and_nothing_repeats():
    entropy = np.repeat([0.1, 1.5], [640_000, 20_000])
    chosen = stratified(entropy, np.ones(len(entropy), bool), 3000, np.random.default_rng(0))
    assert len(set(chosen)) == 3000
    assert np.mean(entropy[chosen] > 1) == pytest.approx(1 / 3, abs=0.03)
