"""A job describes one costly result. Its fields, some of them other jobs, are everything that the result depends on."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, ClassVar

import torch

from uqbook.lab.engine.cache import Cache, Tensors


@dataclass(frozen=True)
class Job:
    """Subclass this as a frozen dataclass, and write `compute`."""

    # Raise it when a change to `compute` changes the result, so that old entries are not reused.
    revision: ClassVar[int] = 1
    # The name in its key, for a class that was renamed after entries had been stored.
    stored_as: ClassVar[str] = ""
    # False for a result that is quicker to make again than to store.
    stored: ClassVar[bool] = True

    def compute(self, workspace: "Workspace") -> Tensors:
        raise NotImplementedError

    def seconds(self, workspace: "Workspace") -> float:
        """A rough estimate of `compute`, without the jobs that it needs."""
        return 0.0

    def describe(self) -> str:
        return type(self).__name__

    def contents(self, workspace: "Workspace") -> str:
        """A hash of whatever the result depends on besides its fields, such as a file."""
        return ""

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
        text = json.dumps(self._identity(job), sort_keys=True)
        return f"{(job.stored_as or type(job).__name__).lower()}-{hashlib.sha256(text.encode()).hexdigest()[:24]}"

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
                self.cache.write(key, result)
                self.cache.remove(self.progress_key(job))
            return result

    def spent(self, job: Job) -> float:
        """The wall-clock seconds that a cached job took."""
        return self.cache.peek(self.key(job), "seconds").item()

    def progress_key(self, job: Job) -> str:
        """Where a long job keeps the state that it resumes from. The entry goes when the job is done."""
        return f"{self.key(job)}-progress"

    def _identity(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return [self._identity(item) for item in value]
        if not is_dataclass(value):
            return value
        # Defaults are left out, so that a new optional field keeps the old keys valid.
        identity = {
            field.name: self._identity(getattr(value, field.name))
            for field in fields(value)
            if getattr(value, field.name) != field.default
        }
        if isinstance(value, Job):
            identity["job"] = [value.stored_as or type(value).__name__, value.revision, value.contents(self)]
        return identity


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
