"""The commands that print what was recorded."""

import sys
from typing import Annotated

from typer import Option

Profile = Annotated[str, Option(help="quick, cpu, gpu, paper, rehearsal, or the name of your own profiles/NAME.toml.")]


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
