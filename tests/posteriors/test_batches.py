"""What goes into a model and what comes out: read in the one possible way, or refused."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils import data
from tqdm import tqdm

import uqbook
from uqbook.lab import Ensemble, Laplace
from uqbook.posteriors import posterior

IDS = torch.arange(2, 30).view(7, 4)
MASK = (torch.arange(4) < torch.tensor([4, 1, 2, 3, 4, 2, 1])[:, None]).long()
Y = torch.arange(7) % 3
SET = data.TensorDataset(IDS, Y)


def loader(*tensors):
    return data.DataLoader(data.TensorDataset(*tensors), batch_size=3)


def pooled(self, ids, mask=None):
    return (self.words(ids) * (1 if mask is None else mask[..., None])).sum(1)


@pytest.fixture
def words():
    return nn.Embedding(30, 3)


@pytest.mark.parametrize(
    ("forward", "inputs"),
    [
        (pooled, {"mask": MASK, "ids": IDS, "labels": Y}),
        (pooled, data.DataLoader(data.StackDataset(ids=IDS, mask=MASK, label=Y), batch_size=3)),
        (pooled, [({"ids": IDS, "mask": MASK}, Y)]),
        (lambda self, ids, mask: pooled(self, ids, mask), loader(IDS, MASK, Y)),
        (lambda self, ids, mask: pooled(self, ids, mask), loader(IDS, MASK)),
        (lambda self, batch: pooled(self, **batch), {"ids": IDS, "mask": MASK, "y": Y}),
        (lambda self, x: pooled(self, x, MASK), {"text": IDS, "label": Y}),
        (lambda self, x: pooled(self, x, MASK), [(IDS, Y, torch.arange(7))]),
    ],
)
def test_the_mask_reaches_the_model(module, words, forward, inputs):
    logits = Ensemble([module(forward, words=words)]).logits(inputs)
    torch.testing.assert_close(logits[:, 0], (words(IDS) * MASK[..., None]).sum(1))


@pytest.mark.parametrize(
    "inputs",
    [
        loader(IDS, Y),
        loader(IDS, IDS),
        IDS.split(3),
        tqdm(loader(IDS), disable=True),
        data.DataLoader(SET, 3, sampler=list(range(7))),
        data.DataLoader(SET, 7, drop_last=True),
    ],
)
def test_labels_and_fixed_orders_pass(module, words, inputs):
    torch.testing.assert_close(Ensemble([module(pooled, words=words)]).logits(inputs)[:, 0], words(IDS).sum(1))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        (loader(IDS, MASK, Y), "Make each batch a dict"),
        (loader(IDS, MASK), "Make each batch a dict"),
        ((IDS, MASK), "parts of one batch"),
        ([IDS, Y], "parts of one batch"),
        ({"ids": IDS, "attention_mask": MASK}, r"not \['attention_mask'\]"),
        ({"ids": IDS, "mask": MASK[:1]}, "differ in length"),
        ({"ids": IDS.tolist()}, "return_tensors"),
        (IDS.numpy(), "torch.tensor"),
        (IDS.tolist(), "must be a tensor"),
        (SET, "Pass DataLoader"),
        (iter([]), "no inputs"),
        (IDS[:0], "no inputs"),
        (data.DataLoader(SET, 3, shuffle=True), "shuffle=False"),
        (tqdm(data.DataLoader(SET, 3, shuffle=True), disable=True), "shuffle=False"),
        (data.DataLoader(SET, 3, sampler=data.WeightedRandomSampler(np.ones(7), 7)), "shuffle=False"),
        (data.DataLoader(SET, 3, sampler=data.DistributedSampler(SET, 1, 0)), "shuffle=False"),
        (data.DataLoader(SET, None, sampler=data.BatchSampler(data.RandomSampler(SET), 3, False)), "shuffle=False"),
        (data.DataLoader(SET, 3, drop_last=True), "drop_last=False"),
    ],
)
def test_doubtful_inputs_are_refused(module, words, inputs, message):
    with pytest.raises(ValueError, match=message):
        Ensemble([module(pooled, words=words)]).logits(inputs)


def test_lengths_are_not_taken_for_labels(module, words):
    model = module(lambda self, ids, lengths=None: pooled(self, ids), words=words)
    with pytest.raises(ValueError, match="also takes lengths"):
        Ensemble([model]).logits(loader(IDS, MASK.sum(1)))


@pytest.mark.parametrize("classes", [1, 3])
@pytest.mark.parametrize(
    "wrap",
    [torch.squeeze, lambda z: {"loss": 0, "logits": z}, lambda z: SimpleNamespace(logits=z), lambda z: (z,)],
)
def test_the_logits_are_found_with_both_axes(module, wrap, classes):
    words = nn.Embedding(30, classes)
    logits = Ensemble([module(lambda self, x: wrap(pooled(self, x)), words=words)]).logits(IDS, batch_size=3)
    torch.testing.assert_close(logits, words(IDS).sum(1)[:, None])


@pytest.mark.parametrize(
    ("wrap", "message"),
    [(lambda z: (z, z), "returns a tuple"), (lambda z: {"a": z}, r"keys \['a'\]"), (torch.t, "batch axis first")],
)
def test_doubtful_outputs_are_refused(module, words, wrap, message):
    with pytest.raises(ValueError, match=message):
        Ensemble([module(lambda self, x: wrap(pooled(self, x)), words=words)]).logits(IDS)


def test_further_axes_are_laid_out_for_decompose_or_come_with_a_warning():
    members, x = [nn.Conv2d(1, 3, 1) for _ in range(2)], torch.randn(5, 1, 4, 6)
    with pytest.warns(UserWarning, match="class_axis"):
        plain = Ensemble(members).logits(x)
    torch.testing.assert_close(plain, torch.stack([member(x) for member in members], 1))
    assert torch.equal(Ensemble(members).logits(x, class_axis=1), plain.permute(0, 3, 4, 1, 2))
    with pytest.raises(ValueError, match="where the classes are"):
        Ensemble(members).measures(x)


def test_shorter_batches_are_filled_with_nan(words):
    logits = Ensemble([words]).logits([IDS[:3, :2], IDS[3:]], class_axis=-1)
    assert logits.shape == (7, 4, 1, 3) and logits[:3, 2:].isnan().all()
    assert torch.equal(logits[:3, :2, 0], words(IDS[:3, :2])) and torch.equal(logits[3:, :, 0], words(IDS[3:]))


def test_measures_hold_few_logits_at_a_time_and_leave_out_padding(module, monkeypatch):
    sizes = []

    def forward(self, input_ids, attention_mask):
        sizes.append(len(input_ids))
        return self.words(input_ids)

    members = [module(forward, words=nn.Embedding(30, 5)) for _ in range(2)]
    monkeypatch.setattr(posterior, "HELD", 2 * (4 * 2 * 5))
    found = Ensemble(members).measures({"input_ids": IDS, "attention_mask": MASK}, class_axis=-1, rule="brier")
    assert max(sizes) == 2
    expected = uqbook.decompose(logits=torch.stack([each.words(IDS).detach() for each in members], 2), rule="brier")
    assert list(found) == ["predictive_entropy", "expected_entropy", "mutual_information"]
    for name, value in found.items():
        torch.testing.assert_close(value, expected[name].masked_fill(MASK == 0, torch.nan), equal_nan=True)


def test_a_list_in_a_dict_is_cut_with_the_tensors(module):
    model = module(lambda self, x, lengths: x * torch.tensor(lengths)[:, None])
    logits = Ensemble([model]).logits({"x": torch.ones(4, 2), "lengths": [1, 2, 3, 4]}, batch_size=2)
    assert logits[:, 0, 0].tolist() == [1, 2, 3, 4]


def test_only_logits_of_classes_get_measures():
    x, members = torch.randn(5, 2), [nn.Sequential(nn.Linear(2, 3), nn.Softmax(-1)) for _ in range(2)]
    with pytest.warns(UserWarning, match="returns probabilities"):
        Ensemble(members).logits(x)
    with pytest.raises(ValueError, match="returns probabilities"):
        Ensemble(members).measures(x)
    with pytest.raises(ValueError, match="Leave out sample_axis"):
        Ensemble(members).measures(x, sample_axis=1)
    with pytest.raises(ValueError, match="made for regression"):
        Laplace(nn.Linear(2, 2), [(x, x)], likelihood="regression").measures(x)
