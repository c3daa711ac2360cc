"""What a set of jobs will cost in time and on disk, before any of them runs."""

import shutil
from collections.abc import Iterable
from typing import NamedTuple

from uqbook.lab.engine.jobs import Job, Workspace, closure


class Cost(NamedTuple):
    cached: int
    missing: int
    seconds: float  # of the missing jobs, one after another
    size: int  # the bytes that they add to the cache


def cost(jobs: Iterable[Job], workspace: Workspace) -> Cost:
    stored = [job for job in closure(jobs) if job.stored]
    missing = [job for job in stored if not workspace.has(job)]
    seconds, size = sum(job.seconds(workspace) for job in missing), sum(job.size(workspace) for job in missing)
    return Cost(len(stored) - len(missing), len(missing), seconds, size)


def prepare(jobs: Iterable[Job], workspace: Workspace) -> None:
    """Download all the data and check the disk, so that neither stops a run after days of training."""
    everything = closure(jobs)
    for job in everything:
        job.prepare(workspace)
    needed = sum(job.size(workspace) for job in everything if job.stored and not workspace.has(job))
    workspace.cache_folder.mkdir(parents=True, exist_ok=True)
    if needed > (free := shutil.disk_usage(workspace.cache_folder).free):
        raise ValueError(
            f"This run adds about {gigabytes(needed)} to {workspace.cache_folder}, where {gigabytes(free)} are free. "
            "Name a folder on a larger disk in UQBOOK_CACHE, or record a few parts at a time with --next and empty "
            "the cache between them."
        )


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB"
