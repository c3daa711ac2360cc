"""What `uqbook run` has to do: each part's chapters and jobs, and whether its tables are recorded."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from uqbook.evidence import storage
from uqbook.lab.datasets.images import Split
from uqbook.lab.datasets.votes import CIFAR10H, HumanVotes
from uqbook.lab.engine.jobs import Job, closure, design, jobs_in
from uqbook.lab.engine.planning import cost, duration, gigabytes
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.costs import is_here
from uqbook.lab.studies.parts import GROUPS, jobs_of
from uqbook.publish.experiments import sections


@dataclass
class Work:
    chapters: set[str] = field(default_factory=set)
    jobs: list[Job] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)  # the state of each: "recorded", "outdated" or "missing"

    @property
    def state(self) -> str:
        if "recorded" in self.tables:
            return "partly" if len(self.tables) > 1 else "recorded"
        return "outdated" if "outdated" in self.tables else "missing"


def plan(lab: Lab, scripts: Mapping[str, Path], parameters: Mapping[str, object]) -> dict[str, Work]:
    """By the name of the part. A chapter whose jobs name no group is one piece of work, under its own name."""
    designs = functools.cache(
        lambda table: {p[:2]: p.about.get("design") for p in storage.read(lab.profile.name, table)}
    )
    works = {str(part): Work() for part in lab.chosen}
    for chapter, script in scripts.items():
        for section in sections(script, parameters):
            jobs = list(jobs_in(section.jobs))
            if not (groups := {tag.removeprefix("group-") for tag in section.tags} & set(GROUPS)):
                works.setdefault(chapter, Work({chapter})).jobs.extend(jobs)
            for part in (part for part in lab.chosen if part.group in groups):
                key, work = (part.dataset, lab.run_number(part.run)), works[str(part)]
                if own := jobs_of(jobs, *key):
                    work.chapters.add(chapter)
                    work.jobs += own
                    for found in map(designs, section.tables):
                        same = found.get(key) == design(own)
                        work.tables.add("missing" if key not in found else "recorded" if same else "outdated")
    return {name: work for name, work in works.items() if work.chapters}


def describe(works: Mapping[str, Work], lab: Lab) -> Iterator[str]:
    workspace, width = lab.workspace, max(map(len, works))
    yield f"{'part':<{width}}  {'tables':<8}  {'jobs to run':>11}  {'time':>7}  {'cache':>7}"
    for name, work in works.items():
        own = cost(work.jobs, workspace)
        amounts = f"{own.missing:>11}  {duration(own.seconds):>7}  {gigabytes(own.size):>7}"
        yield f"{name:<{width}}  {work.state:<8}  {amounts}"
    if {"outdated", "partly"} & {work.state for work in works.values()}:
        yield "outdated: recorded with other settings or earlier code. partly: only some of its tables are up to date."
    everything = closure(job for work in works.values() for job in work.jobs)
    absent = {job.source[0] for job in everything if isinstance(job, Split) and not job.path(workspace).exists()}
    if any(isinstance(job, HumanVotes) for job in everything) and not (workspace.data / CIFAR10H).exists():
        absent.add("cifar10h")
    if absent:
        yield f"To download into {workspace.data}: {', '.join(sorted(absent))}."
    left = [work for work in works.values() if work.state != "recorded"]
    rest, whole = cost((job for work in left for job in work.jobs), workspace), cost(everything, workspace)
    yield (
        f"{len(works) - len(left)} of {len(works)} parts are recorded. The rest need about {duration(rest.seconds)} "
        f"and {gigabytes(rest.size)}."
    )
    speed = f"one worker on {workspace.device}" if is_here(workspace.device) else "one H100, at an assumed speed"
    yield (
        f"{whole.cached} jobs are cached and {whole.missing} are to run: about {duration(whole.seconds)} for {speed}. "
        "Times are rough."
    )
