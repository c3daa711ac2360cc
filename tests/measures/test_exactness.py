"""Every quantity against its definition, evaluated by mpmath with no shortcut."""

import functools
import math

import mpmath as mp
import numpy as np
import pytest
import torch

import uqbook

KINDS = [
    *("ordinary", "near", "confident", "wild"),
    *("near confident", "near wild", "confident wild", "near confident wild"),
    *("split", "offset", "masked", "near masked", "holes", "confident holes"),
]
both_routes = pytest.mark.usefixtures("route")


@pytest.fixture(autouse=True)
def _precision():
    with mp.workdps(360):  # enough to tell the smallest float from 0 when it is added to 1
        yield


def draw(kind, inputs=2, samples=9, classes=5):
    rng = np.random.default_rng(list(kind.encode()))
    shape = (inputs, samples, classes)
    logits = (100 if "wild" in kind else 2) * rng.standard_normal(shape)
    if "near" in kind:
        logits = logits[:, :1] + 1e-4 * rng.standard_normal(shape)
    if "confident" in kind:
        logits[..., 1] += 40
    if "split" in kind:  # each sample is confident of a class of its own
        logits += 40 * np.eye(classes)[rng.integers(classes, size=shape[:2])]
    if "offset" in kind:
        logits += 1e4 * rng.standard_normal((inputs, samples, 1))
    if "masked" in kind:
        logits[..., 0] = -np.inf
    if "holes" in kind:
        logits[..., 2:][rng.random((inputs, samples, classes - 2)) < 0.3] = -np.inf
    return logits.astype(np.float32)


@functools.cache
def log(x):
    return mp.log(x)


@functools.cache
def power(x, exponent):
    return mp.power(x, exponent) if x or exponent > 0 else mp.inf


def norm(p):
    return mp.sqrt(mp.fdot(p, p))


def renyi(alpha):
    def support(p, q):
        return [(a, b) for a, b in zip(p, q, strict=True) if a]

    if alpha == math.inf:
        return lambda p: -log(max(p)), lambda p, q: log(max(a / b if b else mp.inf for a, b in support(p, q)))
    alpha = mp.mpf(alpha)
    return (
        lambda p: log(sum(power(a, alpha) for a in p if a)) / (1 - alpha),
        lambda p, q: log(sum(power(a, alpha) * power(b, 1 - alpha) for a, b in support(p, q))) / (alpha - 1),
    )


DEFINITIONS = {
    "log": (
        lambda p: -sum(a * log(a) for a in p if a),
        lambda p, q: sum(a * (log(a) - log(b)) for a, b in zip(p, q, strict=True) if a),
    ),
    "brier": (lambda p: 1 - norm(p) ** 2, lambda p, q: sum((a - b) ** 2 for a, b in zip(p, q, strict=True))),
    "spherical": (lambda p: 1 - norm(p), lambda p, q: norm(p) - mp.fdot(p, q) / norm(q)),
    "zero-one": (lambda p: 1 - max(p), lambda p, q: max(p) - p[q.index(max(q))]),
}


def by_definition(rule, samples, truth, predictor, reference, *, are_logits=True, reverse=False, smoothing=0):
    entropy, divergence = DEFINITIONS[rule] if isinstance(rule, str) else renyi(rule.alpha)

    def distribution(values):
        weights = [mp.exp(float(value)) if are_logits else mp.mpf(float(value)) for value in values]
        total, share = sum(weights), mp.mpf(smoothing)
        return [(1 - share) * weight / total + share / len(weights) for weight in weights]

    def choices(names, single, members):
        members = [distribution(member) for member in members]
        average = [sum(column) / len(members) for column in zip(*members, strict=True)]
        return dict(zip(names, ([distribution(single)], [average], members), strict=True))

    exact = {}
    for row, predictors in choices("ABC", predictor, samples).items():
        for column, references in choices("123", reference, truth).items():
            first, second = (references, predictors) if reverse else (predictors, references)
            aleatoric = sum(map(entropy, first)) / len(first)
            epistemic = sum(divergence(p, q) for p in first for q in second) / (len(first) * len(second))
            exact[f"AU({column if reverse else row})"] = aleatoric, aleatoric
            exact[f"EU({row}{column})"] = epistemic, aleatoric + epistemic
            exact[f"TU({row}{column})"] = aleatoric + epistemic, aleatoric + epistemic
    return exact


