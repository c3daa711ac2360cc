"""What these predictions cannot tell, in plain words."""

from collections.abc import Iterator, Mapping

import numpy as np

from uqbook.reporting.rankings import ENOUGH
from uqbook.reporting.scoring import Scored
from uqbook.reporting.thresholds import FEWEST

FEW_SAMPLES = 5
TOO_ALIKE = 1e-3


def cautions(test: Scored, labels: np.ndarray, ood: Mapping[str, Scored]) -> list[str]:
    return [*_samples(test), *_infinite(test, ood), *_errors(test, labels), *_ood(test, ood)]


def _samples(test: Scored) -> Iterator[str]:
    samples, distinct = test.predictions.samples, test.distinct_samples
    if samples == 1:
        yield (
            "There is only one sample, too few to tell anything about epistemic uncertainty: every EU is 0, and every "
            "TU and AU is the same entropy. Only that entropy and the baseline are compared."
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
            f"The samples are too alike to tell the measures apart: their disagreement makes up under {TOO_ALIKE:.1%} "
            "of the entropy. Every TU and AU is nearly one number, and EU ranks the inputs by tiny differences."
        )
    if distinct < samples:
        yield f"Only {distinct} of the {samples} samples differ. Copies count as agreement, and make EU too low."
    if distinct < FEW_SAMPLES:
        yield (
            f"{distinct} samples are too few for a steady EU. It is noisy and too low (EU(C3) by 1/{distinct} on "
            f"average), and other samples may rank the measures differently. Use at least {FEW_SAMPLES}, better 10."
        )


def _infinite(test: Scored, ood: Mapping[str, Scored]) -> Iterator[str]:
    infinite = np.isinf(np.concatenate([scored.scores.to_numpy() for scored in (test, *ood.values())]))
    if infinite.any():
        yield (
            f"{infinite.any(axis=0).sum()} measures are infinite on up to {infinite.sum(axis=0).max():,} of "
            f"{len(infinite):,} inputs, where one model gives probability 0 to a class that another allows. Those "
            "inputs tie as the most uncertain. To order them, pass logits if the zeros come from rounding, or else "
            "set a smoothing such as 0.01, or use the brier rule."
        )


def _errors(test: Scored, labels: np.ndarray) -> Iterator[str]:
    inputs, classes = len(labels), test.predictions.classes
    if inputs < FEWEST:
        yield f"There are too few inputs to choose and check a threshold: {inputs}, where {FEWEST} is the least."
    models = test.models if test.predictions.samples > 1 else {"single": test.models["single"]}
    for name, model in models.items():
        errors = int((model["prediction"] != labels).sum())
        if errors in (0, inputs):
            yield (
                f"The {name} model makes {'nothing but' if errors else 'no'} errors here, so no measure can be judged "
                "on misclassification or selective prediction for it."
            )
        elif min(errors, inputs - errors) < ENOUGH:
            yield (
                f"The {name} model gets {errors:,} of {inputs:,} inputs wrong, too few to tell which measure finds its "
                f"errors best. That takes at least {ENOUGH} wrong and {ENOUGH} right."
            )
    single, average = (test.models[name]["prediction"] == labels for name in ("single", "average"))
    accuracy, lost, gained = average.mean(), (single & ~average).sum(), (average & ~single).sum()
    if lost - gained > 3 * np.sqrt(lost + gained):  # McNemar's test, at three standard errors
        yield (
            f"The average model is less accurate than the single one: {accuracy:.1%} against {single.mean():.1%}. The "
            "other samples are poor models, as when a Laplace posterior is too wide, so their "
            "disagreement may say little about the input."
        )
    if inputs >= FEWEST and accuracy < 1 / classes + 2 * np.sqrt((classes - 1) / inputs) / classes:
        yield (
            f"An accuracy of {accuracy:.1%} is no better than guessing. Check that the labels are in the order of the "
            "inputs, that they count from 0, and that the axes are the right ones."
        )


def _ood(test: Scored, ood: Mapping[str, Scored]) -> Iterator[str]:
    for name, scored in ood.items():
        if len(scored.scores) < max(ENOUGH, FEWEST):
            yield (
                f"The OOD set {name} has too few inputs to tell the measures apart or to set a threshold: "
                f"{len(scored.scores)}, where {max(ENOUGH, FEWEST)} is the least."
            )
        if scored.scores.equals(test.scores):
            yield f"The OOD set {name} has the very same predictions as the test set. Is it the right file?"
