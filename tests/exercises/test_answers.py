"""Answers as a reader might write them, right and wrong, for each exercise that asks for a function."""

import ast
import functools
import zipfile
from math import ceil
from pathlib import Path

import nbformat
import numpy as np
import pytest
import torch
from scipy import optimize, special, stats
from torch.nn.functional import nll_loss

import uqbook
from uqbook import calibration
from uqbook.exercises.checking import FunctionExercise, find


def h(p):
    return -(p * np.log(p)).sum(-1)


def kl(p, q):
    return (p * np.log(p / q)).sum(-1)


def mi(p):
    return h(p.mean(-2)) - h(p).mean(-1)


def average(z):
    return z.softmax(-1).mean(1)


def fitted_variance(p, information=mi):
    return uqbook.dirichlet.entropy_variance(uqbook.dirichlet.fit(p.mean(0), information(p)))


def kept(scores, correct):
    return [(n / len(scores), correct[np.argsort(scores)[:n]].mean()) for n in range(1, len(scores) + 1)]


def likelihoods(probs, tokens):
    return np.array([[np.prod([probs[s, w, tokens[s]] for s in range(t)]) for w in range(probs.shape[1])]
                     for t in range(len(tokens))])  # fmt: skip


def texts_of(dice, length):
    return np.array([functools.reduce(np.kron, [die] * length) for die in dice])


def by_group(scores, positive, groups):
    """Mann and Whitney's U, and the number of pairs, in each group."""
    sides = [(scores[(groups == g) & positive], scores[(groups == g) & ~positive]) for g in set(groups)]
    return np.array([(stats.mannwhitneyu(a, b).statistic, len(a) * len(b)) for a, b in sides]).T


