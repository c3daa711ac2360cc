"""A dry run: which jobs a run needs, which are cached, and how long the rest may take."""

from collections.abc import Iterator, Mapping
from typing import Any

from uqbook.lab.datasets.images import Split
from uqbook.lab.engine.jobs import Job, Workspace, closure, jobs_in


def describe_plan(groups: Mapping[str, Any], workspace: Workspace) -> Iterator[str]:
    """Lines of text. A job that several groups share is listed under the first."""
    seen: set[Job] = set()
    cached, missing, total = 0, 0, 0.0
    for name, jobs in groups.items():
        yield name
        for job in closure(jobs_in(jobs)):
            if job in seen:
                continue
            seen.add(job)
            if isinstance(job, Split) and not job.path(workspace).exists():
                yield f"  {'download':>9}  {job.describe()}"
            elif job.stored and workspace.has(job):
                cached += 1
                yield f"  {'cached':>9}  {job.describe()}"
            elif job.stored:
                seconds = job.seconds(workspace)
                missing, total = missing + 1, total + seconds
                yield f"  {_duration(seconds):>9}  {job.describe()}"
    yield (
        f"{cached} jobs are cached and {missing} are to run: about {_duration(total)} one after another on "
        f"{workspace.device}, judging by one batch through each network."
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
