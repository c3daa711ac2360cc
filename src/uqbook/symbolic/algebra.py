"""What the notation means: a normal form for any sizes, and the plain formula for given samples."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy as sp

from uqbook.symbolic.notation import CE, DATA, KL, Average, ClassSum, H, K, Named, Probability, k, w, w_ref

DEFINED = (H, CE, KL, Named)


def normal_form(expression: Any) -> sp.Expr:
    """Write out every definition and take sums and averages apart, term by term.

    Beyond algebra this uses four facts: sums and averages are linear, they can be swapped, a model's probabilities
    average to p_D, and they sum to one. None depends on the number of classes or on what the posterior is.
    """
    expression = sp.sympify(expression, strict=True)
    if isinstance(expression, DEFINED):
        return normal_form(expression.definition())
    if isinstance(expression, ClassSum):
        return _linear(normal_form(expression.args[0]), k, _sum_of_term)
    if isinstance(expression, Average):
        inner, model = expression.args
        return _linear(normal_form(inner), model, lambda term: _average_of_term(term, model))
    if not expression.args:
        return expression
    rebuilt = expression.func(*(normal_form(arg) for arg in expression.args))
    return rebuilt.doit() if isinstance(rebuilt, sp.Derivative | sp.Subs | sp.Sum | sp.Integral) else rebuilt


def _linear(expression: sp.Expr, variable: sp.Symbol, operator: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    terms = []
    for term in sp.Add.make_args(sp.expand(expression, func=True)):
        varying, constant = sp.sift(
            sp.Mul.make_args(sp.factor_terms(term)), lambda factor: variable in factor.free_symbols, binary=True
        )
        terms.append(sp.Mul(*constant) * operator(sp.Mul(*varying)))
    return sp.Add(*terms)


def _sum_of_term(term: sp.Expr) -> sp.Expr:
    if term == 1:
        return K
    return sp.S.One if isinstance(term, Probability) else ClassSum(term)


def _average_of_term(term: sp.Expr, model: sp.Symbol) -> sp.Expr:
    if term == 1:
        return term
    if isinstance(term, Probability):
        return term.xreplace({model: DATA})
    if isinstance(term, ClassSum):
        return normal_form(ClassSum(Average(term.args[0], model)))
    # The name of a bound model is arbitrary: choose one that no average inside uses.
    bound = sp.Symbol(f"w_{{({len({inner.args[1] for inner in term.atoms(Average)})})}}")
    return Average(term.xreplace({model: bound}), bound)


def equal(left: Any, right: Any, given: Mapping[Any, Any] | None = None) -> bool:
    """Whether the two sides can be shown to be equal, using the equations in `given` from left to right.

    True is a proof. False means only that none was found; `explicit` can supply a counterexample.
    """
    difference = normal_form(left) - normal_form(right)
    for known, value in (given or {}).items():
        difference = difference.subs(normal_form(known), normal_form(value))
    difference = sp.expand(difference.xreplace({part: sp.Dummy() for part in difference.atoms(ClassSum, Average)}))
    if difference == 0:
        return True
    if _differs_somewhere(difference):
        return False
    difference = sp.expand_func(difference)
    return bool(sp.expand(sp.numer(sp.together(difference))) == 0 or sp.simplify(difference) == 0)


def _differs_somewhere(difference: sp.Expr) -> bool:
    """Whether one trial point refutes the equation, which saves a long and futile simplification."""
    symbols = sorted(difference.free_symbols, key=str)
    if any(symbol.is_integer or symbol.is_nonpositive for symbol in symbols):
        return False
    value = difference.evalf(30, subs={symbol: sp.Rational(3, 7 + 4 * index) for index, symbol in enumerate(symbols)})
    return bool(value.is_Float and abs(value) > 1e-9)


def explicit(expression: Any, samples: Any, truth: Any = None, predictor: int = 0, reference: int = -1) -> sp.Expr:
    """The expression for given samples, with every sum written out. Rows are samples and columns are classes.

    Entries are positive numbers or symbols. The other arguments are those of `uqbook.decompose`: `truth` holds the
    samples of the second posterior, and the indices choose the models that no average binds.

    >>> from uqbook.symbolic import p_D
    >>> explicit(H(p_D), sp.Matrix([[9, 1], [1, 9]]) / 10)
    log(2)
    """
    sets = {"p": sp.Matrix(samples), "q": sp.Matrix(samples if truth is None else truth)}

    def write(part: sp.Expr, at: dict[sp.Symbol, int]) -> sp.Expr:
        if isinstance(part, DEFINED):
            return write(part.definition(), at)
        if isinstance(part, Probability):
            letter, model, _ = part.args
            column = sets[letter.name][:, at[k]]
            return sum(column) / len(column) if model == DATA else column[at[model]]
        if isinstance(part, ClassSum):
            return sp.Add(*(write(part.args[0], at | {k: index}) for index in range(sets["p"].cols)))
        if isinstance(part, Average):
            inner, model = part.args
            drawn = {p.args[0].name for p in inner.atoms(Probability) if p.args[1] == model}
            size = sets[max(drawn, default="p")].rows
            return sp.Add(*(write(inner, at | {model: index}) for index in range(size))) / size
        if part == K:
            return sp.Integer(sets["p"].cols)
        return part.func(*(write(arg, at) for arg in part.args)) if part.args else part

    return write(sp.sympify(expression, strict=True), {w: predictor, w_ref: reference})
