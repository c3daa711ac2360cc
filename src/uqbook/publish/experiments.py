"""The chapters that take a profile, and the work that they describe.

Three cell tags mark an experiment. "setup" and "jobs" cells describe work and do none, so a dry run needs no second
list; a "jobs" cell also has the tag "group-<its group>". "records" cells run the jobs and record the tables.
(A bare "active-learning" would be read by jupytext as the command to switch the cell off.)
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uqbook.publish.contents import chapters, select
from uqbook.publish.execute import ChapterError, declared_parameters, read

RECORDING = {"parameters", "setup", "jobs", "records"}  # the cells that recording a part runs


class Section(NamedTuple):
    """A "jobs" cell and the cells after it."""

    tags: list[str]
    jobs: Any
    tables: list[str]  # those that it records under a name that is written out


def experiments(names: Sequence[str]) -> dict[str, Path]:
    """The named experiment chapters in reading order, or all of them."""
    chosen = select(names, chapters())
    found = {name: script for name, script in chosen.items() if "profile" in declared_parameters(script)}
    if names and (plain := [name for name in chosen if name not in found]):
        raise ChapterError(f"{plain[0]} takes no profile, so it has nothing to record. Run: uqbook build {plain[0]}")
    return found


def sections(script: Path, parameters: Mapping[str, object]) -> list[Section]:
    namespace: dict[str, Any] = {"parts": None, **parameters}
    found = []
    for cell in read(script).cells:
        tags = cell.metadata.get("tags", [])
        if {"setup", "jobs"} & set(tags):
            exec(compile(cell.source, str(script), "exec"), namespace)
        if "jobs" in tags:
            found.append(Section(tags, namespace["jobs"], []))
        elif "records" in tags and found:
            found[-1].tables.extend(re.findall(r'records\.record\(\s*"([\w.-]+)"', cell.source))
    if not found:
        raise ChapterError(f'{script.stem} has no cell tagged "jobs".')
    return found
