"""Checks for the exercises of *OOD detection*."""

from scipy.special import softmax

from uqbook.exercises import cases
from uqbook.exercises.checking import Exercise, FunctionExercise

EXERCISES = {
    "ood-detection-1": Exercise(
        expected=0.75,
        mistakes={
            "A threshold of 30 catches only 18 of the 20 OOD inputs.": 0.0,
            "That is the share of familiar inputs that pass.": 0.25,
            "You have swapped the classes: the OOD inputs are the positive one.": 0.1,
        },
    ),
    "ood-detection-3": FunctionExercise(
        solution=lambda z: -softmax(z, -1).mean(1).max(-1),
        cases=cases.logits,
        tensors=True,
        order_only=True,
        mistakes={
            "Higher must mean more uncertain: subtract the largest probability from 1.": lambda z: (
                softmax(z, -1).mean(1).max(-1)
            ),
            "Average the samples first, and take the largest probability afterwards.": lambda z: (
                -softmax(z, -1).max(-1).mean(1)
            ),
            "That is the smallest probability. It follows the largest only when there are two classes.": lambda z: (
                softmax(z, -1).mean(1).min(-1)
            ),
            "Average the probabilities, not the logits.": lambda z: -softmax(z.mean(1), -1).max(-1),
            "These are logits: take a softmax first.": lambda z: -z.mean(1).max(-1),
        },
    ),
}
