"""The mapping that every `decompose` returns."""

from collections.abc import Mapping
from typing import Any


class Decomposition(dict[str, Any]):
    """The 21 quantities of Table 1 by name: `TU(A1)` to `TU(C3)`, `AU(A)` to `AU(C)`, `EU(A1)` to `EU(C3)`.

    Each value is a float64 array or tensor with one entry for each input. The mapping also answers to names that it
    does not list: `TU(B/C1)`, `TU(B/C2)` and `TU(B/C3)` where rows B and C are equal, `predictive_entropy` (AU(B)),
    `expected_entropy` (AU(C)) and `mutual_information` (their difference, which is EU(C2) under a proper rule without
    `truth`, and can be negative under a Renyi order above 1). Its `repr` says how the axes were read.

    >>> import uqbook
    >>> result = uqbook.decompose(probs=[[0.9, 0.1], [0.1, 0.9]])
    >>> len(result), list(result)[:2]
    (21, ['TU(A1)', 'TU(A2)'])
    >>> print(f"{result['mutual_information']:.6f}")
    0.368064
    """

    def __init__(self, values: Mapping[str, Any], aliases: Mapping[str, Any] | None = None, each: str = "") -> None:
        super().__init__(values)
        self._aliases, self._each = dict(aliases or {}), each

    def __missing__(self, name: str) -> Any:
        if name in self._aliases:
            return self._aliases[name]
        if name in ("TU(B/C1)", "TU(B/C2)", "TU(B/C3)") and f"TU(B{name[6]})" in self:
            raise KeyError(
                f"Rows B and C differ here, so {name} has no value: ask for TU(B{name[6]}) or TU(C{name[6]})."
            )
        raise KeyError(f"No measure is called {name!r}. Choose from {', '.join([*self, *self._aliases])}.")

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or name in self._aliases

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401

    def __repr__(self) -> str:
        if shape := tuple(next(iter(self.values())).shape):
            return f"Decomposition(inputs of shape {shape}{self._each}: {', '.join(self)})"
        values = ", ".join(f"{name}={value.item():.6g}" for name, value in self.items())
        hint = "\nIf those samples are really inputs to one model, add a sample axis: x[:, None]." if self._each else ""
        return f"Decomposition(one input{self._each}: {values}){hint}"


def from_terms(aleatoric: dict[str, Any], epistemic: dict[str, Any], finish: Any) -> Decomposition:
    """The result for one posterior under the log score, from AU by row and EU by cell, each put through `finish`."""
    named = (
        {f"TU({cell})": aleatoric[cell[0]] + epistemic[cell] for cell in sorted(epistemic)}
        | {f"AU({row})": aleatoric[row] for row in sorted(aleatoric)}
        | {f"EU({cell})": epistemic[cell] for cell in sorted(epistemic)}
    )
    values = {name: finish(value) for name, value in named.items()}
    return Decomposition(values, {alias: values[name] for alias, name in ALIASES.items() if name in values})


ALIASES = {
    **{f"TU(B/C{column})": f"TU(C{column})" for column in "123"},
    **{"predictive_entropy": "AU(B)", "expected_entropy": "AU(C)", "mutual_information": "EU(C2)"},
}
