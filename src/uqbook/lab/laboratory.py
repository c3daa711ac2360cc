"""What an experiment chapter talks to: its parameters, turned into settings, data and finished jobs."""

import logging
import os
from pathlib import Path
from typing import Any

import torch

from uqbook.lab.datasets.images import Split
from uqbook.lab.engine import cache, scheduling
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.hardware import check_device
from uqbook.lab.engine.jobs import Job, Workspace, closure, jobs_in
from uqbook.lab.studies import profiles

log = logging.getLogger(__name__)


class Lab:
    def __init__(
        self,
        profile: str = "quick",
        device: str = "cpu",
        seed: int = 0,
        data: str | Path | None = None,
        scheduler: str | None = None,
    ) -> None:
        if scheduler is None or scheduler.startswith("local"):  # A cluster's head node may have no GPU.
            check_device(device)
        if not isinstance(seed, int) or seed < 0:
            raise ValueError(f"The seed must be a whole number from 0 up, not {seed!r}.")
        folder = Path(data or os.environ.get("UQBOOK_DATA") or cache.default_folder() / "data")
        self.profile, self.seed, self.scheduler = profiles.load(profile), seed, scheduler
        self.workspace = Workspace(folder.expanduser().resolve(), cache.default_folder().expanduser().resolve(), device)
        self.jobs: list[Job] = []  # all that were run, for the provenance
        self.studies: set[str] = set()  # likewise, those whose settings were read

    @property
    def bench(self) -> Workspace:
        """The name that released notebooks use."""
        return self.workspace

    def settings(self, study: str) -> dict[str, Any]:
        self.studies.add(study)
        return self.profile.studies[study]

    def split(self, name: str, split: str, count: int | None = None) -> Split:
        """A split of a data set; a `count` of 0 or None means all of it."""
        return Split(name, split, count or None, self.profile.packed)

    def seed_of(self, run: int, member: int = 0) -> int:
        """No two members, runs or values of the `seed` parameter share a seed, up to 1,000 of each."""
        return (self.seed * 1000 + run) * 1000 + member

    def run(self, jobs: Any) -> None:
        """Compute every job in a list or dictionary, nested or not, unless it is cached."""
        self.jobs = closure([*self.jobs, *jobs_in(jobs)])
        for job, left in scheduling.run(self.workspace, jobs_in(jobs), self.scheduler):
            if os.environ.get("UQBOOK_RECORD"):
                log.warning("%s: done, %d to go", job.describe(), left)

    def get(self, job: Job) -> Tensors:
        return self.workspace.get(job)

    def logits(self, job: Job) -> torch.Tensor:
        """(inputs, samples, classes)"""
        return self.get(job)["logits"]

    def labels(self, job: Job) -> torch.Tensor:
        return self.get(job)["y"]
