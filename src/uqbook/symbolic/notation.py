"""The book's notation as sympy expressions that stay as they are written.

A distribution is written as its probability of class `k`. `ClassSum` and `Average` bind the class and the model, so
no expression fixes the number of classes or of samples.
"""

from typing import Any

import sympy as sp
from sympy.core.symbol import Str
from sympy.printing.precedence import PRECEDENCE

k = sp.Symbol("k")
K = sp.Symbol("K", positive=True, integer=True)
w = sp.Symbol("w")
w_ref = sp.Symbol(r"\tilde{w}")


class Probability(sp.Function):
    """The probability of class k under one model, `Probability(letter, model, k)`. The letter names the posterior."""

    is_positive = True

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 2, 1, cls.__name__  # prints before a logarithm


class Notation(sp.Expr):
    """An expression that prints as itself and is looked into only by `normal_form` and `explicit`."""

    is_commutative = True
    is_number = False

    def __new__(cls, *args: Any) -> Any:
        return super().__new__(cls, *(sp.sympify(arg, strict=True) for arg in args))


class Average(Notation):
    """`Average(expression, model)`: the expectation over a model drawn from the posterior."""

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return self.args[0].free_symbols - {self.args[1]}

    @classmethod
    def class_key(cls) -> tuple[int, int, str]:
        return 2, 2, cls.__name__


class OverClasses(Notation):
    """An expression that binds the class index."""

    @property
    def free_symbols(self) -> set[sp.Basic]:
        return super().free_symbols - {k}


class ClassSum(OverClasses):
    """`ClassSum(expression)`: the sum over all K classes."""

    precedence = PRECEDENCE["Mul"]


class H(OverClasses):
    """The entropy `H(p)`."""

    def definition(self) -> sp.Expr:
        (p,) = self.args
        return -ClassSum(p * sp.log(p))


class CE(OverClasses):
    """The cross-entropy `CE(p, q)`: outcomes follow p, and q is scored on them."""

    def definition(self) -> sp.Expr:
        p, q = self.args
        return -ClassSum(p * sp.log(q))


class KL(OverClasses):
    """The Kullback-Leibler divergence `KL(p, q)`."""

    def definition(self) -> sp.Expr:
        p, q = self.args
        return ClassSum(p * sp.log(p / q))


class Named(Notation):
    """`Named(latex, expression)` prints as the name and means the expression."""

    def __new__(cls, name: str | Str, meaning: Any) -> Any:
        return super().__new__(cls, Str(name) if isinstance(name, str) else name, meaning)

    def definition(self) -> sp.Expr:
        return self.args[1]

    def sort_key(self, order: Any = None) -> Any:
        return sp.Symbol(self.args[0].name).sort_key(order)


DATA = sp.Symbol(r"\mathcal{D}")  # in the place of a model: the average over the posterior
_p, _q = sp.symbols("p q")
p_w, p_ref, p_D = (Probability(_p, model, k) for model in (w, w_ref, DATA))
# A second posterior, for when other samples stand for the true model.
q_ref, q_D = (Probability(_q, model, k) for model in (w_ref, DATA))
