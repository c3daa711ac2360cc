"""What these predictions cannot tell, in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from uqbook.reporting.bootstrap import count_inputs, means
from uqbook.reporting.rankings import ENOUGH
from uqbook.reporting.scoring import Scored
from uqbook.reporting.thresholds import FEWEST
from uqbook.reporting.wording import counted, percent

FEW_SAMPLES = 5
TOO_ALIKE = 1e-3
FLOAT32_NOISE = 1e-6  # what a few operations on numbers near 1 lose


def cautions(
    test: Scored, ood: Mapping[str, Scored], names: Sequence[str], advice: list[dict[str, Any]], decisions: pd.DataFrame
) -> list[str]:
    doubts = [scored.given.doubt() for scored in (test, *ood.values())]
    found = [*filter(None, doubts), *_samples(test), *_infinite(test, ood), *_sizes(test, ood)]
    if test.given.labels is not None:
        found += [*_errors(test), *_accuracy(test, test.given.labels, names)]
    found += _ood(test, ood)
    for row in advice:
        sets = [test, ood[row["subject"]]] if row["task"] == "ood" else [test]
        found += _fragile(sets, row["measure"], row["threshold"], "threshold")
    if len(decisions):
        found += _fragile([test], decisions["measure"]["risk"], decisions["value"]["risk"], "certified threshold")
        found += _fragile_sets(test, decisions["value"]["conformal"])
    return found


def _called(name: str) -> str:
    return "OOD set" if name == "OOD" else f"OOD set {name}"


def _samples(test: Scored) -> Iterator[str]:
    samples, distinct = test.given.outputs.samples, test.distinct_samples
    if samples == 1:
        yield (
            "There is only one sample, too few to tell anything about epistemic uncertainty: every EU is 0, and every "
            "TU and AU is the same entropy. So the rankings list that entropy once."
        )
        return
    if distinct == 1:
        yield (
            f"The {samples} samples are identical, too alike to tell anything about epistemic uncertainty. "
            "Was dropout switched off, or the same model loaded each time?"
        )
        return
    if test.epistemic_share < TOO_ALIKE:
        yield (
            f"The samples are too alike to say much about epistemic uncertainty: their disagreement "
            f"makes up under {TOO_ALIKE:.1%} "
            "of the entropy. TU is nearly AU, and EU ranks the inputs by small differences, if any."
        )
    if distinct < samples:
        yield f"Only {distinct} of the {samples} samples differ. Copies count as agreement, and make EU too low."
    if distinct < FEW_SAMPLES:
        yield (
            f"{distinct} samples are too few for a steady EU. It is noisy and tends to be too low, "
            f"and other samples may rank the measures differently. Use at least {FEW_SAMPLES}, better 10."
        )


def _infinite(test: Scored, ood: Mapping[str, Scored]) -> Iterator[str]:
    ours = [scored.scores.drop(columns=list(test.given.own_scores)) for scored in (test, *ood.values())]
    infinite = np.isinf(np.concatenate(ours))
    if count := int(infinite.any(axis=0).sum()):
        yield (
            f"{counted(count, 'measure is', 'measures are')} infinite on up to {infinite.sum(axis=0).max():,} of "
            f"{len(infinite):,} {test.given.noun}, where one model gives probability 0 to a class that another allows. "
            "Those tie as the most uncertain. To order them, pass logits if the zeros come from rounding, or else "
            "set a smoothing such as 0.01, or use the brier rule."
        )


def _sizes(test: Scored, ood: Mapping[str, Scored]) -> Iterator[str]:
    whole = "" if test.given.owners is None else " The positions of one input are not independent, so they count once."
    for name, scored in {"test set": test, **{_called(name): each for name, each in ood.items()}}.items():
        if scored.given.size < max(ENOUGH, FEWEST):
            yield (
                f"The {name} has too few inputs to tell the measures apart or to set a threshold: "
                f"{scored.given.size}, where {max(ENOUGH, FEWEST)} is the least.{whole}"
            )


def _errors(test: Scored) -> Iterator[str]:
    owners = test.given.owners
    for name in ("average", "single") if test.given.outputs.samples > 1 else ("single",):
        correct = test.models[name]["correct"].to_numpy()
        right, wrong = count_inputs(owners, correct), count_inputs(owners, ~correct)
        if not right or not wrong:
            yield (
                f"The {name} model makes {'nothing but' if wrong else 'no'} errors here, so no measure can be judged "
                "on misclassification or selective prediction for it."
            )
        elif min(right, wrong) < ENOUGH <= test.given.size:
            yield (
                f"The {name} model has {'errors' if wrong < right else 'right answers'} on only {min(right, wrong)} of "
                f"{test.given.size:,} inputs, too few to tell which measure finds its errors best. That takes {ENOUGH}."
            )


def _accuracy(test: Scored, labels: np.ndarray, names: Sequence[str]) -> Iterator[str]:
    commonest = int(np.bincount(labels).argmax())
    hits = [test.models["average"]["correct"], test.models["single"]["correct"], labels == commonest]
    found = means(np.column_stack(hits), test.given.owners)
    (accuracy, single, constant), errors = found.values, found.errors(against=0)
    if test.given.size < FEWEST:
        return
    if single - accuracy > 3 * errors[1]:
        yield (
            f"The average model is less accurate than the single one: {percent(accuracy)} against {percent(single)}. "
            "The other samples may be poor models, as when a Laplace posterior is too wide, and their disagreement "
            "then says little about the input."
        )
    if constant == 1:
        yield f"Every label is {names[commonest]}, so these figures say nothing about the other classes."
    elif accuracy - constant <= 2 * errors[2]:
        yield (
            f"An accuracy of {percent(accuracy)} is {'not clearly' if accuracy > constant else 'no'} better than "
            f"guessing: always answering the commonest class, {names[commonest]}, scores {percent(constant)}. Check "
            "that the labels are in the order of the inputs, that they count from 0, and that the axes are right."
        )


def _ood(test: Scored, ood: Mapping[str, Scored]) -> Iterator[str]:
    is_padded = test.given.owners is not None and test.given.is_partial
    for name, scored in ood.items():
        if scored.scores.equals(test.scores):
            yield f"The {_called(name)} has the very same predictions as the test set. Is it the right file?"
        if is_padded and not scored.given.masked:
            yield (
                f"Some test positions are left out, but every position of the {_called(name)} counts. If it has "
                "padding, give it a mask (ood_mask=, --ood-mask)."
            )


def _fragile(sets: list[Scored], measure: str, threshold: float, called: str) -> Iterator[str]:
    if measure in sets[0].given.own_scores or not np.isfinite(threshold):
        return
    noise = FLOAT32_NOISE * max(1, threshold)
    scores = np.concatenate([scored.scores[measure] for scored in sets])
    if threshold < 10 * FLOAT32_NOISE or _crowded(scores, threshold, noise):
        yield (
            f"float32 cannot apply the {called} {threshold} on {measure}: its rounding errors, up to about "
            f"{noise:.0e}, would decide. Compute the score with uqbook.decompose, which works in float64, and "
            "from logits if you have them."
        )


def _fragile_sets(test: Scored, threshold: float) -> Iterator[str]:
    """A small probability is no difference of large numbers, so it keeps its digits until it underflows."""
    chances = np.exp(-test.models["average"]["nll"].to_numpy())
    if threshold < float(np.finfo(np.float32).tiny) or _crowded(chances, threshold, FLOAT32_NOISE * threshold):
        yield (
            f"float32 cannot apply the conformal threshold {threshold}: its rounding would decide which classes are "
            "listed. Compute the probabilities in float64, as the code beside it does."
        )


def _crowded(values: np.ndarray, threshold: float, noise: float) -> bool:
    return bool((np.abs(values - threshold) < noise).sum() > max(2, len(values) / 100))
