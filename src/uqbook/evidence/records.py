"""A chapter's tables with their provenance: recording them part by part, and finding them again."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from uqbook.evidence import storage
from uqbook.evidence.provenance import in_words, provenance
from uqbook.evidence.storage import Piece

if TYPE_CHECKING:
    from uqbook.lab.laboratory import Lab

DESCRIBED = "cpu"  # the profile that the chapters' sentences were written for
SCORE_COLUMNS = ["task", "posterior", "architecture", "dataset", "against", "predictor", "measure", "metric"]
SCORE_COLUMNS += ["run", "value"]


@dataclass(frozen=True)
class Record:
    table: pd.DataFrame
    pieces: list[dict[str, Any]]  # the provenance of each part, the most recent last

    @property
    def provenance(self) -> dict[str, Any]:
        return self.pieces[-1]

    @property
    def profile(self) -> str:
        return self.provenance["parameters"]["profile"]

    @property
    def sizes(self) -> dict[str, Any]:
        """The profile's settings at the time, by study."""
        return self.provenance["settings"]

    @property
    def source(self) -> str:
        """A line for under a figure."""
        return in_words(self.pieces)


def record(name: str, table: pd.DataFrame | Sequence[pd.DataFrame], lab: "Lab", **columns: Any) -> Record:
    """A table that was made from the jobs of the last `lab.run`. `name` is the chapter's, or `<chapter>.<topic>`.

    A list of tables is joined, and `columns` are added. Each part is also written under the current folder, unless
    this is an ordinary run at `quick`.
    """
    from uqbook.lab.studies.parts import jobs_of

    if not isinstance(table, pd.DataFrame):
        table = pd.concat(table) if table else pd.DataFrame()
    table = table.assign(**columns).reset_index(drop=True)
    table = with_score_columns(table) if "task" in table else table
    chapter = name.partition(".")[0]
    about = provenance(chapter, lab, lab.jobs)
    if lab.profile.name != "quick" or os.environ.get("UQBOOK_RECORD"):
        pieces = storage.divide(table if "run" in table else table.assign(run=0), about)
        several_sets, several_runs = (len({piece[place] for piece in pieces}) > 1 for place in (0, 1))
        for piece in pieces:
            jobs = jobs_of(lab.jobs, piece.dataset if several_sets else None, piece.run if several_runs else None)
            storage.write(piece._replace(about=provenance(chapter, lab, jobs)), lab.profile.name, name)
    return Record(table, [about])


def with_score_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that every table of scores starts with, empty where they do not apply."""
    table = table.reindex(columns=list(dict.fromkeys([*SCORE_COLUMNS, "resample", *table.columns])))
    words = SCORE_COLUMNS[:-2]
    table[words] = table[words].astype(object).fillna("").astype(str)
    return table.assign(resample=table["resample"].fillna(0).astype(int))


def profiles() -> list[str]:
    """The profiles that have recorded tables."""
    found = {path.name for results in storage.folders() for path in results.glob("*") if path.is_dir()}
    return sorted(filter(names, found))


def names(profile: str) -> list[str]:
    """The recorded tables of a profile."""
    folders = [results / profile for results in storage.folders()]
    whole = {path.stem for folder in folders for path in folder.glob("*.json")}
    return sorted(whole | {path.parent.name for folder in folders for path in folder.glob("*/*.json")})


def load(name: str, profile: str, stored_as: int | None = None) -> Record | None:
    """All the parts of a table that were recorded at a profile, or those of them that have one format."""
    pieces = storage.read(profile, name, keep_whole=stored_as == 1)
    return _joined(name, [piece for piece in pieces if stored_as in (None, piece.about["format"])])


def described(name: str, dataset: str | None = None) -> Record:
    """The parts that the book's sentences speak of: seed 0 of one profile, and perhaps only one training set.

    Sentences that were written for a table of format 1 keep it until all its runs are recorded again.
    """
    return _required(name, _described(name, dataset))


def undescribed(name: str, dataset: str | None = None) -> list[Record]:
    """All that `described` leaves out, by profile and training set."""
    found, shown = [], {(*piece[:2], piece.about["format"]) for piece in _described(name, dataset)}
    for profile in profiles():
        pieces = storage.comparable(storage.read(profile, name), name)
        pieces = [p for p in pieces if profile != DESCRIBED or (*p[:2], p.about["format"]) not in shown]
        found += [_record([p for p in pieces if p.dataset == own]) for own in sorted({p.dataset for p in pieces})]
    return found


def largest(name: str, otherwise: Record | None = None) -> Record:
    """What released notebooks call. They get the table that their sentences were written for, never a larger one."""
    if pieces := storage.retired(name):
        return _record(pieces)
    if otherwise is not None and name not in names(DESCRIBED):
        return otherwise
    return cifar10_or_all(name)


def cifar10_or_all(name: str) -> Record:
    """`described`, on CIFAR-10 alone if the table has that training set."""
    on_cifar10 = any(piece.dataset == "cifar10" for piece in storage.read(DESCRIBED, name))
    return described(name, "cifar10" if on_cifar10 else None)


def scores(profile: str) -> pd.DataFrame:
    """All recorded scores of a profile, without the bootstrap resamples."""
    tables = [found.table for name in names(profile) if (found := load(name, profile)) and "task" in found.table]
    if not tables:
        raise ValueError(f"The profile {profile!r} has no recorded scores. Run: uqbook run --profile {profile}")
    # As objects, whole numbers stay whole beside the gaps that other tables leave.
    return pd.concat([table[table["resample"] == 0].drop(columns="resample").astype(object) for table in tables])


def _described(name: str, dataset: str | None) -> list[Piece]:
    pieces = storage.read(DESCRIBED, name, keep_whole=True)
    return [piece for piece in pieces if piece.about["parameters"]["seed"] == 0 and dataset in (None, piece.dataset)]


def _required(name: str, pieces: list[Piece]) -> Record:
    if (found := _joined(name, pieces)) is None:
        raise ValueError(f"{name} is not recorded. Run: uqbook run {name.partition('.')[0]} --profile {DESCRIBED}")
    return found


def _joined(name: str, pieces: list[Piece]) -> Record | None:
    pieces = storage.comparable(pieces, name)
    return _record(pieces) if pieces else None


def _record(pieces: list[Piece]) -> Record:
    whole = [piece.rows for piece in pieces if piece.about["format"] == 1]
    parts = sorted((piece for piece in pieces if piece.about["format"] > 1), key=lambda piece: piece[:2])
    tables = [pd.concat(whole).sort_index()] if whole else []  # in the order of its file
    about = list({id(piece.about): piece.about for piece in pieces}.values())
    return Record(pd.concat([*tables, *(piece.rows for piece in parts)], ignore_index=True), about)
