"""How closely the measures follow what many votes say about each image."""

import pandas as pd
from matplotlib.figure import Figure

from uqbook.evidence.people import CEILING
from uqbook.plots import scores
from uqbook.plots.theme import subplots


def following(summary: pd.DataFrame) -> Figure:
    """The rank correlations of the best-known measures, in a line for each value of `against`, with its ceiling."""
    summary = summary.assign(against=summary["against"].str.capitalize().str.replace(" the votes", "\nthe votes"))
    fig, ax = subplots(height=3.3)
    scores.dots(ax, pd.concat(summary[summary["measure"] == name] for name in scores.BEST_KNOWN), "against", "measure")
    ceilings = summary[summary["measure"] == CEILING]["value"].to_numpy()
    ax.plot(ceilings, range(len(ceilings)), "|", color="0.25", markersize=30, markeredgewidth=2)
    ax.plot([], [], "|", color="0.25", markersize=11, markeredgewidth=2, label="Ceiling")
    ax.set(xlabel="Rank correlation", xlim=(min(0, summary["value"].min()), 1.02))
    scores.legend(fig, ax, columns=2)
    return fig
