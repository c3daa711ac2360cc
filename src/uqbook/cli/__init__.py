"""The `uqbook` command."""

import sys
import warnings
from typing import Any

import typer

from uqbook.cli import book, experiments, own_model, report, run
from uqbook.files.output import tidy_ending

app = typer.Typer(
    help="An executable book on predictive uncertainty, and its measures for your own model.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(book.build)
app.command()(run.run)
app.command()(experiments.results)
app.command()(experiments.claims)
app.command()(own_model.measure)
app.command()(report.report)
app.command()(book.copy)


def main() -> None:
    """Run a command. Bad input ends in a message and exit status 1, not in a traceback."""
    warnings.showwarning = _show_warning
    try:
        with tidy_ending():
            app(prog_name="uqbook")
    except (ValueError, OSError) as error:
        sys.exit("\n".join([*getattr(error, "__notes__", []), f"Error: {error}"]))
    except ModuleNotFoundError as error:
        sys.exit(f'Error: this command needs {error.name}. In uqbook\'s folder, run: pip install ".[book]"')


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    typer.echo(f"Warning: {message}", err=True)
