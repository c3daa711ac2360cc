"""Gradients against finite differences."""

import math

import pytest
import torch
from torch.autograd import gradcheck

import uqbook

RULES = ["log", "brier", "spherical", "zero-one", *map(uqbook.Renyi, [0, 0.5, 2, math.inf])]


def logits(*shape, seed=0):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(seed)).requires_grad_()


def finite(**arguments):
    values = torch.stack(list(uqbook.decompose(**arguments).values()))
    return values[values.isfinite()]


def check(function, *inputs):
    assert gradcheck(function, inputs, fast_mode=True, atol=1e-7, rtol=1e-5)


@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize("options", [{}, {"reverse": True}, {"smoothing": 0.1}], ids=str)
def test_every_measure_and_every_argument(rule, options):
    def measures(samples, truth, predictor):
        return finite(logits=samples, truth=truth, predictor=predictor, rule=rule, **options)

    check(measures, logits(2, 3, 4), logits(2, 2, 4, seed=1), logits(2, 4, seed=2))


@pytest.mark.parametrize("rule", RULES, ids=str)
@pytest.mark.parametrize("units", ["logits", "probs"])
def test_zeros_and_infinite_measures_spoil_no_other_gradient(rule, units):
    mask = torch.zeros(3, 5)
    mask[:, 0] = mask[1, 2] = mask[:2, 3] = -math.inf

    def measures(z, **options):
        return finite(**{units: z + mask if units == "logits" else (z + mask).softmax(-1)}, rule=rule, **options)

    check(measures, logits(2, 3, 5))
    check(lambda z: measures(z, smoothing=0.1), logits(2, 3, 5))
    if isinstance(rule, str):
        check(lambda z: measures(z, corrected=True), logits(2, 3, 5))


@pytest.mark.parametrize("values", [[[1, 1, 0], [1, 0, 1]], [[2, 0, 1], [2, 0, 1]], [[900, 0, -900], [0, 1, 2]]])
def test_ties_identical_samples_and_underflow(values):
    check(lambda z: finite(logits=z), torch.tensor(values, dtype=torch.float64, requires_grad=True))


def test_a_list_of_members_in_float32_on_any_route(route):
    members = [logits(5, 3, seed=seed).detach().float().requires_grad_() for seed in range(2)]
    result = uqbook.decompose(logits=members, sample_axis=0)
    p = torch.stack(members).softmax(-1)
    by_hand = torch.special.entr(p.mean(0)).sum() - torch.special.entr(p).sum() / 2
    ours = torch.autograd.grad(result["mutual_information"].sum(), members)
    torch.testing.assert_close(ours, torch.autograd.grad(by_hand, members))
    with torch.no_grad():
        assert not uqbook.decompose(logits=members[0])["AU(A)"].requires_grad


def test_a_student_learns_from_a_teacher_in_an_array():
    check(lambda z: finite(logits=logits(2, 3, 4).detach().numpy(), reference=z), logits(2, 4, seed=1))


@pytest.mark.parametrize("function", [uqbook.regression.variances, uqbook.regression.decompose, uqbook.dirichlet.fit])
def test_what_has_no_gradient_says_so(function):
    with pytest.warns(UserWarning, match="has no gradient"):
        function(torch.tensor([0.4, 0.6], requires_grad=True), 0.1)
