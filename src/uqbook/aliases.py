"""The old names that students' notebooks import. Only this table knows them; nothing in the package uses them."""

import sys
from collections.abc import Callable
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# A module of a release, and the one that took its place.
MOVED = {
    "uqbook.lab.active_learning": "uqbook.lab.studies.active_learning",
    "uqbook.lab.ambiguous": "uqbook.lab.datasets.ambiguous",
    "uqbook.lab.attacks": "uqbook.lab.models.attacks",
    "uqbook.lab.classifiers": "uqbook.lab.studies.classifiers",
    "uqbook.lab.corruptions": "uqbook.lab.datasets.corruptions",
    "uqbook.lab.density": "uqbook.lab.models.density",
    "uqbook.lab.dirty": "uqbook.lab.studies.dirty_mnist",
    "uqbook.lab.networks": "uqbook.lab.models.networks",
    "uqbook.lab.posteriors": "uqbook.posteriors",
    "uqbook.lab.profiles": "uqbook.lab.studies.profiles",
    "uqbook.lab.recipes": "uqbook.lab.models.recipes",
    "uqbook.lab.sampling": "uqbook.lab.models.sampling",
    "uqbook.lab.sweep": "uqbook.lab.studies.which_paper",
    "uqbook.lab.training": "uqbook.lab.models.training",
    "uqbook.lab.vae": "uqbook.lab.datasets.vae",
}
# A name in a module of a release, and where it is now. A module that stayed sets `__getattr__ = renamed_in(__name__)`.
RENAMED = {
    "uqbook.lab.corruptions.shifted": "uqbook.lab.studies.classifiers.shifted",
    "uqbook.lab.density.Surprise": "uqbook.lab.models.density.NegativeLogDensity",
    "uqbook.plots.scores.ranking": "uqbook.plots.scores.by_measure",
}


def renamed_in(module: str) -> Callable[[str], Any]:
    """The `__getattr__` of a module of a release."""

    def find(name: str) -> Any:
        if place := RENAMED.get(f"{module}.{name}"):
            home, _, name = place.rpartition(".")
        elif name.startswith("__") or not (home := MOVED.get(module, "")):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(home), name)

    return find


class _Finder:
    """Imports each moved module as an empty one that looks its names up on demand."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = renamed_in(module.__name__)


def install() -> None:
    sys.meta_path.insert(0, _Finder())
