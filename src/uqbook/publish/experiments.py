"""The chapters that take a profile, and the work that they describe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from uqbook.publish.contents import chapters, select
from uqbook.publish.execute import ChapterError, declared_parameters, read


def experiments(names: Sequence[str]) -> dict[str, Path]:
    """The named experiment chapters in reading order, or all of them."""
    chosen = select(names, chapters())
    found = {name: script for name, script in chosen.items() if "profile" in declared_parameters(script)}
    if names and (plain := [name for name in chosen if name not in found]):
        raise ChapterError(f"{plain[0]} takes no profile, so it has nothing to record. Run: uqbook build {plain[0]}")
    return found


def described_jobs(script: Path, parameters: Mapping[str, object]) -> list[Any]:
    """The value of `jobs` after each cell tagged "jobs".

    Only those cells and the one tagged "setup" run. They describe work and do none, so a dry run needs no second list.
    """
    namespace: dict[str, Any] = dict(parameters)
    found = []
    for cell in read(script).cells:
        tags = cell.metadata.get("tags", [])
        if {"setup", "jobs"} & set(tags):
            exec(compile(cell.source, str(script), "exec"), namespace)
        if "jobs" in tags:
            found.append(namespace["jobs"])
    if not found:
        raise ChapterError(f'{script.stem} has no cell tagged "jobs".')
    return found
