"""The commands that record experiments and print what was recorded."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

Profile = Annotated[str, Option(help="quick, cpu, paper, or the name of your own profiles/NAME.toml.")]


def run(
    profile: Profile,
    chapters: Annotated[list[str] | None, Argument(help="Default: every experiment chapter.")] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="The data folder.", envvar="UQBOOK_DATA")] = None,
    device: Annotated[str, Option(help="cpu, cuda, cuda:1, ...")] = "cpu",
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="A Dask scheduler, or local:N. Default: a local worker for each core or GPU."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Another seed trains other networks.")] = 0,
    dry_run: Annotated[bool, Option("--dry-run", help="List the jobs and estimate their time; run nothing.")] = False,
) -> None:
    """Execute experiment chapters and record their tables in book/results/. The same command resumes."""
    from uqbook.lab.engine.planning import describe_plan
    from uqbook.lab.laboratory import Lab
    from uqbook.publish.execute import execute
    from uqbook.publish.experiments import described_jobs, experiments

    scripts = experiments(chapters or [])
    # Starting workers takes longer than the jobs of `quick`.
    scheduler = scheduler or (None if profile == "quick" else "local")
    lab = Lab(profile, device, seed, data, scheduler)
    parameters = {
        "profile": profile,
        "device": device,
        "seed": seed,
        "data": lab.workspace.data,
        "scheduler": scheduler,
    }
    if dry_run:
        jobs = {name: described_jobs(script, parameters) for name, script in scripts.items()}
        for line in describe_plan(jobs, lab.workspace):
            typer.echo(line)
        return
    os.environ["UQBOOK_RECORD"] = "1"
    for count, (name, script) in enumerate(scripts.items(), start=1):
        typer.echo(f"[{count}/{len(scripts)}] {name}")
        execute(script, Path("_build", "runs", profile, f"{name}.ipynb"), parameters, Path.cwd(), log_output=True)
    typer.echo(f"The tables are in {Path('book', 'results', profile)}.")


def results(profile: Profile) -> None:
    """Print the recorded scores as CSV."""
    from uqbook.evidence.records import scores

    scores(profile).to_csv(sys.stdout, index=False, lineterminator="\n")


def claims(
    profile: Annotated[str | None, Option(help="Judge by this profile. Default: the largest recorded.")] = None,
) -> None:
    """Print the papers' claims and their verdicts as CSV."""
    from uqbook.evidence import records
    from uqbook.evidence.claims import COLUMNS, verdicts

    if profile and not records.names(profile):
        raise ValueError(f"The profile {profile!r} has no recorded tables. Run: uqbook run --profile {profile}")
    table = verdicts([profile]) if profile else verdicts()
    table[COLUMNS].to_csv(sys.stdout, index=False, lineterminator="\n")
