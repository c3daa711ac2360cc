"""Where a table came from: code, parameters, data, hardware and time."""

import os
import platform
from datetime import UTC, datetime
from importlib import metadata
from typing import TYPE_CHECKING, Any

from uqbook.sources import revision

if TYPE_CHECKING:
    from uqbook.lab.laboratory import Lab

PACKAGES = ("uqbook", "torch", "torchvision", "laplace-torch", "numpy", "scipy", "pandas")


def provenance(chapter: str, lab: "Lab") -> dict[str, Any]:
    import torch

    from uqbook.lab.datasets.images import Split

    workspace = lab.workspace
    gpu = workspace.device.startswith("cuda") and torch.cuda.is_available()
    return {
        "chapter": chapter,
        "commit": revision(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "parameters": {"profile": lab.profile.name, "seed": lab.seed, "device": workspace.device},
        "settings": {study: lab.profile.studies[study] for study in sorted(lab.studies)},
        "data": {f"{job.name}/{job.split}": job.contents(workspace) for job in lab.jobs if isinstance(job, Split)},
        # Wall-clock seconds of each job when it was computed. Chapters share jobs, so their sums overlap.
        "jobs": {workspace.key(job): round(workspace.spent(job), 1) for job in lab.jobs if job.stored},
        "hardware": {
            "system": f"{platform.system()} {platform.machine()}",
            "cores": os.cpu_count(),
            "instructions": torch.backends.cpu.get_cpu_capability(),
            "gpu": torch.cuda.get_device_name(workspace.device) if gpu else None,
        },
        "versions": {"python": platform.python_version(), **{name: metadata.version(name) for name in PACKAGES}},
    }
