"""Compare a reader's answer with the expected one, and recognise the usual mistakes."""

import importlib
import importlib.util
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Verdict:
    """True if the answer is right."""

    right: bool
    message: str

    def __bool__(self) -> bool:
        return self.right

    def _ipython_display_(self) -> None:
        """Show nothing at the end of a cell: `check` has printed the message."""


BLANK = Verdict(False, "Not answered yet: replace the ... and run the cell again.")
CORRECT = Verdict(True, "Correct.")
NO_FUNCTION = Verdict(False, "Not yet. Pass the function itself, without calling it.")


@dataclass(frozen=True)
class Exercise:
    """What one exercise expects.

    `expected` is a number, an array or a word. `mistakes` maps each hint to the value which that mistake gives.
    `tolerance` is absolute for values up to 1, and relative beyond. A function needs a `FunctionExercise`.
    """

    expected: Any
    mistakes: Mapping[str, Any]
    tolerance: float = 1e-4

    def judge(self, value: Any) -> Verdict:
        if _blank(value):
            return BLANK
        expected = np.asarray(self.expected)
        words = expected.dtype.kind == "U"
        try:
            value = np.asarray(value.tolist() if hasattr(value, "tolist") else value, dtype=str if words else float)
        except (TypeError, ValueError):
            return Verdict(False, f"Not yet. The answer should be {_describe(expected)}.")
        if self._matches(value, expected):
            return CORRECT
        for hint, mistaken in self.mistakes.items():
            if self._matches(value, np.asarray(mistaken)):
                return Verdict(False, f"Not yet. {hint}")
        if value.shape != expected.shape:
            return Verdict(False, f"Not yet. The answer should be {_describe(expected)}, not {_describe(value)}.")
        if not words and np.isnan(value).any():
            return Verdict(False, "Not yet. Your answer holds NaN: look for 0 * log 0, 0 / 0 or inf - inf.")
        return Verdict(False, "Not yet. That is not the expected answer, nor a mistake that this check knows.")

    def _matches(self, value: np.ndarray, target: np.ndarray) -> bool:
        if value.shape != target.shape:
            return False
        if value.dtype.kind == "U":
            return bool((np.char.lower(np.char.strip(value)) == np.char.lower(target.astype(str))).all())
        target = target.astype(float)
        absolute = np.isclose(value, target, rtol=0, atol=self.tolerance, equal_nan=True)
        return bool((absolute | np.isclose(value, target, rtol=self.tolerance, atol=0)).all())


@dataclass(frozen=True)
class FunctionExercise:
    """An exercise whose answer is a function of arrays, which must agree with `solution` in several cases.

    `cases(rng)` yields tuples of arguments. Let them be random and of several shapes, with no two axes of one length,
    or a wrong function will agree by accident. `mistakes` maps each hint to a function that makes that mistake. These
    and `solution` take NumPy arrays. The reader's function gets torch tensors if `tensors` is set, and the other kind
    if it cannot take the first. With `order_only` the result is a score, and any that ranks the inputs alike is right.
    """

    solution: Callable[..., Any]
    mistakes: Mapping[str, Callable[..., Any]]
    cases: Callable[[np.random.Generator], Iterable[tuple[Any, ...]]]
    tensors: bool = False
    order_only: bool = False
    tolerance: float = 1e-4

    def judge(self, answer: Any) -> Verdict:
        if _blank(answer):
            return BLANK
        if not callable(answer):
            return NO_FUNCTION
        errors = []
        for tensors in (self.tensors, not self.tensors):
            try:
                results = self._results(_refusing_blanks(answer), tensors)
            except NotImplementedError:
                return BLANK
            except Exception as error:  # The reader's code may raise anything, and the notebook should run on.
                errors.append(error)
                continue
            verdict = self._compare(results)
            if verdict and errors:
                return Verdict(True, f"Correct. It works only on {'torch tensors' if tensors else 'NumPy arrays'}.")
            return verdict
        return _raised(errors[0])

    def arguments(self) -> list[tuple[Any, ...]]:
        """The same cases at each call, but in new arrays, which a function may overwrite."""
        return list(self.cases(np.random.default_rng(0)))

    def _results(self, function: Callable[..., Any], tensors: bool = False) -> list[np.ndarray]:
        results = []
        for case in self.arguments():
            value = function(*(map(_tensor, case) if tensors else case))
            array = np.asarray(value.tolist() if hasattr(value, "tolist") else value, dtype=float).squeeze()
            if self.order_only and not np.isnan(array).any():
                array = np.unique(array, return_inverse=True)[1].reshape(array.shape)
            results.append(array)
        return results

    def _compare(self, results: list[np.ndarray]) -> Verdict:
        def verdicts(function: Callable[..., Any]) -> list[Verdict]:
            pairs = zip(self._results(function), results, strict=True)
            return [Exercise(value, {}, tolerance=self.tolerance).judge(result) for value, result in pairs]

        found = verdicts(self.solution)
        if all(found):
            return CORRECT
        for hint, mistake in self.mistakes.items():
            if all(verdicts(mistake)):
                return Verdict(False, f"Not yet. {hint}")
        failed, case = next(pair for pair in zip(found, self.arguments(), strict=True) if not pair[0])
        given = " and ".join(f"shape {value.shape}" if np.ndim(value) else str(value) for value in case)
        count = f"{sum(map(bool, found))} of {len(found)}"
        return Verdict(False, f"{failed.message} It passed {count} cases, and first failed when given {given}.")


def check(label: str, answer: Any) -> Verdict:
    """Print whether `answer` solves the exercise `label`, with a hint if it looks like a common mistake.

    The result is true for a right answer, so it can be asserted.
    """
    verdict = find(label).judge(answer)
    print(verdict.message)
    return verdict


def find(label: str) -> Exercise | FunctionExercise:
    """The exercise with this label. Only its own chapter's module is imported."""
    words = label.split("-")
    for length in range(len(words) - 1, 0, -1):
        chapter = "_".join(words[:length])
        if chapter.isidentifier() and importlib.util.find_spec(f"{__package__}.{chapter}"):
            exercises = getattr(importlib.import_module(f"{__package__}.{chapter}"), "EXERCISES", {})
            if label in exercises:
                return exercises[label]
    raise ValueError(f"No exercise with a check has the label {label!r}. Labels look like 'nine-measures-1'.")


def _blank(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_blank, value))
    return value is ... or value is None


def _refusing_blanks(function: Callable[..., Any]) -> Callable[..., Any]:
    """Stop the check at an unwritten function, before it does arithmetic with the `...`."""

    def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if _blank(result):
            raise NotImplementedError
        return result

    return call


def _raised(error: Exception) -> Verdict:
    return Verdict(False, f"Not yet. Trying your function gave {type(error).__name__}: {error}")


def _tensor(value: Any) -> Any:
    """An array as the laboratory would hand it over, in single precision."""
    import torch

    if not isinstance(value, np.ndarray):
        return value
    return torch.tensor(value, dtype=torch.float32 if value.dtype.kind == "f" else None)


def _describe(array: np.ndarray) -> str:
    kind = "string" if array.dtype.kind == "U" else "number"
    return f"one {kind}" if array.ndim == 0 else f"{kind}s of shape {array.shape}"
