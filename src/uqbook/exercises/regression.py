"""Answers to the exercises of "Regression"."""

from math import log

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "regression-1": Exercise(
        expected=8 / 9,
        mistakes={
            "EU(C3) also pairs each member with itself: divide by four.": 16 / 9,
            "1 and 3 are standard deviations. Square them.": 1 / 3,
            "The means agree, but the distributions do not.": 0,
        },
        tolerance=1e-3,
    ),
    "regression-3": Exercise(
        expected=log(3),
        mistakes={
            "That is in bits. Use the natural logarithm.": log(3, 2),
            "That is the limit for two members.": log(2),
        },
        tolerance=1e-2,
    ),
}
