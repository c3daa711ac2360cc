"""Table 1 of Schweighofer et al., built from its two choices."""

from collections.abc import Callable

import sympy as sp

from uqbook.symbolic.notation import CE, KL, Average, H, Named, p_D, p_ref, p_w, q_D, q_ref, w, w_ref

Pairwise = Callable[[sp.Expr, sp.Expr], sp.Expr]


def table(
    total: Pairwise = CE, entropy: Callable[[sp.Expr], sp.Expr] = H, divergence: Pairwise = KL, two_sets: bool = False
) -> dict[str, sp.Expr]:
    """The 21 definitions, keyed and ordered as by `uqbook.decompose`. `two_sets` gives the truth its own posterior."""
    one, mean = (q_ref, q_D) if two_sets else (p_ref, p_D)

    def row(name: str, of: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
        return {"A": of(p_w), "B": of(p_D), "C": Average(of(p_w), w)}[name]

    def cell(name: str, of: Pairwise) -> sp.Expr:
        return row(name[0], lambda p: {"1": of(p, one), "2": of(p, mean), "3": Average(of(p, one), w_ref)}[name[1]])

    cells = [letter + digit for letter in "ABC" for digit in "123"]
    return (
        {f"TU({name})": cell(name, total) for name in cells}
        | {f"AU({name})": row(name, entropy) for name in "ABC"}
        | {f"EU({name})": cell(name, divergence) for name in cells}
    )


def measure(name: str, definitions: dict[str, sp.Expr] | None = None) -> Named:
    """One entry of a `table` (the log score's by default) that prints as its name, such as "EU(C2)"."""
    return Named(rf"\mathrm{{{name}}}", (definitions or table())[name])
