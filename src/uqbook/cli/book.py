"""The commands that make the book and its notebooks."""

from pathlib import Path
from typing import Annotated

import typer


def build(
    chapters: Annotated[
        list[str] | None, typer.Argument(help="Pages to build, such as nine-measures. Default: the whole book.")
    ] = None,
    out: Annotated[Path, typer.Option(help="Folder for the site and the executed notebooks.")] = Path("_build"),
    parameter: Annotated[
        list[str] | None,
        typer.Option("--parameter", "-p", metavar="NAME=VALUE", help="Set a parameter of every chapter built."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(
            "--jobs", "-j", min=1, envvar="UQBOOK_JOBS", help="Chapters at a time. Default: one a core, to 4."
        ),
    ] = None,
) -> None:
    """Execute the chapters that changed, and render the site."""
    from uqbook.publish.build import build as build_book

    front_page = build_book(chapters or [], out, dict(map(_setting, parameter or [])), jobs=jobs, say=typer.echo)
    typer.echo(f"Open {front_page}")


def copy(
    folder: Annotated[Path, typer.Argument(help="Where the notebooks go. Files already there are kept.")],
    solutions: Annotated[bool, typer.Option("--solutions", help="Include the exercises' solutions.")] = False,
) -> None:
    """Write the chapters as notebooks for a class."""
    from uqbook.publish.students import copy_chapters

    written, kept = copy_chapters(folder, solutions=solutions)
    typer.echo(f"Wrote {len(written)} {'notebook' if len(written) == 1 else 'notebooks'} to {folder}.")
    if kept:
        typer.echo(f"Kept what was already there: {', '.join(path.name for path in kept)}.")


def _setting(text: str) -> tuple[str, object]:
    """NAME=VALUE, where the value is a Python literal or else a word."""
    import ast

    name, equals, value = text.partition("=")
    if not (equals and name.isidentifier()):
        raise ValueError(f"A parameter is written NAME=VALUE, such as seed=1, not {text!r}.")
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):
        return name, value
