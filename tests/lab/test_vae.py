import pytest
import torch
from torch.distributions import Bernoulli, Normal, kl_divergence

from uqbook.lab.datasets.images import Split
from uqbook.lab.datasets.vae import VAE, Mixtures, TrainedVAE, decode_mixtures, draw_parents
from uqbook.lab.engine.jobs import Workspace

DIGITS = Split("mnist", "train", 128, packed=True)


def test_the_loss_is_the_negative_elbo_of_torch_distributions():
    model, x = VAE(16), torch.rand(5, 16)
    mean, log_variance = model.encoder(x).chunk(2, -1)
    codes = Normal(mean, (log_variance / 2).exp())
    torch.manual_seed(0)
    fit = Bernoulli(logits=model.decoder(codes.rsample()), validate_args=False).log_prob(x).sum()
    torch.manual_seed(0)
    torch.testing.assert_close(model.loss(x), (kl_divergence(codes, Normal(0.0, 1.0)).sum() - fit) / 5)


def test_parents_are_two_to_four_images_of_different_classes():
    torch.manual_seed(0)
    y = torch.tensor([7, 0, 3, 3, 9, 0, 5, 7, 7])
    chosen, weights = draw_parents(y, 6000)
    assert all(len(set(row)) == 4 for row in y[chosen].tolist())
    assert set(chosen.flatten().tolist()) == set(range(9))
    used = (weights > 0).sum(1)
    assert used.bincount()[2:].tolist() == pytest.approx([2000] * 3, abs=150)
    torch.testing.assert_close(weights.sum(1), torch.ones(6000))
    assert weights[used == 2, 0].var().item() == pytest.approx(1 / 12, abs=0.005)  # uniform on [0, 1]
    assert draw_parents(y, 2, halves=True)[1].tolist() == [[0.5, 0.5, 0, 0]] * 2
    with pytest.raises(ValueError, match="four classes"):
        draw_parents(torch.tensor([0, 1, 2]), 5)


def test_a_parent_without_weight_leaves_no_trace():
    torch.manual_seed(0)
    model, images = VAE(16).requires_grad_(False), torch.randint(256, (6, 1, 4, 4), dtype=torch.uint8)
    chosen, weights = torch.tensor([[0, 1], [2, 0], [0, 1]]), torch.tensor([[1.0, 0], [0, 1], [0, 1]])
    same, again, other = decode_mixtures(model, images, chosen, weights)
    assert torch.equal(same, again) and not torch.equal(same, other)


def test_mixtures_have_the_layout_that_they_announce(tmp_path):
    workspace, job = Workspace(tmp_path, tmp_path), Mixtures(TrainedVAE(DIGITS, 1, (), 0), DIGITS, 20, 1)
    assert job.layout(workspace) == (20, 1, 28, 10)
    assert workspace.get(job)["x"].shape == (20, 1, 28, 28) and workspace.get(job)["x"].dtype == torch.uint8
