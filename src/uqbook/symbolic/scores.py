"""Scoring rules and Renyi's family in the book's notation (Schweighofer et al., A.3 and A.4)."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from uqbook.symbolic.notation import ClassSum, Named
from uqbook.symbolic.table import table

alpha = sp.Symbol("alpha", positive=True)


def _name(p: sp.Expr) -> str:
    return f"{p.args[0]}_{{{sp.latex(p.args[1])}}}"


class AnyLoss(sp.Function):
    """The loss of predicting q when class k happens. Nothing is known about it, so a proof holds for every rule."""

    def _latex(self, printer: Any) -> str:
        return rf"\ell({_name(self.args[0])}, k)"


class Vote(sp.Function):
    """1 if k is the likeliest class under q, and 0 otherwise."""

    def _latex(self, printer: Any) -> str:
        return rf"v({_name(self.args[0])}, k)"


def length(p: sp.Expr) -> Named:
    """The Euclidean norm of a distribution."""
    return Named(rf"\lVert {_name(p)} \rVert", sp.sqrt(ClassSum(p**2)))


class Score:
    """The expected loss, entropy and divergence that follow from a loss, and the table that follows from them."""

    def __init__(self, loss: Callable[[sp.Expr], sp.Expr]) -> None:
        self.loss = loss
        self.table = table(self.total, self.entropy, self.divergence)

    def total(self, p: sp.Expr, q: sp.Expr) -> Named:
        return Named(rf"\mathrm{{S}}({_name(p)};{_name(q)})", ClassSum(p * self.loss(q)))

    def entropy(self, p: sp.Expr) -> Named:
        return Named(rf"\mathrm{{H}}({_name(p)})", self.total(p, p))

    def divergence(self, p: sp.Expr, q: sp.Expr) -> Named:
        return Named(rf"\mathrm{{D}}({_name(p)}\,\|\,{_name(q)})", self.total(p, q) - self.total(p, p))


def renyi_entropy(p: sp.Expr, order: sp.Expr = alpha) -> sp.Expr:
    """Equation 36."""
    return sp.log(ClassSum(p**order)) / (1 - order)


def renyi_divergence(p: sp.Expr, q: sp.Expr, order: sp.Expr = alpha) -> sp.Expr:
    """Equation 37."""
    return sp.log(ClassSum(p**order * q ** (1 - order))) / (order - 1)


def renyi_table(order: sp.Expr) -> dict[str, sp.Expr]:
    """Table 1 with the cross-entropy of equation 38."""
    return table(
        lambda p, q: renyi_entropy(p, order) + renyi_divergence(p, q, order),
        lambda p: renyi_entropy(p, order),
        lambda p, q: renyi_divergence(p, q, order),
    )
