"""Derivations that are typeset step by step and checked by sympy, for any number of classes and samples.

>>> from uqbook.symbolic import CE, KL, H, Derivation, p_ref, p_w
>>> proof = Derivation(CE(p_w, p_ref)).step("Add and subtract the entropy.", H(p_w), KL(p_w, p_ref))
>>> equal(CE(p_w, p_ref), H(p_ref) + KL(p_w, p_ref))
False
"""

from uqbook.symbolic.algebra import equal, explicit, normal_form
from uqbook.symbolic.derivation import Derivation, WrongStep
from uqbook.symbolic.notation import (
    CE,
    KL,
    Average,
    ClassSum,
    H,
    K,
    Named,
    k,
    p_D,
    p_ref,
    p_w,
    q_D,
    q_ref,
    w,
    w_ref,
)
from uqbook.symbolic.printing import Formulas, latex
from uqbook.symbolic.table import measure, table

__all__ = [
    "CE",
    "KL",
    "Average",
    "ClassSum",
    "Derivation",
    "Formulas",
    "H",
    "K",
    "Named",
    "WrongStep",
    "equal",
    "explicit",
    "k",
    "latex",
    "measure",
    "normal_form",
    "p_D",
    "p_ref",
    "p_w",
    "q_D",
    "q_ref",
    "table",
    "w",
    "w_ref",
]
