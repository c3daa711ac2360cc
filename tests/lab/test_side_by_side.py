import copy

import pytest
import torch
from torch import nn
from torch.nn import functional as F

from uqbook.lab.models.recipes import Recipe
from uqbook.lab.models.side_by_side import HIDDEN, SideBySide, small_cnn, stack, train


def make(channels=1, side=28):
    """In float64, where rounding cannot hide a fault."""
    torch.manual_seed(0)
    networks = [small_cnn(channels, side, 4).double() for _ in range(3)]
    return networks, torch.randint(256, (40, channels, side, side)).double(), torch.randint(4, (40,))


def alone(network, recipe, x, y, order, held_out):
    """The textbook loop. Returns the network after each epoch, with its count of right held-out answers."""
    optimiser = torch.optim.Adam(network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay)
    epochs = []
    for examples in order:
        for batch in examples.split(recipe.batch_size):
            optimiser.zero_grad()
            F.cross_entropy(network(x[batch]), y[batch]).backward()
            optimiser.step()
        epochs.append((copy.deepcopy(network), (network(held_out[0]).argmax(1) == held_out[1]).sum().item()))
    return epochs


@pytest.mark.parametrize("keep_best", [False, True])
def test_training_side_by_side_equals_training_one_at_a_time(keep_best):
    networks, x, y = make()
    recipe = Recipe(4, 8, 0.01, "adam", weight_decay=0.01, held_out=0.5, keep_best=keep_best)
    order, held_out = torch.randint(20, (4, 12, 3)), (x[20:], y[20:])  # The last batch of an epoch is short.
    together = SideBySide(stack(networks)).double()
    train(together, recipe, x, y, order, held_out)

    histories = [alone(network, recipe, x, y, order[..., i], held_out) for i, network in enumerate(networks)]
    best = [max(range(4), key=lambda epoch: history[epoch][1]) for history in histories]
    assert len(set(best)) > 1
    expected = [history[epoch if keep_best else -1][0] for history, epoch in zip(histories, best, strict=True)]
    torch.testing.assert_close([weight.detach() for weight in together.weights], stack(expected), atol=1e-9, rtol=0)


@pytest.mark.parametrize("shape", [(1, 28), (3, 32)])
def test_logits_equal_those_of_each_network_under_each_mask(shape):
    networks, x, _ = make(*shape)
    masks = F.dropout(torch.ones(2, 2, HIDDEN), 0.5).double()
    together = SideBySide(stack(networks)).double()
    logits = together.logits(x, masks)
    for i, network in enumerate(networks):
        for j, (first, second) in enumerate(masks):
            torch.testing.assert_close(logits[i, :, j], network[-1](network[-3:-1](network[:-3](x) * first) * second))
        torch.testing.assert_close(together(x[:, None].expand(-1, 3, -1, -1, -1))[i], network(x))


def test_in_training_each_example_of_each_network_has_its_own_mask():
    networks, x, _ = make()
    twins = SideBySide(stack([networks[0]] * 2), dropout=0.2).double()
    logits = twins(x[0].expand(4, 2, -1, -1, -1))
    assert len(logits.flatten(0, 1).unique(dim=0)) == 8


def test_the_network_is_the_papers():
    shapes = [tuple(layer.weight.shape) for layer in small_cnn(1, 28, 10) if isinstance(layer, nn.Conv2d | nn.Linear)]
    assert shapes == [(6, 1, 5, 5), (12, 6, 5, 5), (32, 192), (32, 32), (10, 32)]
