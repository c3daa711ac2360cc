"""The text that comes with the install. The README of the packed data has its sources and licences."""

import functools
import gzip
import json
from dataclasses import dataclass
from typing import ClassVar

from uqbook.lab.datasets.images import PACKED
from uqbook.lab.engine import keys
from uqbook.lab.engine.jobs import Job, Workspace

ENGLISH = ("speeches", "novel", "manual")
DOMAINS = (*ENGLISH, "german")


@dataclass(frozen=True)
class Passages(Job):
    """Passages `start` to `stop` of a domain, each from another document. The split "train" holds older speeches."""

    split: str
    start: int
    stop: int

    name: ClassVar[str] = "public-text"
    stored: ClassVar[bool] = False

    @property
    def texts(self) -> list[str]:
        found = list(packed()[self.split].values())
        if not 0 <= self.start < self.stop <= len(found):
            raise ValueError(f"{self.split} has {len(found)} passages, so {self.start} to {self.stop} cannot be read.")
        return found[self.start : self.stop]

    def contents(self, workspace: Workspace) -> str:
        return keys.hashed(self.texts)

    def describe(self) -> str:
        return f"{self.split}[{self.start}:{self.stop}]"


@functools.cache
def packed() -> dict[str, dict[str, str]]:
    """By domain, and by the name of the document."""
    return json.loads(gzip.decompress((PACKED / f"{Passages.name}.json.gz").read_bytes()))
