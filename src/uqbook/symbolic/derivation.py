"""A chain of equalities in which each link is checked as it is added."""

from collections.abc import Mapping
from typing import Any, Self

import sympy as sp

from uqbook.symbolic.algebra import equal
from uqbook.symbolic.printing import display, sum_lines, text_lines


class WrongStep(AssertionError):
    """A line of a derivation could not be shown to equal the line before it."""


class Derivation:
    """Starts from a sum of terms; each `step` gives a reason and the next line. A notebook typesets the chain.

    `given` holds equations that the steps may use, such as `{ClassSum(alpha_k): alpha_0}`.

    >>> a, b = sp.symbols("a b")
    >>> Derivation((a + b) ** 2).step("Multiply out.", a**2, 2 * a * b, b**2).result
    a**2 + 2*a*b + b**2
    """

    def __init__(self, *terms: Any, given: Mapping[Any, Any] | None = None) -> None:
        self.given = given
        self.lines: list[tuple[str, tuple[Any, ...]]] = [("", terms)]

    @property
    def result(self) -> sp.Expr:
        """The last line."""
        return sp.Add(*self.lines[-1][1])

    def step(self, reason: str, *terms: Any) -> Self:
        """Add the sum of `terms` as the next line, or raise `WrongStep`. The terms are shown in the order given."""
        if not equal(self.result, sp.Add(*terms), self.given):
            raise WrongStep(f"Step {len(self.lines)} ({reason}) does not follow:\n  {self.result}\n= {sp.Add(*terms)}")
        self.lines.append((reason, terms))
        return self

    def _repr_latex_(self) -> str:
        lines = sum_lines(self.lines[0][1])
        for reason, terms in self.lines[1:]:
            lines += text_lines(reason) if reason else []
            lines += sum_lines(terms, r"\quad =")
        return display(lines)

    def __repr__(self) -> str:
        return "\n= ".join(" + ".join(map(str, terms)) for _, terms in self.lines)
