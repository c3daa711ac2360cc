"""The OOD sets that a list of --ood arguments stands for."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

from uqbook.files.locations import Location, expand, ordered_like
from uqbook.files.predictions import ModelOutputs


def read_ood(
    arguments: list[str], members: list[Location], test: ModelOutputs, read: Callable[[list[Location]], ModelOutputs]
) -> dict[str, ModelOutputs]:
    """Each argument is a set. Only if each holds one member, and together they hold all, are they one set."""
    groups = [_named(argument) for argument in arguments]
    if both := {file for _, files in groups for file in files} & set(members):
        warnings.warn(f"{min(map(str, both))} is read both for the test set and for an OOD set.", stacklevel=2)
    sets = [read(ordered_like(files, members)) for _, files in groups]
    if len(sets) == test.samples > 1 and all(each.samples == 1 for each in sets):
        files = [file for _, group in groups for file in group]
        warnings.warn(f"The {len(files)} files after --ood were read as the members of one OOD set.", stacklevel=2)
        groups, sets = [(groups[0][0], files)], [read(files)]
    named: dict[str, ModelOutputs] = {}
    for (name, files), predictions in zip(groups, sets, strict=True):
        if predictions.samples == 1 < test.samples:
            raise ValueError(
                f"{files[0]} is one member, but the test set has {test.samples} samples. Give --ood a stacked file, "
                "or a folder or a pattern in quotes ('ood-*.csv') with one file for each member."
            )
        if name in named:
            raise ValueError(f"Two OOD sets are called {name!r}.")
        name = name or _name(files)
        named[str(files[0]) if name in named else name] = predictions.in_order(test.class_names or [])
    return named


def _named(argument: str) -> tuple[str, list[Location]]:
    """NAME=FILE, unless the = is part of a path, as in runs/seed=1/ood.npy."""
    try:
        return "", expand(argument)
    except ValueError:
        name, _, rest = argument.partition("=")
        if not rest or Path(name).name != name:
            raise
    return name, expand(rest)


def _name(files: list[Location]) -> str:
    if files[0].key and files[0].key not in ("logits", "probs") and len({file.key for file in files}) == 1:
        return files[0].key
    if len(files) == 1:
        return files[0].path.stem
    stem = os.path.commonprefix([file.path.stem for file in files]).rstrip("-_. 0")
    folders = {file.path.parent.name for file in files}
    return (folders.pop() if len(folders) == 1 and stem.lower() in ("", "m", "member", "model") else stem) or "OOD"
