"""The command that records experiments."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from uqbook.cli.experiments import Profile


def run(
    profile: Profile,
    chapters: Annotated[list[str] | None, Argument(help="Default: every experiment chapter.")] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="The data folder.", envvar="UQBOOK_DATA")] = None,
    device: Annotated[str, Option(help="cpu, cuda, cuda:1, ...")] = "cpu",
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="A Dask scheduler, or local:N. Default: a local worker for each core or GPU."),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Another seed adds other runs, numbered from 1000 times the seed.")] = 0,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the parts, with their state and cost; run nothing.")
    ] = False,
    part: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Only this part, such as classifiers/cifar10/0, or classifiers. May be repeated."),
    ] = None,
    next_parts: Annotated[
        int | None,
        Option("--next", metavar="N", min=1, help="Record the next N parts that are not yet recorded, one by one."),
    ] = None,
) -> None:
    """Execute experiment chapters and record their tables in book/results/. The same command resumes."""
    from uqbook.cli.plan import describe, plan
    from uqbook.lab.engine import planning, scheduling
    from uqbook.lab.laboratory import Lab
    from uqbook.publish.execute import execute
    from uqbook.publish.experiments import RECORDING, experiments

    scripts = experiments(chapters or [])
    # Starting workers takes longer than the jobs of `quick`.
    scheduler = scheduler or (None if profile == "quick" else "local")
    lab = Lab(profile, device, seed, data, scheduler, part)
    if not dry_run:
        lab.check_device()
    if data and lab.profile.miniatures:
        typer.echo(f"The profile {profile} uses imitations of the data sets, and does not read {data}.")
    parameters = {
        "profile": profile,
        "device": device,
        "seed": seed,
        "data": lab.workspace.data,
        "scheduler": scheduler,
    }
    works = plan(lab, scripts, parameters)
    if part or next_parts:
        works = {name: work for name, work in works.items() if name not in scripts}
    if not works:
        raise ValueError(f"No part that was chosen belongs to {', '.join(scripts)}. --dry-run lists the parts.")
    if next_parts:
        works = dict([(name, work) for name, work in works.items() if work.state != "recorded"][:next_parts])
    if not works:
        typer.echo("Every part is recorded.")
        return
    if dry_run:
        typer.echo("\n".join(describe(works, lab)))
        return

    planning.prepare([job for work in works.values() for job in work.jobs], lab.workspace)
    os.environ["UQBOOK_RECORD"] = "1"
    for names in [[name] for name in works] if next_parts else [list(works)]:
        typer.echo(f"Recording {names[0] if len(names) == 1 else f'{len(names)} parts'}")
        for job, left in scheduling.run(lab.workspace, [job for name in names for job in works[name].jobs], scheduler):
            typer.echo(f"{job.describe()}: done, {left} to go")
        # A part may lack what a chapter's figures need, so only the cells that record it are run.
        own, tags = (parameters | {"parts": names}, RECORDING) if part or next_parts else (parameters, None)
        due = [chapter for chapter in scripts if any(chapter in works[name].chapters for name in names)]
        for count, chapter in enumerate(due, start=1):
            typer.echo(f"[{count}/{len(due)}] {chapter}")
            notebook = Path("_build", "runs", profile, f"{chapter}.ipynb")
            execute(scripts[chapter], notebook, own, Path.cwd(), log_output=True, only=tags)
    typer.echo(f"The tables are in {Path('book', 'results', profile)}.")
