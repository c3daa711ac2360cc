import copy
import random
import threading

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torchvision.ops import StochasticDepth

from uqbook.lab import Dropout

MASKS = ["shared", "per-input"]


class AlwaysOn(nn.Dropout):
    def forward(self, x):
        return F.dropout(x, self.p, training=True)


def in_place(self, x):
    x = x.clone()
    F.dropout(x, 0.2, self.training, inplace=True)
    return x


@pytest.mark.parametrize("masks", MASKS)
@pytest.mark.parametrize(
    "make",
    [
        lambda module: nn.Dropout(0.2),
        lambda module: AlwaysOn(0.2),
        lambda module: module(lambda self, x: F.dropout(x, 0.2, self.training)),
        lambda module: module(lambda self, x: F.dropout(x, 0.2)),
        lambda module: module(lambda self, x: torch.dropout(x, 0.2, self.training)),
        lambda module: module(lambda self, x: F.dropout(self.drop(x), 0.5, False), drop=nn.Dropout(0.2)),
        lambda module: module(lambda self, x: self.drop(x) if self.training else x, drop=nn.Dropout(0.2)),
        lambda module: module(in_place),
    ],
)
def test_dropout_acts_once_at_its_rate_and_not_on_sample_0(module, make, masks):
    logits = Dropout(make(module), samples=3, masks=masks).logits(torch.ones(2, 10_000))
    assert (logits[:, 0] == 1).all() and logits[:, 1:].unique().tolist() == [0, 1.25]
    assert (logits[:, 1:] == 0).float().mean().item() == pytest.approx(0.2, abs=0.01)
    assert torch.equal(*logits) == (masks == "shared")


def encoder(batch_first=True, **attention):
    layer = nn.TransformerEncoderLayer(4, 2, 8, dropout=0.3, batch_first=batch_first)
    vars(layer.self_attn).update(attention)
    return nn.TransformerEncoder(layer, 2, enable_nested_tensor=batch_first)


def padded(self, x):
    return self.layer(x, src_key_padding_mask=(torch.arange(5) > 2).expand(len(x), 5))[:, 0]


def packed(self, x):
    return self.layer(nn.utils.rnn.pack_padded_sequence(x, [3] * len(x), batch_first=True))[1][-1]


def attend(self, x):
    return F.scaled_dot_product_attention(x, x, x, dropout_p=0.3 if self.training else 0.0)[:, 0]


def by_hand(self, x):
    return (x * (torch.rand_like(x) > 0.3) / 0.7 if self.training else x)[:, 0]


UNSHAREABLE = {
    "encoder": lambda module: module(padded, layer=encoder()),
    "transformer": lambda module: module(
        lambda self, x: self.layer(x, x)[:, 0], layer=nn.Transformer(4, 2, 1, 1, 8, 0.3, batch_first=True)
    ),
    "attention": lambda module: module(
        lambda self, x: self.layer(x, x, x)[0][:, 0], layer=nn.MultiheadAttention(4, 2, 0.3, batch_first=True)
    ),
    "functional attention": lambda module: module(attend),
    "lstm": lambda module: module(
        lambda self, x: self.layer(x)[0][:, -1], layer=nn.LSTM(4, 4, 2, dropout=0.3, batch_first=True)
    ),
    "packed gru": lambda module: module(packed, layer=nn.GRU(4, 4, 2, dropout=0.3)),
    "stochastic depth": lambda module: nn.Sequential(StochasticDepth(0.3, "row"), nn.Flatten()),
    "guarded depth": lambda module: module(
        lambda self, x: (self.layer(x) if self.training else x)[:, 0], layer=StochasticDepth(0.3, "row")
    ),
    "alpha": lambda module: nn.Sequential(nn.AlphaDropout(0.3), nn.Flatten()),
    "by hand": lambda module: module(by_hand),
}


@pytest.mark.parametrize("kind", UNSHAREABLE)
def test_every_kind_samples_as_in_training_and_is_refused_under_shared_masks(module, kind):
    model, x = UNSHAREABLE[kind](module), torch.randn(1, 5, 4).expand(3000, 5, 4)
    logits = Dropout(model, samples=2, masks="per-input").logits(x, batch_size=3000)
    with torch.no_grad():
        training = model(x)
    assert logits[:, 1].std(0).mean().item() == pytest.approx(training.std(0).mean().item(), rel=0.05)
    torch.testing.assert_close(logits[:1, 0], model.eval()(x[:1]))
    with pytest.raises(ValueError, match='masks="per-input"'):
        Dropout(model).logits(x[:2])


def test_masks_for_each_input_follow_the_seed_and_the_inputs_alone():
    x = torch.ones(4, 100)
    states = torch.get_rng_state(), random.getstate(), np.random.get_state()[1].copy()

    def masks(inputs, seed=0):
        return Dropout(nn.Dropout(0.5), 2, seed, "per-input").logits(inputs, batch_size=2)[:, 1] == 0

    assert torch.equal(masks(x), masks(torch.utils.data.DataLoader(x, 2)))
    assert len(torch.cat([masks(x), masks(x, seed=1), masks(2 * x)]).unique(dim=0)) == 12
    assert torch.equal(states[0], torch.get_rng_state()) and states[1] == random.getstate()
    assert (states[2] == np.random.get_state()[1]).all()


