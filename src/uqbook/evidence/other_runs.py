"""Recorded runs that a chapter's sentences do not describe, shown under captions that claim nothing."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from uqbook.evidence import records
from uqbook.evidence.intervals import select, summarise
from uqbook.evidence.showing import error_bars
from uqbook.page import Page
from uqbook.plots import scores

Drawing = Callable[[pd.DataFrame], Figure]


def show(page: Page, name: str, what: str, drawing: Drawing, dataset: str | None = None) -> None:
    """A figure for each other profile and training set of the table `name`.

    `dataset` is the training set in the text, or None for all of them.
    """
    for found in records.undescribed(name, dataset):
        trained_on = found.provenance.get("dataset")
        about = f"{what} at the profile {found.profile}" + f", trained on {scores.title(trained_on)}" * bool(trained_on)
        intervals = f" {error_bars(found.table)}" if "resample" in found.table else ""
        page.figure(
            drawing(found.table),
            caption=f"Another recorded run, which the text of this page does not describe. {about}.{intervals}",
            alt=f"{about}.",
            source=found.source,
        )


def by_measure(by: str, **where: Any) -> Drawing:
    """Draws all the measures, in a panel for each value of `by`."""
    return lambda table: scores.by_measure(summarise(select(table, **where), [by, "measure"]), by)
