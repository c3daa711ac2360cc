"""One look for every figure.

Total uncertainty is green, aleatoric orange and epistemic blue. The marker tells the column of Table 1, so that
colour is never the only cue.
"""

import re
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from uqbook.measures import names

WIDTH = 6.4  # inches; with the type sizes below, labels stay legible when a phone halves the figure

_COLOURS = {
    "TU(A1)": "#A3B83A",
    "TU(A2)": "#5FC49A",
    "TU(A3)": "#3FA7A3",
    "TU(B/C1)": "#4E7D1E",
    "TU(B/C2)": "#009E73",
    "TU(B/C3)": "#00574A",
    "AU(A)": "#D9B310",
    "AU(B)": "#EE8A00",
    "AU(C)": "#C2410C",
    "EU(A1)": "#86C5DA",
    "EU(A2)": "#7A9CE8",
    "EU(A3)": "#CC79A7",
    "EU(B1)": "#45AEEB",
    "EU(B2)": "#8FA3B3",
    "EU(B3)": "#9470D6",
    "EU(C1)": "#1B4965",
    "EU(C2)": "#0072B2",
    "EU(C3)": "#43258C",
}
_TYPICAL = {"TU": "TU(B/C2)", "AU": "AU(C)", "EU": "EU(C2)"}
_MARKERS = {"1": "^", "2": "o", "3": "s", "A": "v", "B": "P", "C": "D"}

MEASURES = list(names.MEASURES)
"""The 17 measures that are distinct and not zero."""

PALETTE = ["#4477AA", "#EE6677", "#228833", "#CCBB44", "#66CCEE", "#AA3377", "#777777", "#EE7733", "#332288", "#44AA99"]
"""Colours for anything that is not a measure, from Paul Tol's colour-blind-safe schemes."""


def _canonical(measure: str) -> str:
    name = re.sub(r"^TU\([BC](\d)\)$", r"TU(B/C\1)", _TYPICAL.get(measure, measure))
    if name not in _COLOURS:
        raise ValueError(f"{measure!r} is not a measure: use a name such as 'EU(C2)', 'TU(B/C2)' or 'AU'.")
    return name


def colour(measure: str) -> str:
    """The colour that a measure, or its family "TU", "AU" or "EU", has throughout the book."""
    return _COLOURS[_canonical(measure)]


def marker(measure: str) -> str:
    """The Matplotlib marker of a measure: one for each column of Table 1, and one for each row's AU."""
    return _MARKERS[_canonical(measure)[-2]]


def set_theme() -> None:
    """Give every later figure the book's look."""
    import seaborn as sns  # Seconds to load, which a report, needing only the colours, is spared.

    sns.set_theme(
        style="ticks",
        palette=PALETTE,
        font="DejaVu Sans",
        rc={
            "figure.figsize": (WIDTH, 3.6),
            "figure.constrained_layout.use": True,
            "font.size": 11,
            "axes.titlesize": 12,
            "axes.labelsize": 11.5,
            "xtick.labelsize": 10.5,
            "ytick.labelsize": 10.5,
            "legend.fontsize": 10.5,
            "legend.title_fontsize": 10.5,
            "legend.frameon": False,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.linewidth": 0.8,
            "xtick.major.width": 0.8,
            "ytick.major.width": 0.8,
            "xtick.major.size": 4,
            "ytick.major.size": 4,
            "grid.color": "#E6E6E6",
            "lines.linewidth": 2,
        },
    )


def subplots(nrows: int = 1, ncols: int = 1, *, height: float = 3.6, **options: Any) -> tuple[Figure, Any]:
    """`matplotlib.pyplot.subplots` at the book's width; `height` is that of the whole figure, in inches."""
    return plt.subplots(nrows, ncols, **{"figsize": (WIDTH, height), "layout": "constrained", **options})