class Centring(nn.Module):
    """Its output is the same in both modes, but in training it moves."""

    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(4))

    def forward(self, x):
        centred = x - self.centre
        if self.training:
            self.centre += x.mean(0)
        return centred


@pytest.mark.parametrize("masks", MASKS)
@pytest.mark.parametrize(
    "make",
    [
        lambda module: nn.BatchNorm1d(4),
        lambda module: type("Norm", (nn.BatchNorm1d,), {})(4),
        lambda module: nn.utils.parametrizations.spectral_norm(nn.Linear(4, 4)),
        lambda module: nn.RReLU(),
        lambda module: Centring(),
        lambda module: module(lambda self, x: x + torch.randn_like(x) if self.training else x),
        lambda module: module(lambda self, x: x + np.random.rand() if self.training else x),
        lambda module: module(lambda self, x: (x, "auxiliary") if self.training else x),
    ],
)
def test_the_rest_of_training_mode_stays_off(module, make, masks):
    model, x = nn.Sequential(nn.Dropout(0.5), make(module)), torch.randn(6, 4)
    before = copy.deepcopy(model.state_dict())
    logits = Dropout(model, 3, masks=masks).logits(x)
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)
    dropped = Dropout(model[0], 3, masks=masks).logits(x)
    torch.testing.assert_close(logits, model.eval()(dropped.flatten(0, 1)).view(6, 3, 4))


def pooling(self, ids):
    x, padding = self.drop(self.words(ids)), ids == 0
    if self.layer.layers[0].self_attn.batch_first:
        x = self.layer(x, src_key_padding_mask=padding)
    else:
        x = self.layer(x.transpose(0, 1), src_key_padding_mask=padding).transpose(0, 1)
    return (x * ~padding[..., None]).sum(1)


@pytest.mark.parametrize("batch_first", [True, False])
def test_shared_samples_change_with_neither_padding_nor_the_batch(module, batch_first):
    layer = encoder(batch_first, dropout=0.0)
    model = module(pooling, words=nn.Embedding(9, 4), drop=nn.Dropout(0.3), layer=layer)
    ids = torch.randint(1, 9, (5, 3))
    logits = Dropout(model).logits(ids)
    assert len(logits[0].unique(dim=0)) == 10
    for padding, size in [((0, 4), 5), ((2, 0), 2), ((0, 0), 1)]:
        torch.testing.assert_close(Dropout(model).logits(F.pad(ids, padding), size), logits, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("forward", "inputs", "message"),
    [
        (lambda self, x: self.drop(self.words(x).mT).sum(-1), torch.ones(2, 5).long(), "change with the padding"),
        (lambda self, x: self.drop(x.transpose(0, 1)).sum(0), torch.ones(3, 3, 4), "not always the first"),
        (lambda self, x: self.drop(x).sum(-1), [torch.ones(2, 3, 4), torch.ones(2, 3, 5)], "other masks"),
        (lambda self, x: x, torch.ones(2, 3), "all samples are equal"),
        (lambda self, x: F.dropout(x, 0.5, self.training) + self.training, torch.ones(2, 3), "more than dropout"),
        (lambda self, x: x * torch.bernoulli(x / 2), torch.ones(2, 30), "even in evaluation mode"),
    ],
)
def test_what_would_give_wrong_samples_is_refused(module, forward, inputs, message):
    with pytest.raises(ValueError, match=message):
        Dropout(module(forward, drop=nn.Dropout(0.5), words=nn.Embedding(2, 4))).logits(inputs)


def test_shared_masks_are_the_seeds_uniform_numbers_in_the_order_of_the_layers():
    """Stored logits and thresholds depend on these very masks."""
    model = nn.Sequential(nn.Dropout2d(0.5), nn.Dropout(0.5), nn.Flatten(), nn.Dropout(0.5))
    generator = torch.Generator().manual_seed(int(np.random.SeedSequence(7).generate_state(1)[0]))
    channels, pixels, units = (2 * (torch.rand(s, generator=generator) >= 0.5) for s in [(8, 1, 1), (8, 3, 3), (72,)])
    logits = Dropout(model, 2, seed=7).logits(torch.ones(1, 8, 3, 3))
    assert torch.equal(logits[0, 1], ((channels * pixels).flatten() * units).float())


def test_another_threads_random_numbers_are_not_taken_for_the_models(module):
    def forward(self, x):
        if self.training:
            thread = threading.Thread(target=random.random)
            thread.start()
            thread.join()
        return F.dropout(x, 0.5, self.training)

    logits = Dropout(module(forward), masks="per-input").logits(torch.ones(50, 4))
    assert logits[:, 1:].unique().tolist() == [0, 2]