def assert_exact(values, rule="log", two_sets=False, arrays=False, are_logits=True, **options):
    samples = values[:, :4] if two_sets or arrays else values
    truth = values[:, 4:7] if two_sets else samples
    predictor, reference = (values[:, 7], values[:, 8]) if arrays else (samples[:, 0], truth[:, -1])
    arguments = {"logits" if are_logits else "probs": samples, "truth": truth if two_sets else None}
    if arrays:
        arguments |= {"predictor": predictor, "reference": reference}
    result = uqbook.decompose(rule=rule, **arguments, **options)
    for i in range(len(values)):
        exact = by_definition(rule, samples[i], truth[i], predictor[i], reference[i], are_logits=are_logits, **options)
        assert set(exact) == set(result)
        for name, (value, total) in exact.items():
            ours = float(result[name][i])
            assert math.copysign(1, ours) == 1, name
            if mp.isinf(value):
                assert ours == math.inf, name
            else:
                assert abs(ours - value) <= 1e-9 * value + 1e-20 * total + 1e-300, (name, ours, float(value))


@pytest.mark.parametrize("arrays", [False, True])
@pytest.mark.parametrize("two_sets", [False, True])
@pytest.mark.parametrize("kind", KINDS)
@both_routes
def test_log_score(kind, two_sets, arrays):
    assert_exact(draw(kind), two_sets=two_sets, arrays=arrays)


@pytest.mark.parametrize("kind", KINDS)
@both_routes
def test_probabilities_with_the_zeros_that_float32_gives_them(kind):
    probs = torch.from_numpy(draw(kind)).softmax(-1).numpy()
    assert_exact(probs[:, :4], are_logits=False)
    assert_exact(probs, are_logits=False, two_sets=True, arrays=True)


@pytest.mark.parametrize("rule", ["brier", "spherical", "zero-one"])
@pytest.mark.parametrize("kind", KINDS)
@both_routes
def test_tables_2_to_4(kind, rule):
    assert_exact(draw(kind, samples=4), rule)
    assert_exact(draw(kind, inputs=1), rule, two_sets=True, arrays=True)


@pytest.mark.parametrize("alpha", [0, 0.01, 0.5, 1 - 1e-9, 1 + 1e-9, 2, 50, math.inf])
@pytest.mark.parametrize("kind", ["ordinary", "near", "near confident", "wild", "split", "near masked", "holes"])
def test_renyi(kind, alpha):
    assert_exact(draw(kind, inputs=1, samples=3), uqbook.Renyi(alpha))
    assert_exact(draw(kind, inputs=1), uqbook.Renyi(alpha), two_sets=True, arrays=True)


@pytest.mark.parametrize("rule", ["log", "brier", uqbook.Renyi(2)], ids=str)
@pytest.mark.parametrize("kind", ["ordinary", "near confident", "holes"])
@both_routes
def test_reversed_order(kind, rule):
    assert_exact(draw(kind, samples=4), rule, reverse=True)
    assert_exact(draw(kind), rule, two_sets=True, arrays=True, reverse=True)


@pytest.mark.parametrize("smoothing", [1e-20, 1e-6, 0.5])
@pytest.mark.parametrize("kind", ["ordinary", "near confident", "holes"])
def test_smoothing(kind, smoothing):
    assert_exact(draw(kind), two_sets=True, arrays=True, smoothing=smoothing)


@both_routes
def test_an_average_that_underflows_keeps_its_logarithm():
    values = draw("ordinary")
    values[:, :7, 0] -= np.array([[740], [5000]], dtype=np.float32)  # all but the predictor and the reference
    assert_exact(values, arrays=True)
    assert_exact(values, arrays=True, two_sets=True)


@both_routes
def test_tied_top_classes():
    assert_exact(np.array([[[40, 40, 0], [40, 0, 0], [0, 0, 0]]], dtype=np.float32))


@pytest.mark.parametrize("kind", ["near", "near confident"])
@both_routes
def test_many_classes(kind):
    with mp.workdps(50):
        assert_exact(draw(kind, inputs=1, samples=2, classes=2000))


@pytest.mark.parametrize("rule", ["log", "brier", "spherical", "zero-one", *map(uqbook.Renyi, [0, 0.5, 2, math.inf])])
@pytest.mark.parametrize("samples", [1, 3, 10])
@both_routes
def test_identical_samples_have_no_epistemic_uncertainty_at_all(samples, rule):
    logits = np.concatenate([draw(kind, samples=1, classes=13) for kind in KINDS]).repeat(samples, axis=1)
    extras = [{}, {"truth": logits[:, :1].repeat(7, axis=1)}, {"predictor": logits[:, 0]}, {"smoothing": 0.01}]
    if samples > 1 and isinstance(rule, str):
        extras.append({"corrected": True})
    for extra in extras:
        result = uqbook.decompose(logits=logits, rule=rule, **extra)
        assert all((value == 0).all() for name, value in result.items() if name.startswith("EU")), extra


@pytest.mark.parametrize("predictor", ["index", "array"])
@both_routes
def test_a_model_does_not_diverge_from_itself(predictor):
    logits = draw("ordinary", inputs=50)
    result = uqbook.decompose(logits=logits, predictor=8 if predictor == "index" else logits[:, 8])
    assert (result["EU(A1)"] == 0).all()
    assert (result["EU(B2)"] == 0).all()
    assert (result["EU(A3)"] > 0).all()
