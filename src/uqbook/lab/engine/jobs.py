"""A job describes one costly result. Its fields, some of them other jobs, are everything that the result depends on."""

import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import torch

from uqbook.lab.engine import keys
from uqbook.lab.engine.cache import Cache, Tensors
from uqbook.lab.engine.hardware import device_name, has_bfloat16
from uqbook.sources import revision


@dataclass(frozen=True)
class Job:
    """Subclass this as a frozen dataclass, and write `compute`."""

    # Raise it when a change to `compute` changes the result, so that old entries are not reused. A test
    # pins a tiny job of each kind, and fails if you forget.
    revision: ClassVar[int] = 1
    # The name in its key, for a class that was renamed after entries had been stored.
    stored_as: ClassVar[str] = ""
    # False for a result that is quicker to make again than to store.
    stored: ClassVar[bool] = True
    # True for a job that computes in bfloat16 where the device has it.
    mixed_precision: ClassVar[bool] = False

    def compute(self, workspace: "Workspace") -> Tensors:
        raise NotImplementedError

    def seconds(self, workspace: "Workspace") -> float:
        """A rough estimate of `compute`, without the jobs that it needs."""
        return 0.0

    def size(self, workspace: "Workspace") -> int:
        """Roughly the bytes of its entry in the cache."""
        return 0

    def prepare(self, workspace: "Workspace") -> None:
        """Do what needs a network. It runs before any job, on the machine that hands them out."""

    def describe(self) -> str:
        return type(self).__name__

    def contents(self, workspace: "Workspace") -> str:
        """A hash of whatever the result depends on besides its fields, such as a file."""
        return ""

    @property
    def kind(self) -> str:
        return self.stored_as or type(self).__name__

    def needs(self) -> list["Job"]:
        return list(jobs_in([getattr(self, field.name) for field in fields(self)]))


@dataclass(frozen=True)
class Workspace:
    """Where jobs run: a data folder, a cache folder and a device."""

    data: Path
    cache_folder: Path
    device: str = "cpu"

    @property
    def cache(self) -> Cache:
        return Cache(self.cache_folder)

    @property
    def batch_size(self) -> int:
        """For evaluation: small enough for a CPU's caches, or large enough to fill a GPU."""
        return 100 if self.device == "cpu" else 1000

    def key(self, job: Job) -> str:
        def more(value: Any) -> list[Any] | None:
            return [value.kind, value.revision, value.contents(self)] if isinstance(value, Job) else None

        return f"{job.kind.lower()}-{keys.hashed(keys.identity(job, more))}"

    def has(self, job: Job) -> bool:
        try:
            return self.cache.path(self.key(job)).exists()
        except FileNotFoundError:  # Its data are not here yet.
            return False

    def get(self, job: Job) -> Tensors:
        """The job's result on the CPU, computed unless the cache has it."""
        if not job.stored:
            return job.compute(self)
        key = self.key(job)
        with self.cache.lock(key):
            if (result := self.cache.read(key)) is None:
                start = time.perf_counter()
                result = {name: value.detach().cpu() for name, value in job.compute(self).items()}
                # A job that resumes keeps its own count.
                result.setdefault("seconds", torch.tensor(time.perf_counter() - start))
                self.cache.write(key, result, self._origin(job))
                self.cache.remove_all(self.progress_key(job))
            return result

    def spent(self, job: Job) -> float:
        """The wall-clock seconds that a cached job took."""
        return self.cache.peek(self.key(job), "seconds").item()

    def progress_key(self, job: Job) -> str:
        """Where a long job keeps the state that it resumes from. The entry goes when the job is done."""
        return f"{self.key(job)}-progress"

    def _origin(self, job: Job) -> dict[str, str]:
        device = torch.device(self.device)
        precision = "bfloat16" if job.mixed_precision and has_bfloat16(device) else "float32"
        return {"device": device_name(device), "precision": precision, "commit": revision(), "torch": torch.__version__}


def design(jobs: Iterable[Job]) -> str:
    """A hash that all runs of one experiment share: that of its jobs and their revisions, without seeds and data."""

    def more(value: Any) -> list[Any] | None:
        return [value.kind, value.revision] if isinstance(value, Job) else None

    return keys.hashed(sorted({keys.hashed(keys.identity(job, more, without=["seed"])) for job in jobs}))


def jobs_in(value: Any) -> Iterator[Job]:
    """The jobs in a job, or in any nesting of lists, tuples and dictionaries."""
    if isinstance(value, Job):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from jobs_in(item)


def closure(jobs: Iterable[Job]) -> list[Job]:
    """The jobs and all that they need, each once, and each after its needs."""
    ordered: dict[Job, None] = {}

    def visit(job: Job) -> None:
        if job not in ordered:
            for need in job.needs():
                visit(need)
            ordered[job] = None

    for job in jobs:
        visit(job)
    return list(ordered)
