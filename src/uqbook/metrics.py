"""How well a measure of uncertainty ranks inputs, and where to cut it.

A higher score means more uncertain. What should be caught, an OOD input or an error, is the positive class. Scores
may be tied or infinite, and only their order matters. Arguments are arrays, tensors or lists of one shape.
"""

import math
from numbers import Real
from typing import Any

import numpy as np
from scipy import special

from uqbook.measures.arrays import as_array, as_numpy, is_tensor, real

__all__ = ["accuracy_retention_curve", "auarc", "aupr", "auroc", "fpr_at_tpr", "risk_threshold"]


def auroc(scores: Any, positive: Any) -> float:
    """Area under the ROC curve: the chance that a positive outscores a negative, a tie counting half.

    Args:
        scores: One for each input; higher means positive.
        positive: True or 1 for an OOD input or an error.

    >>> auroc([0.1, 0.4, 0.4, float("inf")], [False, False, True, True])
    0.875
    """
    positives, negatives = map(np.sort, _split(scores, positive))
    below = negatives.searchsorted(positives, "left").sum()
    not_above = negatives.searchsorted(positives, "right").sum()
    return float((below + not_above) / (2 * len(positives) * len(negatives)))


def aupr(scores: Any, positive: Any) -> float:
    """Area under the precision-recall curve, as average precision: no interpolation, and tied inputs enter together.

    A score that knows nothing gets about the share of positives. The arguments are those of `auroc`.

    >>> aupr([0.1, 0.2, 0.3, 0.4], [True, False, False, True])
    0.75
    """
    positives, negatives = map(np.sort, _split(scores, positive))
    caught = len(positives) - positives.searchsorted(positives)
    false_alarms = len(negatives) - negatives.searchsorted(positives)
    return float(np.mean(caught / (caught + false_alarms)))


def fpr_at_tpr(scores: Any, positive: Any, tpr: float = 0.95) -> float:
    """The share of negatives at or above the highest threshold that catches at least `tpr` of the positives.

    Lower is better. Some papers swap the classes, and ask how many OOD inputs pass when 95% of in-distribution inputs
    do; that is `fpr_at_tpr(-scores, ~positive)`.

    >>> fpr_at_tpr([1, 2, 3, 4, 2.5, 9], [0, 0, 0, 0, 1, 1])
    0.5
    """
    if not 0 < tpr <= 1:
        raise ValueError(f"tpr is a share above 0 and at most 1, such as 0.95, not {tpr!r}.")
    positives, negatives = _split(scores, positive)
    missed = len(positives) - _at_least(tpr, len(positives))
    return float(np.count_nonzero(negatives >= np.partition(positives, missed)[missed]) / len(negatives))


