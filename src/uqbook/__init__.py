"""Measures of predictive uncertainty. Start with `decompose`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from uqbook import aliases
from uqbook.measures.names import MEASURES

if TYPE_CHECKING:
    from uqbook import calibration, dirichlet, metrics, regression
    from uqbook.measures.arrays import as_numpy
    from uqbook.measures.decomposition import decompose
    from uqbook.measures.result import Decomposition
    from uqbook.measures.rules import Renyi, Rule
    from uqbook.reporting import report

__all__ = [
    "MEASURES",
    "Decomposition",
    "Renyi",
    "Rule",
    "as_numpy",
    "calibration",
    "decompose",
    "dirichlet",
    "metrics",
    "regression",
    "report",
]

aliases.install()

# Loaded on first use, since torch takes seconds to import.
_MODULES = ("calibration", "dirichlet", "metrics", "regression")
_HOMES = {
    "as_numpy": "uqbook.measures.arrays",
    "decompose": "uqbook.measures.decomposition",
    "Decomposition": "uqbook.measures.result",
    "Renyi": "uqbook.measures.rules",
    "Rule": "uqbook.measures.rules",
    "report": "uqbook.reporting",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"uqbook.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    if name == "__version__":
        return import_module("importlib.metadata").version("uqbook")
    raise AttributeError(f"module 'uqbook' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
