"""Where a part of a table came from: code, parameters, data, devices and time."""

import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import metadata
from typing import TYPE_CHECKING, Any

from uqbook.sources import revision

if TYPE_CHECKING:
    from uqbook.lab.engine.jobs import Job
    from uqbook.lab.laboratory import Lab

PACKAGES = ("uqbook", "torch", "torchvision", "laplace-torch", "numpy", "scipy", "pandas")
SCALES = {
    "quick": "a small run with tiny networks",
    "cpu": "a recorded run with small networks",
    "gpu": "a recorded run with the papers' networks on short schedules",
    "paper": "a recorded run with the papers' recipes",
    "rehearsal": "a rehearsal, whose numbers mean nothing",
}


def provenance(chapter: str, lab: "Lab", asked: Sequence["Job"]) -> dict[str, Any]:
    """`commit` and `versions` are those that scored the jobs. `computed` is what each job stored of its own origin."""
    from uqbook.lab.datasets.images import Split
    from uqbook.lab.datasets.texts import Passages
    from uqbook.lab.datasets.votes import HumanVotes
    from uqbook.lab.engine.jobs import closure, design

    workspace, jobs = lab.workspace, closure(asked)
    stored = {workspace.key(job): job for job in jobs if job.stored}
    origins = [workspace.cache.origin(key) for key in stored]
    splits = {f"{job.name}/{job.split}": job for job in jobs if isinstance(job, Split)}
    texts = {f"{job.name}/{job.describe()}": job for job in jobs if isinstance(job, Passages)}
    votes = {f"cifar10h/{job.logits.images.describe()}": job for job in jobs if isinstance(job, HumanVotes)}
    return {
        "chapter": chapter,
        "commit": revision(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "parameters": {"profile": lab.profile.name, "seed": lab.seed, "miniatures": lab.profile.miniatures},
        "design": design(asked),
        "settings": {study: lab.profile.studies[study] for study in sorted(lab.studies)},
        "data": {name: split.contents(workspace) for name, split in (splits | texts | votes).items()},
        # Wall-clock seconds of each job when it was computed. Chapters share jobs, so their sums overlap.
        "jobs": {key: round(workspace.spent(job), 1) for key, job in stored.items()},
        "computed": [
            dict(sorted(origin.items())) | {"jobs": origins.count(origin)}
            for place, origin in enumerate(origins)
            if origins.index(origin) == place
        ],
        "versions": {"python": platform.python_version(), **{name: metadata.version(name) for name in PACKAGES}},
    }


def scale(profile: str) -> str:
    return f"{SCALES.get(profile, 'a recorded run')} (profile {profile})"


def in_words(pieces: Sequence[dict[str, Any]]) -> str:
    """A line for under a figure."""

    def listed(values: Any) -> str:
        return ", ".join(dict.fromkeys(map(str, values)))

    parameters = pieces[-1]["parameters"]
    origins = [origin for about in pieces for origin in about.get("computed", [about["parameters"]])]
    seconds = sum({key: spent for about in pieces for key, spent in about["jobs"].items()}.values())
    unit, size = ("hours", 3600) if seconds > 5400 else ("minutes", 60) if seconds > 90 else ("seconds", 1)
    data = listed(name.partition("/")[0] for about in pieces for name in about["data"])
    devices = listed(origin.get("device", "unknown") for origin in origins)
    commits = listed(each["commit"] for each in [*origins, *pieces] if "commit" in each)
    return (
        f"From {scale(parameters['profile'])}"
        + f", which took {seconds / size:.0f} {unit} of computing" * (seconds >= 2)
        + f". Computed by notebooks/{pieces[-1]['chapter']}.py, "
        + f"seed {listed(about['parameters']['seed'] for about in pieces)}"
        + f", device {devices}" * bool(devices)
        + f", on {'tiny imitations of ' * parameters.get('miniatures', False)}{data}" * bool(data)
        + f"; {commits.replace(', commit ', ', ')}."
    )
