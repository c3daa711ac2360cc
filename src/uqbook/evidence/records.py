"""Recorded tables: `book/results/<profile>/<name>.csv`, gzipped if large, each beside `<name>.json`."""

import gzip
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from uqbook.evidence.provenance import provenance
from uqbook.files.output import whole_output
from uqbook.sources import book_root

if TYPE_CHECKING:
    from uqbook.lab.laboratory import Lab

FORMAT = 1
LARGEST_FIRST = ("paper", "cpu", "quick")
SCORE_COLUMNS = ["task", "posterior", "architecture", "dataset", "against", "predictor", "measure", "metric"]
SCORE_COLUMNS += ["run", "value"]
RESULTS = Path("book", "results")
GZIP_ABOVE = 50_000  # bytes


@dataclass(frozen=True)
class Record:
    table: pd.DataFrame
    provenance: dict[str, Any]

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
        about, parameters = self.provenance, self.provenance["parameters"]
        scale = "the papers' recipes" if self.profile == "paper" else "a reduced run"
        data = ", ".join(dict.fromkeys(name.partition("/")[0] for name in about["data"]))
        return (
            f"Computed by notebooks/{about['chapter']}.py at profile {self.profile} ({scale}), "
            f"seed {parameters['seed']}, device {parameters['device']}, on {data}; {about['commit']}."
        )


def record(name: str, table: pd.DataFrame, lab: "Lab") -> Record:
    """A chapter's table with its provenance. `name` is the chapter's, or `<chapter>.<part>`.

    It is also written under the current folder, unless this is an ordinary run at `quick`.
    """
    if "task" in table:
        table = with_score_columns(table)
    made = Record(table.reset_index(drop=True), {"format": FORMAT, **provenance(name.partition(".")[0], lab)})
    if lab.profile.name != "quick" or os.environ.get("UQBOOK_RECORD"):
        _write(made, RESULTS / lab.profile.name, name)
    return made


def with_score_columns(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that every table of scores starts with, empty where they do not apply."""
    table = table.reindex(columns=list(dict.fromkeys([*SCORE_COLUMNS, "resample", *table.columns])))
    words = SCORE_COLUMNS[:-2]
    table[words] = table[words].astype(object).fillna("").astype(str)
    return table.assign(resample=table["resample"].fillna(0).astype(int))


def names(profile: str) -> dict[str, Path]:
    """The provenance file of each recorded table. The current folder's take precedence over the book's own."""
    folders = [root / RESULTS / profile for root in (book_root(), Path.cwd())]
    return dict(sorted({path.stem: path for folder in folders for path in folder.glob("*.json")}.items()))


def load(name: str, profile: str) -> Record | None:
    if (path := names(profile).get(name)) is None:
        return None
    try:
        about = json.loads(path.read_text(encoding="utf-8-sig"))
        if about["format"] > FORMAT:
            raise ValueError(f"its format {about['format']} needs a newer uqbook")
        table = pd.read_csv(path.with_name(about["file"]), keep_default_na=False, na_values=["nan"])
        if list(table.columns) != about["columns"] or len(table) != about["rows"]:
            raise ValueError(f"{about['file']} lacks the {about['rows']} rows of {', '.join(about['columns'])}")
    except (ValueError, KeyError, EOFError, OSError) as error:
        raise ValueError(f"Cannot read the recorded table {path}: {error}. Restore it, or record it again.") from error
    return Record(table, about)


def largest(name: str, otherwise: Record | None = None) -> Record:
    """The table of the largest profile that recorded it, or else `otherwise`."""
    found = next(filter(None, (load(name, profile) for profile in LARGEST_FIRST)), otherwise)
    if found is None:
        raise ValueError(f"No profile has recorded {name}. Run: uqbook run {name.partition('.')[0]} --profile cpu")
    return found


def scores(profile: str) -> pd.DataFrame:
    """All recorded scores of a profile, without the bootstrap resamples."""
    tables = [found.table for name in names(profile) if (found := load(name, profile)) and "task" in found.table]
    if not tables:
        raise ValueError(f"The profile {profile!r} has no recorded scores. Run: uqbook run --profile {profile}")
    # As objects, whole numbers stay whole beside the gaps that other tables leave.
    return pd.concat([table[table["resample"] == 0].drop(columns="resample").astype(object) for table in tables])


def _write(made: Record, folder: Path, name: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    content = made.table.to_csv(index=False, float_format="%.6g", na_rep="nan", lineterminator="\n").encode()
    file, stale = f"{name}.csv", f"{name}.csv.gz"
    if len(content) > GZIP_ABOVE:
        content, file, stale = gzip.compress(content, mtime=0), stale, file
    partial = folder / f"{name}.partial"
    partial.write_bytes(content)
    partial.replace(folder / file)
    about = {**made.provenance, "file": file, "rows": len(made.table), "columns": list(made.table.columns)}
    with whole_output(folder / f"{name}.json") as stream:
        stream.write(json.dumps(about, indent=1) + "\n")
    (folder / stale).unlink(missing_ok=True)
