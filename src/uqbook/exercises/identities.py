"""Answers to the exercises of "The identities"."""

from uqbook.exercises.checking import Exercise

EXERCISES = {
    "identities-1": Exercise(
        expected=[0.45, 1.65],
        mistakes={
            "EU(C3) belongs with AU(C), the expected entropy, not with AU(B).": [0.45, 1.95],
            "Your first number is the mutual information. Subtract it from EU(C3).": [0.30, 1.65],
        },
    ),
    "identities-3": Exercise(
        expected=0.5,
        mistakes={
            "Both measures tend to zero, but their ratio does not. Try a small d that is not 0.": 0,
            "That is EU(C3) / EU(C2). Turn it over.": 2,
            "That is the limit of EU(C2) / EU(B3).": 1,
        },
        tolerance=1e-2,
    ),
}