def accuracy_retention_curve(scores: Any, correct: Any, min_retained: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """The accuracy on the inputs that remain, as those with the highest scores are rejected one by one.

    Where the cut falls among tied scores, the accuracy is the average over all ways to break the tie.

    Args:
        scores: One for each input; the highest is rejected first.
        correct: True or 1 where the prediction is right; for a model drawn at random, the chance that it is.
        min_retained: The smallest share of the inputs to keep. At least one input is kept.

    Returns:
        The share retained, rising to 1, and the accuracy there.

    >>> accuracy_retention_curve([0.1, 0.2, 0.2, 0.9], [1, 1, 0, 0])
    (array([0.25, 0.5 , 0.75, 1.  ]), array([1.        , 0.75      , 0.66666667, 0.5       ]))
    """
    if not 0 <= min_retained <= 1:
        raise ValueError(f"min_retained is a share from 0 to 1, such as 0.5, not {min_retained!r}.")
    scores, correct = _paired(scores, correct, "correct")
    _require((correct >= 0) & (correct <= 1), correct, "correct", "Give predicted == label.")
    order = scores.argsort(axis=None)
    ranked, hits = scores.ravel()[order], correct.ravel()[order].cumsum(dtype=np.float64)
    ends = np.flatnonzero(np.append(ranked[1:] != ranked[:-1], True))
    kept = np.arange(_at_least(min_retained, len(order)), len(order) + 1)
    return kept / len(order), np.interp(kept, np.append(0, ends + 1), np.append(0, hits[ends])) / kept


def auarc(scores: Any, correct: Any, min_retained: float = 0.5) -> float:
    """Area under `accuracy_retention_curve` from `min_retained` to 1, as the mean accuracy over its points.

    A score that knows nothing gets the plain accuracy. Schweighofer et al. (5.3) keep at least half of the inputs.

    >>> round(auarc([0.1, 0.2, 0.3, 0.9], [1, 1, 1, 0]), 4)  # the mean of 2/2, 3/3 and 3/4
    0.9167
    """
    return float(accuracy_retention_curve(scores, correct, min_retained)[1].mean())


def risk_threshold(scores: Any, correct: Any, risk: float = 0.02, confidence: float = 0.95) -> float:
    """The largest threshold that can be certified: of new inputs that score at most this, at most `risk` are errors.

    The promise fails for at most 1 - `confidence` of all calibration sets, whatever the model and the score. It needs
    inputs that are independent, drawn like the new ones, and were used neither to train nor to choose the score.

    About 2 sqrt(inputs * risk) candidates, at ranks that are fixed beforehand, each face an exact binomial test, and
    share 1 - `confidence` equally (Bonferroni). A candidate lies just below the first score that it rejects. That
    keeps the test exact, with ties too, so do not round the threshold up.

    Args:
        scores: One for each calibration input; higher means less sure.
        correct: True or 1 where the prediction is right.
        risk: The highest acceptable error rate among the accepted inputs.
        confidence: The chance, over calibration sets, that the promise holds.

    Returns:
        The threshold for `accept = scores <= threshold`: `inf` if everything may be accepted, and `-inf` if nothing
        can be certified. Even without an error that takes log(1 - confidence) / log(1 - risk) inputs, 149 by default.

    >>> scores = np.arange(1000)
    >>> risk_threshold(scores, correct=scores < 800)
    721.0
    >>> risk_threshold(scores[:100], correct=scores[:100] < 800)  # no error, but too few to tell
    -inf
    """
    for name, share, example in (("risk", risk, 0.02), ("confidence", confidence, 0.95)):
        if not isinstance(share, Real) or not 0 < share < 1:
            raise ValueError(f"{name} is a share above 0 and below 1, such as {example}, not {share!r}.")
    given = as_array(scores, "scores")
    scores, correct = _paired(given, correct, "correct")
    _require((correct == 0) | (correct == 1), correct, "correct", "Give predicted == label.")
    order = scores.argsort(axis=None)
    ranked, errors = scores.ravel()[order], np.append(0, (correct.ravel()[order] == 0).cumsum())
    ranks = candidate_ranks(len(ranked), risk, confidence)
    accepted = np.append(ranked.searchsorted(ranked[ranks[:-1]]), ranks[-1:])
    passed = accepted[special.bdtr(errors[accepted], accepted, risk) * len(ranks) <= 1 - confidence]
    if not passed.any():
        return -math.inf
    return math.inf if passed[-1] == len(ranked) else _just_below(ranked[passed[-1]], given)


def candidate_ranks(inputs: int, risk: float, confidence: float) -> np.ndarray:
    """How many inputs each candidate of `risk_threshold` accepts: evenly from the fewest that could pass, to all.

    A finer grid would make every test stricter, to tell apart error rates that differ by less than their noise.
    """
    for count in range(math.ceil(2 * math.sqrt(inputs * risk)), 0, -1):
        fewest = fewest_to_certify(risk, 1 - (1 - confidence) / count)
        if fewest <= inputs:
            return np.unique(np.linspace(inputs, fewest, count).round().astype(int))
    return np.array([], int)


def fewest_to_certify(risk: float, confidence: float) -> int:
    """The number of right answers in a row that one test needs."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-risk))


def _just_below(score: Any, given: Any) -> float:
    """In the scores' own type, since a comparison would round any closer number back up to the score."""
    if score.dtype.kind != "f":
        return float(int(score) - 1)
    if is_tensor(given):
        return given.new_tensor(float(score)).nextafter(given.new_tensor(-math.inf)).item()
    return float(np.nextafter(score, score.dtype.type(-math.inf)))


def _at_least(share: float, count: int) -> int:
    # 0.07 * 100 is just above 7 in floating point.
    return max(1, math.ceil(share * count * (1 - 1e-14)))


def _split(scores: Any, positive: Any) -> tuple[np.ndarray, np.ndarray]:
    scores, positive = _paired(scores, positive, "positive")
    if positive.dtype != bool:
        _require((positive == 0) | (positive == 1), positive, "positive", "Give True or 1, and False or 0.")
        positive = positive == 1
    positives, negatives = scores.compress(positive.ravel()), scores.compress(~positive.ravel())
    if not len(positives) or not len(negatives):
        raise ValueError(f"positive marks {len(positives)} of {scores.size} inputs. Both classes must be present.")
    return positives, negatives


def _paired(scores: Any, labels: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    scores, labels = real(as_numpy(scores, "scores"), "scores"), real(as_numpy(labels, name), name)
    if scores.shape != labels.shape or not scores.size:
        raise ValueError(
            f"scores has shape {scores.shape} and {name} {labels.shape}. Give one of each for every input, and at "
            "least one input."
        )
    _require(~np.isnan(scores), scores, "scores", "NaN has no rank: repair or drop that input.")
    return scores, labels


def _require(sound: np.ndarray, values: np.ndarray, name: str, remedy: str) -> None:
    if not sound.all():
        first = np.unravel_index(sound.argmin(), sound.shape)
        raise ValueError(f"{name}[{', '.join(map(str, first))}] is {values[first]}. {remedy}")
