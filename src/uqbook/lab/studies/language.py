"""The jobs of "Language models": a small model reads passages, and a large one is the reference of column 1."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
import torch

import uqbook
from uqbook.lab.datasets.texts import Passages, packed
from uqbook.lab.engine.cache import Tensors
from uqbook.lab.engine.jobs import Job, Workspace
from uqbook.lab.laboratory import Lab
from uqbook.lab.models.language import Characters, Pretrained
from uqbook.posteriors import Dropout, Ensemble
from uqbook.posteriors.posterior import Posterior

Model = Characters | Pretrained
POSTERIORS = ("ensemble", "dropout", "noise")  # the first that a run has is its best
PASSAGES_OF_A_JOB = 10
SECONDS_OF_A_PASS = 0.002  # for one token of distilgpt2, on one thread


@dataclass(frozen=True)
class Reading(Job):
    """A few numbers for each token of some passages. Only one passage's logits are ever held.

    The first of `small` predicts. Dropout and noise vary that model, and several models are also an ensemble.
    """

    small: tuple[Model, ...]
    large: Model
    passages: Passages
    tokens: int
    samples: int
    noise: float
    seed: int

    mixed_precision: ClassVar[bool] = True

    def compute(self, workspace: Workspace) -> Tensors:
        members, large = [each.load(workspace) for each in self.small], self.large.load(workspace)
        posteriors: dict[str, Posterior] = {"dropout": Dropout(members[0], self.samples, self.seed, "per-input")}
        if len(members) > 1:
            posteriors["ensemble"] = Ensemble(members)
        # Dropout's first call examines the model with many passes, which cost little on so short an input.
        posteriors["dropout"].logits(torch.arange(4)[None], class_axis=-1)
        rows = []
        for document, text in enumerate(self.passages.texts, self.passages.start):
            ids, ends = (each[: self.tokens] for each in self.small[0].tokens(text))
            if not torch.equal(ids, self.large.tokens(text)[0][: self.tokens]):
                raise ValueError("The small and the large model cut text into different tokens. Choose one family.")
            single, reference = (model(ids[None].to(workspace.device)).cpu() for model in (members[0], large))
            measures = {
                name: posterior.measures(ids[None], uqbook.MEASURES, class_axis=-1, reference=reference)
                for name, posterior in posteriors.items()
            }
            # Noise on the last layer's biases is noise on the logits. Each passage draws its own; sample 0 has none.
            generator = torch.Generator().manual_seed(self.seed * 1000 + document)
            biases = self.noise * torch.randn(self.samples, single.shape[-1], generator=generator)
            biases[0] = 0
            measures["noise"] = uqbook.decompose(logits=single[:, :, None] + biases, reference=reference)
            row = {
                "document": torch.full_like(ids, document),
                "end": ends,
                "confidence": single[0].softmax(-1).amax(-1),
                "wrong": single[0].argmax(-1) != ids,
                "large wrong": reference[0].argmax(-1) != ids,
            }
            for name, found in measures.items():
                row[name] = torch.stack([found[measure][0] for measure in uqbook.MEASURES], -1).float()
            rows.append(row)
        return {name: torch.cat([row[name] for row in rows]) for name in rows[0]}

    def prepare(self, workspace: Workspace) -> None:
        for model in (*self.small, self.large):
            if isinstance(model, Pretrained) and not workspace.has(self):
                model.tokens("download")
                model.load(Workspace(workspace.data, workspace.cache_folder))

    def seconds(self, workspace: Workspace) -> float:
        passes = (self.samples + 3) * self.tokens * (self.passages.stop - self.passages.start)
        slow = isinstance(self.large, Pretrained) and workspace.device == "cpu"
        return passes * SECONDS_OF_A_PASS * (1 if slow else 0.05 if isinstance(self.large, Pretrained) else 0.001)

    def describe(self) -> str:
        return f"reading {self.passages.describe()}"


class Language:
    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.sizes: dict[str, Any] = lab.settings("language")
        # The character ensemble, which the chapter uses at every profile.
        self.members = tuple(self._characters("small", seed) for seed in range(self.sizes["characters"]["members"]))

    def readings(self) -> list[Reading]:
        small: tuple[Model, ...] = self._pretrained("small") or self.members
        (large,) = self._pretrained("large") or (self._characters("large", len(self.members)),)
        sizes = [self.sizes[name] for name in ("tokens", "samples", "noise")]
        return [
            Reading(small, large, Passages(domain, start, min(start + PASSAGES_OF_A_JOB, count)), *sizes, seed)  # type: ignore[call-arg]
            for seed in (self.lab.seed_of(part.run) for part in self.lab.parts("language"))
            for domain, count in self.sizes["documents"].items()
            for start in range(0, count, PASSAGES_OF_A_JOB)
        ]

    @property
    def architecture(self) -> str:
        """The small model's name in the tables."""
        name = self.sizes["small"] if self._pretrained("small") else "characters"
        return Path(name.partition("@")[0]).name

    def tokens(self) -> pd.DataFrame:
        """A row for each posterior and token, with the 17 measures."""
        tables = []
        for job in self.readings():
            found = self.lab.get(job)
            facts = {name: found[name].numpy() for name in ("document", "end", "confidence", "wrong", "large wrong")}
            for posterior in (name for name in POSTERIORS if name in found):
                measures = pd.DataFrame(found[posterior].numpy(), columns=uqbook.MEASURES)
                tables.append(measures.assign(posterior=posterior, domain=job.passages.split, **facts))
        return pd.concat(tables, ignore_index=True)

    def _pretrained(self, size: str) -> tuple[Model, ...]:
        name = self.sizes[size]
        return () if name == "characters" or self.lab.profile.miniatures else (Pretrained(name),)

    def _characters(self, size: str, member: int) -> Characters:
        text = Passages("train", 0, len(packed()["train"]))
        return Characters(text, **self.sizes["characters"][size], seed=self.lab.seed_of(0, member))