RIGHT = {
    "decision-1": [
        lambda e, n, c: stats.beta.ppf(c, e + 1, n - e),
        lambda e, n, c: stats.binomtest(e, n, alternative="less").proportion_ci(c).high,
    ],
    "decision-2": [lambda z, t: average(z) ** (1 / t) / (average(z) ** (1 / t)).sum(-1, keepdim=True)],
    "decision-3": [
        lambda p, y, c: [calibration.conformal_threshold(p[y == k], y[y == k], c) for k in range(p.shape[1])]
    ],
    "language-models-1": [lambda p, y: likelihoods(p, y) / likelihoods(p, y).sum(1, keepdims=True)],
    "language-models-2": [lambda dice, length: mi(texts_of(dice, length))],
    "language-models-3": [lambda *case: np.divide(*by_group(*case).sum(1))],
    "two-kinds-4": [lambda p: [uqbook.decompose(probs=p)[name] for name in ("TU(C2)", "AU(C)", "EU(C2)")]],
    "ood-detection-4": [lambda a, b: stats.mannwhitneyu(b, a).statistic / (len(a) * len(b))],
    "nine-measures-2": [
        lambda p: kl(p[:, None], p).mean() - mi(p),
        lambda p: uqbook.decompose(probs=p)["EU(B3)"],
        lambda p: (p.mean(0) * (p.mean(0).log() - p.log().mean(0))).sum(),
    ],
    "estimating-2": [lambda p: uqbook.decompose(probs=p, corrected=True)["EU(C2)"]],
    "other-scores-2": [lambda p, q: (p**3).sum(-1) - 3 * (p * q * q).sum(-1) + 2 * (q**3).sum(-1)],
    "dirichlet-3": [lambda p: np.mean((h(p) - h(p).mean()) ** 2) / fitted_variance(p)],
    "posteriors-by-hand-3": [
        lambda a, b: ((a[:, None] - a) * (b[:, None] - b) > 0).sum() / (len(a) * (len(a) - 1)),
    ],
    "posterior-samples-3": [
        lambda z, y: [nll_loss(average(z[:, : n + 1]).log(), y) for n in range(z.shape[1])],
    ],
    "misclassification-3": [lambda z: 1 - average(z).gather(1, z[:, 0].argmax(-1, keepdim=True))],
    "selective-prediction-3": [lambda s, c, t: max([r for r, a in kept(s, c) if a >= t], default=0)],
    "ood-detection-3": [
        lambda z: -average(z).amax(-1),
        lambda z: -average(z).max(-1).values.log(),
        lambda z: 1 - special.softmax(np.asarray(z), axis=-1).mean(1).max(-1),
        lambda z: 1 - (np.exp(z) / np.exp(z).sum(-1, keepdims=True)).mean(1).max(-1),
        lambda z: uqbook.decompose(logits=z, rule="zero-one")["AU(B)"],
    ],
    "distribution-shift-3": [
        lambda s, n: [sum(s[i * n : (i + 1) * n]) / n for i in range(len(s) // n)],
        lambda s, n: s.unfold(0, n, n).mean(1),
    ],
    "adversarial-3": [
        lambda z, y: np.mean(
            [int(k != label) for row, label in zip(z.argmax(-1), y, strict=True) if row[0] != label for k in row[1:]]
        ),
    ],
    "active-learning-3": [lambda s, k: [max(np.flatnonzero(k == c), key=s.__getitem__) for c in sorted(set(k))]],
    "dirty-mnist-2": [lambda p: [int(h(one.mean(0)) > 0.5 and kl(one, one.mean(0)).mean() < 0.05) for one in p]],
    "one-softmax-2": [lambda p, q: sum(h(a) < h(b) for a, b in zip(p, q, strict=True))],
    "own-model-2": [lambda s, share: sorted(s)[ceil(share * len(s)) - 1]],
}
WRONG = {
    "decision-1": [lambda e, n, c: (e + 3) / n, lambda e, n, c: stats.beta.ppf(0.95, e + 1, n - e)],
    "decision-2": [lambda z, t: (average(z).log() / t).softmax(0), lambda z, t: average(z)],
    "decision-3": [lambda p, y, c: [np.quantile(p[y == k, k], 1 - c) for k in range(p.shape[1])]],
    "language-models-1": [lambda p, y: likelihoods(p, y) / likelihoods(p, y).sum(0)],
    "language-models-2": [lambda dice, length: min(length * mi(dice), np.log(len(dice)))],
    "language-models-3": [lambda *case: 1 - np.divide(*by_group(*case).sum(1))],
    "two-kinds-4": [lambda p: (h(p.mean(0)), h(p).mean(), mi(p)), lambda p: (h(p.mean(0)), h(p[0]), mi(p))],
    "ood-detection-4": [lambda a, b: np.mean(b > np.median(a)), lambda a, b: np.mean(b[:, None] > a)],
    "nine-measures-2": [
        lambda p: kl(p[:, None], p).mean(),
        lambda p: kl(p[:, None], p).mean() / 2,
        lambda p: kl(p[0], p).mean(),
        lambda p: kl(p.mean(0), p).sum() / 4,
    ],
    "estimating-2": [
        lambda p: 4 * mi(p) - 3 * np.mean([mi(np.delete(p, n, 0)) for n in range(len(p))]),
        lambda p: len(p) * mi(p) - (len(p) - 1) * mi(p[1:]),
    ],
    "other-scores-2": [lambda p, q: ((p - q) ** 2).sum(-1), lambda p, q: ((p - q) ** 2 * (p + 2 * q)).sum(0)],
    "dirichlet-3": [
        lambda p: h(p).var() / uqbook.dirichlet.entropy_variance(len(p) * p.mean(0)),
        lambda p: h(p).var() / fitted_variance(p, lambda p: kl(p.mean(0), p).mean()),
    ],
    "posteriors-by-hand-3": [
        lambda a, b: np.mean(np.argsort(a) == np.argsort(b)),
        lambda a, b: np.mean((np.diff(a) > 0) == (np.diff(b) > 0)),
        lambda a, b: (1 + stats.spearmanr(a, b).statistic) / 2,
    ],
    "posterior-samples-3": [
        lambda z, y: [nll_loss(z[:, : n + 1].log_softmax(-1).mean(1), y) for n in range(z.shape[1])],
        lambda z, y: [-average(z[:, : n + 1]).amax(-1).log().mean() for n in range(z.shape[1])],
        lambda z, y: [nll_loss(average(z[:, -n - 1 :]).log(), y) for n in range(z.shape[1])],
    ],
    "misclassification-3": [
        lambda z: 1 - average(z).gather(1, z[:, -1].argmax(-1, keepdim=True)),
        lambda z: average(z).gather(1, z[:, 0].argmin(-1, keepdim=True)),
        lambda z: 1 - z.exp().mean(1).gather(1, z[:, 0].argmax(-1, keepdim=True)),
    ],
    "selective-prediction-3": [
        lambda s, c, t: max(r for r, a in kept(s, c) if a >= t),
        lambda s, c, t: np.mean([a >= t for _, a in kept(s, c)]),
        lambda s, c, t: min([r for r, a in kept(s, c) if a >= t], default=0),
    ],
    "ood-detection-3": [
        lambda z: average(z).amin(-1),
        lambda z: 1 - z.exp().mean(1).amax(-1),
        lambda z: 1 - z[:, 0].softmax(-1).amax(-1),
        lambda z: 1 - z.softmax(1).mean(1).amax(-1),
        lambda z: torch.special.entr(average(z)).sum(-1),
        lambda z: 1 - average(z).max(),
    ],
    "distribution-shift-3": [
        lambda s, n: s[: -(len(s) % n)].reshape(-1, n).mean(1),
        lambda s, n: np.median(s[: len(s) // n * n].reshape(-1, n), axis=1),
        lambda s, n: np.sort(s)[: len(s) // n * n].reshape(-1, n).mean(1),
        lambda s, n: [s[i : i + n].mean() for i in range(0, len(s) - n, n)],
    ],
    "adversarial-3": [
        lambda z, y: (z.argmax(-1)[z[:, 0].argmax(-1) != y, 1:] != 0).double().mean(),
        lambda z, y: (z[:, 1].argmax(-1) != y)[z[:, 0].argmax(-1) != y].double().mean(),
        lambda z, y: (average(z[:, 1:]).argmax(-1) != y)[z[:, 0].argmax(-1) != y].double().mean(),
    ],
    "active-learning-3": [
        lambda s, k: [np.where(k == c, s, -np.inf).argmax() for c in range(k.max() + 1)],
        lambda s, k: sorted(np.where(k == c, s, -np.inf).argmax() for c in np.unique(k)),
    ],
    "dirty-mnist-2": [
        lambda p: (h(p.mean(1)) > 0.4) & (mi(p) < 0.05),
        lambda p: (h(p.mean(1)) > 0.5) & (mi(p) < 0.1),
        lambda p: (h(p[:, 0]) > 0.5) & (mi(p) < 0.05),
        lambda p: (h(p.mean(1)) > 0.5) & (kl(p.mean(1, keepdims=True), p).mean(1) < 0.05),
    ],
    "one-softmax-2": [
        lambda p, q: (h(p) < h(q).mean()).sum(),
        lambda p, q: (stats.entropy(p) < stats.entropy(q)).sum(),
        lambda p, q: (p.argmax(1) != q.argmax(1)).sum(),
    ],
    "own-model-2": [
        lambda s, share: np.quantile(s, share, method="higher"),
        lambda s, share: np.quantile(s, share, method="nearest"),
        lambda s, share: np.unique(s)[ceil(share * len(np.unique(s))) - 1],
        lambda s, share: ceil(share * len(s)),
    ],
}


def each(answers):
    return [pytest.param(label, f, id=f"{label}-{n}") for label in answers for n, f in enumerate(answers[label])]


@pytest.mark.parametrize(("label", "answer"), each(RIGHT))
def test_an_equivalent_answer_passes(label, answer):
    verdict = find(label).judge(answer)
    assert verdict, verdict.message


@pytest.mark.parametrize(("label", "answer"), each(WRONG))
def test_a_plausible_wrong_answer_fails(label, answer):
    verdict = find(label).judge(answer)
    # An answer that only crashes on an edge case is fine here; one with a typing error would prove nothing.
    assert not verdict and not any(name in verdict.message for name in ("NameError", "TypeError", "AttributeError"))


@pytest.mark.parametrize("label", sorted(set(RIGHT) - {"decision-1"}))  # whose arguments are plain numbers
def test_the_cases_are_several_and_no_axes_can_be_confused(label):
    shapes = [case[0].shape for case in find(label).arguments()]
    assert len(set(shapes)) >= 3 and all(len(set(shape)) == len(shape) for shape in shapes)


def test_the_variance_ratio_agrees_with_quadrature():
    def entropies(alpha):
        p = stats.beta.ppf((np.arange(4000) + 0.5) / 4000, alpha, alpha)
        return stats.entropy([p, 1 - p])

    members = np.array([[0.95, 0.05], [0.6, 0.4], [0.3, 0.7], [0.15, 0.85]])  # Their average is (0.5, 0.5).
    alpha = optimize.brentq(lambda alpha: entropies(alpha).mean() - h(members).mean(), 0.5, 5)
    assert find("dirichlet-3").solution(members) == pytest.approx(h(members).var() / entropies(alpha).var(), rel=1e-3)


@pytest.mark.parametrize("archive", sorted((Path(__file__).parents[1] / "released").glob("notebooks-*.zip")))
def test_the_functions_in_released_solutions_still_pass(archive):
    names = {"np": np, "stats": stats, "uqbook": uqbook}
    names |= {name: getattr(uqbook, name) for name in ("decompose", "dirichlet", "metrics")}
    passed = set()
    for file in zipfile.Path(archive).iterdir():
        for cell in nbformat.reads(file.read_text(encoding="utf-8"), 4).cells:
            if cell.cell_type == "code" and cell.source.startswith("def ") and "assert check(" in cell.source:
                function, assertion = ast.parse(cell.source).body[:2]
                exec(ast.unparse(function), names)
                label = assertion.test.args[0].value
                assert isinstance(find(label), FunctionExercise) and find(label).judge(names[function.name]), label
                passed.add(label)
    assert len(passed) >= 14
