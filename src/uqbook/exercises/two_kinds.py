"""Answers to the exercises of "Two kinds of not knowing"."""

from math import log

from uqbook.exercises.checking import Exercise


def _information(heads: int, tails: int) -> float:
    """The mutual information of Beta(heads, tails). For whole numbers it needs only harmonic sums."""
    total = heads + tails
    return sum(a / total * (log(total / a) - sum(1 / n for n in range(a + 1, total + 1))) for a in (heads, tails))


EXERCISES = {
    "two-kinds-1": Exercise(
        expected=0.75 * log(4 / 3),
        mistakes={
            "That is in bits. Use the natural logarithm.": 0.75 * log(4 / 3, 2),
            "That is the total. Subtract the expected entropy.": log(4) - 0.75 * log(3),
            "That is the expected entropy. Subtract it from the entropy of the average coin.": log(2) / 2,
        },
        tolerance=1e-3,
    ),
    "two-kinds-3": Exercise(
        expected=_information(21, 2) / _information(21, 1),
        mistakes={
            "Divide the value after the tail by the value before it.": _information(21, 1) / _information(21, 2),
            "That is the factor for EU(C3). The mutual information is EU(C2).": 22 / 23,
        },
        tolerance=1e-3,
    ),
}
