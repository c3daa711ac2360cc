"""One pass over a set of predictions, which keeps a few numbers for each position."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from uqbook.measures.decomposition import decompose
from uqbook.measures.names import KEYS, MEASURES
from uqbook.measures.rules import Renyi, Rule, find_rule
from uqbook.reporting.inputs import InputSet

# The maximum softmax probability, turned so that higher means less sure. It is AU under the zero-one rule.
BASELINE = "1 - max softmax"
SINGLE_BASELINE = "1 - max softmax (single)"
_BLOCK_VALUES = 2**21
_VALUES_IN_CACHE = 2**17


@dataclass(frozen=True)
class Scoring:
    """How predictions become scores."""

    units: str
    rule: str | Rule
    smoothing: float
    samples: int

    @property
    def measures(self) -> list[str]:
        if self.samples == 1:
            return ["AU(A)"]
        return list(MEASURES) if find_rule(self.rule).proper else [key for key in KEYS if key != "EU(B2)"]

    @property
    def rule_name(self) -> str:
        return (
            self.rule if isinstance(self.rule, str) else repr(self.rule) if isinstance(self.rule, Renyi) else "custom"
        )


@dataclass(frozen=True)
class Scored:
    given: InputSet
    scores: pd.DataFrame
    models: dict[str, pd.DataFrame]  # "single" and "average": prediction, confidence and, given labels, correct and nll
    epistemic_share: float  # the mutual information's share of the entropy, over all positions
    distinct_samples: int


def score(given: InputSet, scoring: Scoring) -> Scored:
    outputs = given.outputs
    measures, answers = [], []
    information = entropy = 0.0
    checksums = [0] * outputs.samples
    for at in _slices(len(given.positions), _BLOCK_VALUES // (outputs.samples * outputs.classes)):
        block = outputs.take(given.positions[at])
        logits, probs = (None, block) if outputs.probs else (block, None)
        result = decompose(logits=logits, probs=probs, rule=scoring.rule, smoothing=scoring.smoothing)
        measures.append(np.stack([result[measure] for measure in scoring.measures], axis=1))
        information += np.abs(result["mutual_information"]).sum()
        entropy += result["predictive_entropy"].sum()
        checksums = [zlib.crc32(block[:, n].tobytes(), checksum) for n, checksum in enumerate(checksums)]
        labels = np.zeros(len(block), int) if given.labels is None else given.labels[at]
        for part in _slices(len(block), _VALUES_IN_CACHE // block[0].size):
            answers.append(_answers(block[part], outputs.probs, labels[part]))

    models, baselines = {}, []
    for name, (prediction, rest, nll) in zip(("average", "single"), np.concatenate(answers, axis=-1), strict=True):
        models[name] = pd.DataFrame({"prediction": prediction.astype(int), "confidence": 1 - rest})
        if given.labels is not None:
            models[name] = models[name].assign(correct=prediction == given.labels, nll=nll)
        baselines.append(rest)
    values = _without_noise(np.column_stack([*baselines, np.concatenate(measures)]))
    scores = pd.DataFrame(values, columns=[BASELINE, SINGLE_BASELINE, *scoring.measures])
    scores = scores.join(pd.DataFrame(given.own_scores, index=scores.index))
    return Scored(given, scores, models, information / entropy if entropy else 0.0, len(set(checksums)))


def _slices(size: int, step: int) -> list[slice]:
    step = max(step, 1)
    return [slice(start, start + step) for start in range(0, size, step)]


def _answers(block: np.ndarray, probs: bool, labels: np.ndarray) -> np.ndarray:
    """For the average and the single model: the class, the probability of all other classes, and the label's NLL."""
    rows = np.arange(len(block))
    weights = block.astype(float)
    with np.errstate(divide="ignore", over="ignore"):
        if probs:
            log_weights = np.log(weights[rows, :, labels])
        else:
            weights -= block.max(axis=-1, keepdims=True)
            log_weights = weights[rows, :, labels]
            np.exp(weights, out=weights)
    totals = weights.sum(axis=-1)
    log_likelihoods = log_weights - np.log(totals)
    answers = []
    for count in (block.shape[1], 1):
        mean = np.einsum("isk,is->ik", weights[:, :count], 1 / totals[:, :count]) / count
        prediction = mean.argmax(axis=1)
        mean[rows, prediction] = 0  # 1 - max would lose the digits of a confident answer.
        nll = np.log(count) - np.logaddexp.reduce(log_likelihoods[:, :count], axis=1)
        answers.append((prediction, mean.sum(axis=1), np.maximum(nll, 0)))
    return np.array(answers)


def _without_noise(values: np.ndarray) -> np.ndarray:
    """Round to 12 digits. Equal votes for different classes must tie, whatever the order of summation."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.round(fraction * 2**40), exponent - 40)
