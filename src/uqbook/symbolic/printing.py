"""Typesetting of the notation, in lines short enough for a phone."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter

from uqbook.symbolic.notation import CE, KL, Average, ClassSum, H, Named, Probability

LINE = 36  # characters that fit across a phone


class _Printer(LatexPrinter):
    def _print_Probability(self, p: Probability, exp: str | None = None) -> str:
        return self._distribution(p) + "(k)" + (f"^{{{exp}}}" if exp else "")

    def _distribution(self, p: sp.Expr) -> str:
        return f"{p.args[0]}_{{{self._print(p.args[1])}}}" if isinstance(p, Probability) else self._print(p)

    def _print_H(self, entropy: H) -> str:
        return rf"\mathrm{{H}}({self._distribution(entropy.args[0])})"

    def _print_CE(self, cross_entropy: CE) -> str:
        return r"\mathrm{{CE}}({};{})".format(*map(self._distribution, cross_entropy.args))

    def _print_KL(self, divergence: KL) -> str:
        return r"\mathrm{{KL}}({}\,\|\,{})".format(*map(self._distribution, divergence.args))

    def _print_Average(self, average: Average) -> str:
        inner, model = map(self._print, average.args)
        operator = rf"\mathrm{{E}}_{{{model}}}"
        return operator + (inner if isinstance(average.args[0], Average) else rf"\left[{inner}\right]")

    def _print_ClassSum(self, total: ClassSum) -> str:
        inner = self._print(total.args[0])
        bracket = total.args[0].is_Add or inner.startswith("-")
        return r"\sum_k " + (rf"\left({inner}\right)" if bracket else inner)

    def _print_Named(self, named: Named) -> str:
        return named.args[0].name

    def _print_log(self, log: sp.log, exp: str | None = None) -> str:
        (argument,) = log.args
        inner = self._print(argument)
        bare = not argument.is_Add and (argument.is_Atom or not argument.is_Mul or inner.startswith(r"\frac"))
        text = rf"\log {inner}" if bare else rf"\log\left({inner}\right)"
        return rf"\left({text}\right)^{{{exp}}}" if exp else text

    def _print_Mul(self, product: sp.Mul) -> str:
        factor, rest = product.as_coeff_Mul()
        if factor.is_Rational and not factor.is_Integer and isinstance(rest, sp.log):
            return rf"{'- ' if factor < 0 else ''}\tfrac{{{abs(factor.p)}}}{{{factor.q}}} {self._print(rest)}"
        return super()._print_Mul(product)

    def _print_polygamma(self, function: sp.polygamma, exp: str | None = None) -> str:
        order, argument = function.args
        return r"\psi" + "'" * int(order) + f"({self._print(argument)})" + (f"^{{{exp}}}" if exp else "")

    def _print_loggamma(self, function: sp.loggamma) -> str:
        return rf"\log\Gamma({self._print(function.args[0])})"

    def _needs_mul_brackets(self, expr: sp.Expr, first: bool = False, last: bool = False) -> bool:
        if isinstance(expr, ClassSum):
            return not last
        return super()._needs_mul_brackets(expr, first, last)


def latex(expression: Any) -> str:
    """LaTeX for an expression in the book's notation."""
    return _Printer().doprint(expression)


def _width(tex: str) -> int:
    """Roughly how many characters wide the typeset formula is."""
    tex = re.sub(r"\\(left|right|mathrm|mathcal|text|tilde|t?frac|,)|\\(?=log)", "", tex)
    tex = re.sub(r"\\[a-zA-Z]+", "x", re.sub(r"\\(sum|q?quad)|[+=-]", "xx", tex))
    return len(re.sub(r"[{}^_ ]", "", tex))


def _fill(pieces: Iterable[str], start: str, indent: str, width: int) -> list[str]:
    """Join the pieces into lines, breaking between two pieces wherever a line would grow too wide."""
    first, *others = pieces
    lines = [f"{start} {first}"]
    for piece in others:
        if _width(lines[-1] + piece) > width:
            lines.append(indent)
        lines[-1] += f" {piece}"
    return lines


def sum_lines(terms: Iterable[Any], start: str = "", width: int = LINE) -> list[str]:
    """Lines for a sum whose terms keep their order and do not cancel."""
    first, *others = map(latex, terms)
    signed = [term if term.startswith("-") else f"+ {term}" for term in others]
    return _fill([first, *signed], start, r"\qquad {}", width)


def text_lines(text: str) -> list[str]:
    """Lines of small type for a sentence, which may hold `$mathematics$`."""
    words = [
        "".join(part if index % 2 else rf"\text{{{part}}}" for index, part in enumerate(f"{word} ".split("$")) if part)
        for word in re.findall(r"(?:\$[^$]*\$|\S)+", text)
    ]
    lines = _fill(words, "", "", LINE + 4)
    return [r"{\small " + line.strip().replace(r" } \text{", " ") + "}" for line in lines]


def display(lines: Iterable[str]) -> str:
    """One block of display mathematics with its lines flush left."""
    return "$$\\begin{aligned}\n" + " \\\\[3pt]\n".join(f"& {line}" for line in lines) + "\n\\end{aligned}$$"


class Formulas:
    """Displays a mapping from names to expressions, one equation a line.

    A name is an expression or plain text. A value is an expression, or a list of terms to add in that order.
    """

    def __init__(self, formulas: Mapping[Any, Any]) -> None:
        self.formulas = formulas

    def _repr_latex_(self) -> str:
        lines = []
        for name, value in self.formulas.items():
            left = rf"\text{{{name}}}" if isinstance(name, str) else latex(name)
            terms = value if isinstance(value, list) else sp.sympify(value).as_ordered_terms()
            lines += sum_lines(terms, f"{left} =")
        return display(lines)

    def __repr__(self) -> str:
        return "\n".join(f"{name} = {value}" for name, value in self.formulas.items())
