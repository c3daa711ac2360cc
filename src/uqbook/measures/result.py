"""The mapping that `decompose` returns."""

from collections.abc import Iterator, Mapping
from typing import Any


class Decomposition(Mapping[str, Any]):
    """The 21 quantities of Table 1 by name: `TU(A1)` to `TU(C3)`, `AU(A)` to `AU(C)`, `EU(A1)` to `EU(C3)`.

    Each value is a float64 array or tensor with one entry for each input. The mapping also answers to names that it
    does not list: `TU(B/C1)`, `TU(B/C2)` and `TU(B/C3)` where rows B and C are equal, `predictive_entropy` (AU(B)),
    `expected_entropy` (AU(C)) and `mutual_information` (their difference, which is EU(C2) under a proper rule without
    `truth`, and can be negative under a Renyi order above 1).

    >>> import uqbook
    >>> result = uqbook.decompose(probs=[[0.9, 0.1], [0.1, 0.9]])
    >>> len(result), list(result)[:2]
    (21, ['TU(A1)', 'TU(A2)'])
    >>> print(f"{result['mutual_information']:.6f}")
    0.368064
    """

    def __init__(self, values: Mapping[str, Any], aliases: Mapping[str, Any] | None = None) -> None:
        self._values = dict(values)
        self._aliases = dict(aliases or {})

    def __getitem__(self, name: str) -> Any:
        for known in (self._values, self._aliases):
            if name in known:
                return known[name]
        if name in ("TU(B/C1)", "TU(B/C2)", "TU(B/C3)"):
            raise KeyError(
                f"Rows B and C differ here, so {name} has no value: ask for TU(B{name[6]}) or TU(C{name[6]})."
            )
        raise KeyError(f"No measure is called {name!r}. Choose from {', '.join([*self._values, *self._aliases])}.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        shape = tuple(next(iter(self.values())).shape)
        if shape:
            return f"Decomposition({len(self)} arrays of shape {shape}: {', '.join(self)})"
        return f"Decomposition({', '.join(f'{name}={value:.6g}' for name, value in self.items())})"
