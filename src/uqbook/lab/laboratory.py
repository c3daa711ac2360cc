"""What an experiment chapter talks to: its parameters, turned into settings, data and finished jobs."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from uqbook.lab.datasets.images import Split
from uqbook.lab.engine import cache, scheduling
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.hardware import check_device
from uqbook.lab.engine.jobs import Job, Workspace, jobs_in
from uqbook.lab.studies import profiles
from uqbook.lab.studies.parts import MOST, Part, all_parts, matching


class Lab:
    def __init__(
        self,
        profile: str = "quick",
        device: str = "cpu",
        seed: int = 0,
        data: str | Path | None = None,
        scheduler: str | None = None,
        parts: str | Sequence[str] | None = None,
    ) -> None:
        if not isinstance(seed, int) or seed < 0:
            raise ValueError(f"The seed must be a whole number from 0 up, not {seed!r}.")
        self.profile, self.seed, self.scheduler = profiles.load(profile), seed, scheduler
        self.chosen = all_parts(self.profile.studies)
        if parts:
            self.chosen = matching([parts] if isinstance(parts, str) else parts, self.chosen)
        cache_folder = cache.default_folder().expanduser().resolve()
        folder = Path(data or os.environ.get("UQBOOK_DATA") or cache_folder / "data")
        if self.profile.miniatures:
            from uqbook.lab.datasets.miniatures import miniature_folder

            folder = miniature_folder(cache_folder)
        self.workspace = Workspace(folder.expanduser().resolve(), cache_folder, device)
        # For a chapter's own cells: the machine that hands out the jobs may have no GPU.
        self.here = replace(self.workspace, device="cpu")
        self.jobs: list[Job] = []  # those of the last call of `run`, from which the next table is made
        self.studies: set[str] = set()  # those whose settings were read

    @property
    def bench(self) -> Workspace:
        """The name that released notebooks use."""
        return self.here

    def settings(self, study: str) -> dict[str, Any]:
        self.studies.add(study)
        return self.profile.studies[study]

    def parts(self, group: str) -> list[Part]:
        """The parts of a group that are to be run."""
        return [part for part in self.chosen if part.group == group]

    def split(self, name: str, split: str, count: int | None = None) -> Split:
        """A split of a data set; a `count` of 0 or None means all of it."""
        return Split(name, split, count or None, self.profile.packed)

    def training_split(self, name: str, run: int, count: int | None = None) -> Split:
        """Training images, which each run draws and orders anew."""
        return replace(self.split(name, "train", count), seed=self.seed_of(run))

    def run_number(self, run: int) -> int:
        """What the recorded tables call a run: `seed=1` has the runs 1000, 1001, ..."""
        return self.seed * MOST + run

    def seed_of(self, run: int, member: int = 0) -> int:
        return self.run_number(run) * MOST + member

    def check_device(self) -> None:
        if self.scheduler is None or self.scheduler.startswith("local"):
            check_device(self.workspace.device)

    def run(self, jobs: Any) -> None:
        """Compute every job in a list or dictionary, nested or not, unless it is cached."""
        self.check_device()
        self.jobs = list(jobs_in(jobs))
        for _ in scheduling.run(self.workspace, self.jobs, self.scheduler):
            pass

    def get(self, job: Job) -> Tensors:
        return self.here.get(job)

    def logits(self, job: Job) -> torch.Tensor:
        """(inputs, samples, classes)"""
        return self.get(job)["logits"]

    def labels(self, job: Job) -> torch.Tensor:
        return self.get(job)["y"]
