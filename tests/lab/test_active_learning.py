from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import special, stats

from uqbook.lab.datasets.images import Split
from uqbook.lab.engine import checkpoints
from uqbook.lab.engine.jobs import Workspace
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.recipes import Recipe
from uqbook.lab.studies import active_learning
from uqbook.lab.studies.active_learning import STRATEGIES, Budget, Campaign, acquisition_scores, campaigns

ENSEMBLE = Campaign(
    Split("mnist", "train", 100, packed=True),
    Split("mnist", "test", 30, packed=True),
    Budget(start_per_class=1, step=4, rounds=3, candidates=40),
    Recipe(2, 8, 0.01, "adam"),
    epoch_size=16,
    seed=0,
    members=2,
)
DROPOUT = replace(ENSEMBLE, members=1, dropout=0.2, passes=4, further_epochs=1)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path, tmp_path)


def test_each_strategy_scores_its_own_networks_by_its_own_formula():
    logits = torch.randn(7, 5, 3, 4, dtype=torch.float64)
    p = special.softmax(logits.numpy(), -1)
    mean = p.mean(2, keepdims=True)
    aleatoric = stats.entropy(p, axis=-1).mean(2)
    pairs = special.rel_entr(p[:, :, :, None], p[:, :, None]).sum(-1).mean((2, 3))
    expected = {
        "TU(B/C2)": stats.entropy(mean[:, :, 0], axis=-1),
        "TU(B/C3)": aleatoric + pairs,
        "AU(C)": aleatoric,
        "EU(B3)": special.rel_entr(mean, p).sum(-1).mean(2),
        "EU(C2)": special.rel_entr(p, mean).sum(-1).mean(2),
        "EU(C3)": pairs,
    }
    scores = acquisition_scores(logits)
    assert scores.shape == (7, 5)
    for row, name in enumerate(STRATEGIES[:-1]):
        np.testing.assert_allclose(scores[row], expected[name][row], rtol=1e-9)


@pytest.mark.parametrize("campaign", [ENSEMBLE, DROPOUT])
def test_strategies_start_alike_and_never_buy_a_label_twice(campaign, workspace):
    result, y = workspace.get(campaign), workspace.get(campaign.images)["y"]
    assert result["labels"].tolist() == [10, 14, 18]
    assert (y[result["labelled"][:, :10]] == torch.arange(10)).all()
    assert len(result["accuracy"][:, 0].unique()) == 1
    assert [len(own.unique()) for own in result["labelled"]] == [18] * 7
    assert len(result["labelled"].unique(dim=0)) > 3
    assert (result["accuracy"].shape, result["wrong"].shape, result["fit"].shape) == ((7, 3), (7, 8), (7,))


def test_the_highest_scores_are_bought_and_held_out_images_never(workspace, monkeypatch):
    def brightness(self, x, masks):
        return x.sum((1, 2, 3)).float()[None, :, None, None].expand(self.count, -1, len(masks), 10)

    monkeypatch.setattr(active_learning.SideBySide, "logits", brightness)
    monkeypatch.setattr(active_learning, "acquisition_scores", lambda logits: logits[:, :, 0, 0])
    campaign = replace(DROPOUT, budget=Budget(1, 4, 3), recipe=replace(DROPOUT.recipe, held_out=0.2))
    labelled, x = workspace.get(campaign)["labelled"][0].tolist(), workspace.get(campaign.images)["x"]
    pool = set(torch.randperm(100, generator=torch.Generator().manual_seed(0))[:80].tolist())
    assert set(labelled) <= pool
    assert labelled[10:] == sorted(pool - set(labelled[:10]), key=lambda i: -x[i].sum())[:8]


def test_each_strategy_trains_on_its_own_labels_evenly(workspace, monkeypatch):
    orders = []
    monkeypatch.setattr(active_learning, "train", lambda networks, recipe, x, y, order, _: orders.append(order))
    labelled = workspace.get(ENSEMBLE)["labelled"]
    for network in range(14):
        seen, counts = orders[-1][..., network].unique(return_counts=True)
        assert seen.tolist() == sorted(labelled[network // 2].tolist())
        assert counts.max() - counts.min() <= 1


@pytest.mark.parametrize("campaign", [ENSEMBLE, DROPOUT])
def test_an_interrupted_campaign_repeats_one_round_and_ends_the_same(campaign, tmp_path, monkeypatch):
    whole, train, calls = Workspace(tmp_path, tmp_path / "whole").get(campaign), active_learning.train, []

    def interrupted(*arguments):
        calls.append(train(*arguments))
        if len(calls) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(active_learning, "train", interrupted)
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    with pytest.raises(KeyboardInterrupt):
        Workspace(tmp_path, tmp_path).get(campaign)
    resumed = Workspace(tmp_path, tmp_path).get(campaign)
    assert len(calls) == 4
    assert all(torch.equal(resumed[name], whole[name]) for name in whole if name != "seconds")


def test_the_paper_profile_is_the_authors_recipe_and_runs(workspace):
    study = campaigns(Lab("paper", data=workspace.data))
    assert len(study) == 2 * 2 * 5
    ensemble, dropout = study["ensemble", "mnist", 0], study["dropout", "fashion-mnist", 0]
    assert (ensemble.members, dropout.passes, dropout.dropout, ensemble.further_epochs) == (5, 50, 0.2, 0)
    budgets = ensemble.budget, dropout.budget
    assert [10 * each.start_per_class + (each.rounds - 1) * each.step for each in budgets] == [300, 1000]
    assert ensemble.seconds(workspace) > dropout.seconds(workspace) > 0
    small = {name: getattr(ENSEMBLE, name) for name in ("images", "test", "epoch_size")}
    for campaign in (ensemble, dropout):
        campaign = replace(campaign, recipe=replace(campaign.recipe, epochs=1), budget=Budget(1, 5, 2), **small)
        assert workspace.get(campaign)["labels"].tolist() == [10, 15]


def test_at_cpu_only_the_dropout_network_for_clothes_trains_longer(workspace):
    study = campaigns(Lab("cpu", data=workspace.data))
    sizes = {setting[:2]: campaign.epoch_size for setting, campaign in study.items()}
    assert sizes["dropout", "fashion-mnist"] == 3 * sizes["ensemble", "fashion-mnist"]
    assert sizes["dropout", "mnist"] == sizes["ensemble", "mnist"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda: {"budget": Budget(1, 50, 3)}, "too small"),
        (lambda: {"budget": Budget(10, 1, 2)}, "too small"),
        (lambda: {"budget": Budget(1, 4, 3, candidates=5)}, "at least 18"),
        (lambda: {"budget": Budget(1, 0, 3)}, "one label a step"),
        (lambda: {"members": 1}, "two members"),
        (lambda: {"recipe": Recipe(1, 8, 0.1, flip="random")}, "without shifts or flips"),
        (lambda: {"recipe": Recipe(3, 8, 1e30)}, "diverged"),
    ],
)
def test_impossible_settings_are_refused(changes, message, workspace):
    with pytest.raises(ValueError, match=message):
        workspace.get(replace(ENSEMBLE, **changes()))
