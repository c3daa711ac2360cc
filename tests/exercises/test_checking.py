import math
from dataclasses import replace

import numpy as np
import pytest
import sympy
import torch

from uqbook.exercises import check
from uqbook.exercises.checking import BLANK, Exercise, FunctionExercise

ENTROPY = Exercise(math.log(2), {"Use nats.": 1.0})
DOUBLE = FunctionExercise(lambda x: 2 * x, {"That is the square.": lambda x: x * x}, lambda rng: [(1,), (2,)])
LARGEST = FunctionExercise(
    solution=lambda x: x.max(1),
    mistakes={"That is the smallest.": lambda x: x.min(1)},
    cases=lambda rng: [(rng.random((5, 3)),), (rng.random((4, 7)),)],
)


@pytest.mark.parametrize(
    "answer", [0.6931, np.float32(math.log(2)), torch.tensor(2.0, requires_grad=True).log(), sympy.log(2)]
)
def test_a_number_of_any_kind_is_accepted(answer):
    assert ENTROPY.judge(answer)


@pytest.mark.parametrize(
    ("exercise", "answer", "message"),
    [
        (ENTROPY, 1, "Use nats."),
        (ENTROPY, 0.692, "not the expected answer"),
        (ENTROPY, math.nan, "NaN"),
        (ENTROPY, [math.log(2)] * 2, "should be one number, not numbers of shape (2,)"),
        (ENTROPY, "half", "should be one number"),
        (ENTROPY, [..., ...], BLANK.message),
        (DOUBLE, lambda x: x * x, "That is the square."),
        (DOUBLE, lambda x: ..., BLANK.message),
        (DOUBLE, lambda x: x / 0, "ZeroDivisionError"),
        (DOUBLE, [2, 4], "the function itself"),
        (LARGEST, lambda x: x.min(1), "That is the smallest."),
        (LARGEST, lambda x: x.amin(1), "That is the smallest."),
        (LARGEST, lambda x: x[:, :3].max(1), "passed 1 of 2 cases, and first failed when given shape (4, 7)"),
        (LARGEST, lambda x: x.max(), "should be numbers of shape (5,), not one number"),
        (LARGEST, lambda x: 2 * x.max(1), "not the expected answer"),
        (LARGEST, lambda x: x.largest(), "'numpy.ndarray' object has no attribute 'largest'"),
        (LARGEST, lambda x: ..., BLANK.message),
        (LARGEST, [2, 4], "the function itself"),
        (replace(LARGEST, order_only=True), lambda x: x.max(1) * np.nan, "NaN"),
        (replace(LARGEST, order_only=True), lambda x: np.zeros(len(x)), "not the expected answer"),
        (Exercise(math.inf, {}), 1e300, "not the expected answer"),
    ],
)
def test_a_wrong_answer_is_told_why(exercise, answer, message):
    verdict = exercise.judge(answer)
    assert not verdict and message in verdict.message


def test_functions_words_and_infinity_can_be_right():
    assert DOUBLE.judge(lambda x: 2 * x)
    assert Exercise("EU(C2)", {}).judge(" eu(c2)")
    assert Exercise(math.inf, {}).judge(np.inf)


def test_an_unknown_label_is_an_error():
    with pytest.raises(ValueError, match="'no-such-1'"):
        check("no-such-1", 0)


def test_a_function_may_use_either_library_and_overwrite_its_argument():
    def in_place(x):
        x.sort(1)
        return x[:, -1:]

    assert LARGEST.judge(in_place).message == "Correct."
    assert LARGEST.judge(lambda x: x.amax(1)).message == "Correct. It works only on torch tensors."
    assert replace(LARGEST, tensors=True).judge(lambda x: x.amax(1)).message == "Correct."
