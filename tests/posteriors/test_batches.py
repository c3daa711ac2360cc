"""What goes into a model and what comes out: read in the one possible way, or refused."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils import data
from tqdm import tqdm

import uqbook
from uqbook.lab import Dropout, Ensemble, Laplace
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
        data.DataLoader(data.Subset(SET, range(7)), 3),
        data.DataLoader(SET, 3, sampler=data.DistributedSampler(SET, 1, 0, shuffle=False)),
        data.DataLoader(SET, batch_sampler=[[0, 1], [2, 3, 4, 5, 6]]),
        iter(loader(IDS, Y)),
    ],
)
@pytest.mark.filterwarnings("error")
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
        (iter(data.DataLoader(SET, 3, shuffle=True)), "shuffle=False"),
        (iter(data.DataLoader(SET, 3, drop_last=True)), "drop_last=False"),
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


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"batch_sampler": [[4, 2], [0, 1, 3]]}, [4, 2, 0, 1, 3]),
        ({"batch_sampler": iter([[4, 2]])}, [4, 2]),
        ({"sampler": data.DistributedSampler(SET, 2, 0, shuffle=False)}, [0, 2, 4, 6]),
    ],
)
def test_a_sampler_with_its_own_order_warns(module, words, options, rows):
    with pytest.warns(UserWarning, match="follow the loader's sampler"):
        logits = Ensemble([module(pooled, words=words)]).logits(data.DataLoader(SET, **options))
    torch.testing.assert_close(logits[:, 0], words(IDS[rows]).sum(1))


@pytest.mark.parametrize(
    "forward",
    [lambda self, ids, **more: pooled(self, ids, **more), lambda self, ids, *, mask=None: pooled(self, ids, mask)],
)
def test_a_mask_for_a_keyword_is_not_lost(module, words, forward):
    ensemble = Ensemble([module(forward, words=words)])
    for parts in [(MASK, Y), (MASK,), (Y, MASK), (IDS, Y)]:
        with pytest.raises(ValueError, match="Make each batch a dict"):
            ensemble.logits(loader(IDS, *parts))
    for parts in [(Y,), (Y, torch.arange(7))]:
        torch.testing.assert_close(ensemble.logits(loader(IDS, *parts))[:, 0], words(IDS).sum(1))


def test_a_mask_by_position_leaves_out_the_padding(module, words):
    model = module(lambda self, ids, attention_mask: self.head(self.words(ids)), words=words, head=nn.Linear(3, 3))
    fitted = Laplace(model, [(IDS, MASK, IDS % 3)], prior_precision=1)
    tokens = [(words(IDS).detach()[MASK == 1], IDS[MASK == 1] % 3)]
    torch.testing.assert_close(fitted.draws, Laplace(model.head, tokens, prior_precision=1).draws)
    assert torch.equal(fitted.measures(loader(IDS, MASK, Y), class_axis=-1)["mutual_information"].isnan(), MASK == 0)


@pytest.mark.parametrize("inputs", [IDS, {"input_ids": IDS, "attention_mask": MASK}])
def test_tokens_are_not_read_as_classes(module, inputs):
    layers = nn.Sequential(nn.Embedding(30, 3), nn.Dropout(0.5), nn.Linear(3, 1))
    model = module(lambda self, input_ids, attention_mask=None: self.layers(input_ids).squeeze(-1), layers=layers)
    for run in [Ensemble([model]).logits, Dropout(model).measures, lambda x: Laplace(model, [(x, Y)])]:
        with pytest.raises(ValueError, match="tokens would be read as classes"):
            run(inputs)


def test_pixels_are_not_read_as_classes(module):
    model = module(lambda self, x: self.head(x).squeeze(1), head=nn.Conv2d(3, 1, 1))
    with pytest.raises(ValueError, match="pixels would be read as classes"):
        Ensemble([model]).measures(torch.randn(2, 3, 4, 5), class_axis=1)


def test_a_classifier_may_have_as_many_classes_as_positions(module):
    words, text = nn.Embedding(30, 4), {"input_ids": IDS}
    any_length = module(lambda self, input_ids: pooled(self, input_ids), words=words)
    torch.testing.assert_close(Ensemble([any_length]).logits(text)[:, 0], words(IDS).sum(1))
    table = nn.Sequential(words, nn.Flatten(), nn.Linear(16, 4))
    torch.testing.assert_close(Ensemble([table]).logits(IDS)[:, 0], table(IDS))
    one_length = module(lambda self, input_ids: self.table(input_ids), table=table)
    with pytest.raises(ValueError, match="set model.num_classes = 4"):
        Ensemble([one_length]).logits(text)
    for stated in [{"num_classes": 4}, {"config": SimpleNamespace(num_labels=4)}]:
        model = module(type(one_length).forward, table=table, **stated)
        torch.testing.assert_close(Ensemble([model]).logits(text)[:, 0], table(IDS))


@pytest.mark.parametrize("layer", [nn.Linear(2, 3), nn.Conv1d(2, 3, 1), nn.BatchNorm1d(2)])
def test_inputs_of_another_type_are_named(layer):
    with pytest.raises(ValueError, match=r"are torch.float64.*\.to\(torch.float32\)"):
        Ensemble([layer]).logits(torch.ones(4, 2, 2).double())
