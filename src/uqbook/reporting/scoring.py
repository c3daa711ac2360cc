"""One pass over a set of predictions, which keeps a few numbers for each input."""

import zlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from uqbook.files.predictions import ModelOutputs
from uqbook.measures.decomposition import decompose
from uqbook.measures.names import KEYS, MEASURES
from uqbook.measures.rules import Renyi, Rule, find_rule

# The maximum softmax probability, turned so that higher means less sure. It is AU under the zero-one rule.
BASELINE = "1 - max softmax"
SINGLE_BASELINE = "1 - max softmax (single)"


@dataclass(frozen=True)
class Recipe:
    """How predictions become scores, both as a computation and as the Python that repeats it."""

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

    def apply(self, block: np.ndarray) -> dict[str, np.ndarray]:
        logits, probs = (block, None) if self.units == "logits" else (None, block)
        result = decompose(logits=logits, probs=probs, rule=self.rule, smoothing=self.smoothing)
        plain = decompose(logits=logits, probs=probs, rule="zero-one")
        scores = {measure: result[measure] for measure in self.measures}
        scores = {BASELINE: plain["AU(B)"], SINGLE_BASELINE: plain["AU(A)"]} | scores
        return {measure: _without_noise(values) for measure, values in scores.items()}

    def code(self, measure: str) -> str:
        arguments = [f"{self.units}={self.units}"]
        if measure == BASELINE:
            arguments.append('rule="zero-one"')
        elif isinstance(self.rule, Renyi):
            order = 'float("inf")' if np.isinf(self.rule.alpha) else repr(self.rule.alpha)
            arguments.append(f"rule=uqbook.Renyi({order})")
        elif self.rule != "log":
            arguments.append(f'rule="{self.rule}"' if isinstance(self.rule, str) else "rule=rule")
        if self.smoothing and measure != BASELINE:
            arguments.append(f"smoothing={self.smoothing!r}")
        lookup = f'["AU(B)"]  # {BASELINE}' if measure == BASELINE else f'["{measure}"]'
        return (
            f"import uqbook\n\n# {self.units}: (inputs, samples, classes)\n"
            f"result = uqbook.decompose({', '.join(arguments)})\nscore = result{lookup}"
        )


@dataclass(frozen=True)
class Scored:
    predictions: ModelOutputs
    scores: pd.DataFrame
    models: dict[str, pd.DataFrame]  # for "single" and "average": prediction, confidence and, given labels, nll
    epistemic_share: float  # the mutual information's share of the entropy, over all inputs
    distinct_samples: int


def score(predictions: ModelOutputs, recipe: Recipe, labels: np.ndarray | None = None) -> Scored:
    scores = []
    models: dict[str, list[pd.DataFrame]] = {"single": [], "average": []}
    total = expected = 0.0
    checksums = [0] * predictions.samples
    for positions, block in predictions.blocks():
        scores.append(pd.DataFrame(recipe.apply(block)))
        checksums = [zlib.crc32(block[:, n].tobytes(), checksum) for n, checksum in enumerate(checksums)]
        p, log_p = _distributions(block.astype(float), predictions.probs)
        total += special.entr(p.mean(axis=1)).sum()
        expected += special.entr(p).sum() / predictions.samples
        for model, count in (("single", 1), ("average", predictions.samples)):
            mean = p[:, :count].mean(axis=1)
            frame = pd.DataFrame({"prediction": mean.argmax(axis=1), "confidence": mean.max(axis=1)})
            if labels is not None:
                log_likelihood = log_p[np.arange(len(p)), :count, labels[positions]]
                frame["nll"] = np.log(count) - np.logaddexp.reduce(log_likelihood, axis=1)
            models[model].append(frame)
    return Scored(
        predictions,
        pd.concat(scores, ignore_index=True),
        {model: pd.concat(frames, ignore_index=True) for model, frames in models.items()},
        max(0.0, 1 - expected / total) if total else 0.0,
        len(set(checksums)),
    )


def _without_noise(values: np.ndarray) -> np.ndarray:
    """Round to 12 digits. Equal votes for different classes must tie, whatever the order of summation."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(np.round(fraction * 2**40), exponent - 40)


def _distributions(block: np.ndarray, probs: bool) -> tuple[np.ndarray, np.ndarray]:
    if not probs:
        log_p = special.log_softmax(block, axis=-1)
        return np.exp(log_p), log_p
    p = block / block.sum(axis=-1, keepdims=True)
    with np.errstate(divide="ignore"):
        return p, np.log(p)
