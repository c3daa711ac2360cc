import pytest
import torch
from sklearn.datasets import load_sample_images
from torch import nn

from uqbook.lab.models.layers import Normalise
from uqbook.lab.models.networks import Network
from uqbook.lab.models.whitened import Whiten


@pytest.mark.parametrize("channels", [1, 3])
def test_the_stem_loses_nothing_and_has_nothing_to_learn(channels):
    stem, x = Whiten(channels).eval(), torch.randn(2, channels, 6, 6)
    positive, negative = stem(x).chunk(2, dim=1)
    redrawn = nn.functional.conv_transpose2d(positive - negative, stem.filters.chunk(2)[0], stride=2)
    torch.testing.assert_close(redrawn * 1.01**0.5, x)
    assert not list(stem.parameters())


def test_the_stem_takes_most_of_the_correlation_out_of_photographs():
    photographs = torch.stack([torch.tensor(image) for image in load_sample_images().images]).permute(0, 3, 1, 2)
    x = Normalise(3)(nn.functional.avg_pool2d(photographs.float(), 8))
    positive, negative = Whiten(3)(x).chunk(2, dim=1)

    def mean_correlation(maps):
        return (maps.transpose(0, 1).flatten(1).corrcoef().abs().sum() - 12) / (12 * 11)

    assert mean_correlation(nn.functional.pixel_unshuffle(x[..., :52, :], 2)) > 0.7
    assert mean_correlation(positive - negative) < 0.15


@pytest.mark.parametrize(("width", "channels", "side"), [(1.0, 3, 32), (0.01, 1, 28)])
def test_the_network_ends_in_its_logits_and_drops_out_after_each_trained_convolution(width, channels, side):
    network = Network("whitened-resnet", width, dropout=0.1)
    model, x = network.build(channels, side, 7).eval(), torch.randint(256, (3, channels, side, side))
    assert model[:-1](x).shape == (3, network.scale(192)) and type(model[-1]) is nn.Linear
    assert [type(layer) for layer in model.modules() if getattr(layer, "p", 0) == 0.1] == [nn.Dropout2d] * 9 + [
        nn.Dropout
    ]
