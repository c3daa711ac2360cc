"""Figures of AUROC as the share of ambiguous digits, or of random labels, grows."""

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from uqbook.plots import scores
from uqbook.plots.theme import MEASURES, PALETTE, colour, marker, subplots

STYLES = {"density": {"color": "0.15", "marker": "x", "linestyle": ":"}, "TU(B/C2)": {"linestyle": "--"}}
INTERVAL = ("value", "low", "high")


def lines(summary: pd.DataFrame, x: str, label: str, columns: str, rows: str | None = None) -> Figure:
    """A line with its interval for each measure, in a panel for each value of `columns` and of `rows`."""
    across = list(summary[columns].unique())
    down = list(summary.groupby(rows, sort=False)) if rows else [("", summary)]
    height = 1 + 2.3 * len(down)
    fig, axes = subplots(len(down), len(across), height=height, squeeze=False, sharex=True, sharey=True)
    for row, (name, strip) in zip(axes, down, strict=True):
        for ax, column in zip(row, across, strict=True):
            for measure, line in strip[strip[columns] == column].groupby("measure", sort=False):
                own = {"color": colour(str(measure)), "marker": marker(str(measure))} if measure in MEASURES else {}
                scores.band(
                    ax, line.sort_values(x), x, label=scores.title(measure), **own | STYLES.get(str(measure), {})
                )
            ax.grid(axis="y")
        row[0].set_ylabel(f"{name!s}\nAUROC".strip())
    for ax, column in zip(axes[0], across, strict=True):
        ax.set_title(scores.title(column))
    # A wide interval should not flatten the lines.
    axes[0, 0].set_ylim(summary["value"].min() - 0.04, min(1.005, summary["value"].max() + 0.04))
    if summary[x].max() <= 1:
        axes[0, 0].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes[-1, len(across) // 2].set_xlabel(label)
    for ax in axes[-1] if len(across) == 2 else []:
        ax.set_xlabel(label)
    scores.legend(fig, axes[0, 0], columns=2)
    return fig


def lead_map(leads: pd.DataFrame, label: str) -> Figure:
    """A difference for each training and test share, by posterior. A dot marks an interval without 0."""
    fig, parts = scores.panels(leads, "posterior", height=3.5, sharey=True)
    limit = leads["value"].abs().max()
    for ax, part in parts:
        value, low, high = (part.pivot(index="training_share", columns="test_share", values=v) for v in INTERVAL)
        image = ax.imshow(value, cmap=_diverging(), vmin=-limit, vmax=limit, origin="lower", aspect="auto")
        down, across = np.nonzero((low * high > 0).to_numpy())
        ax.scatter(across, down, s=14, color="black", edgecolors="white")
        ax.set_xticks(range(value.shape[1])[::2], [f"{share:.0%}" for share in value.columns[::2]])
        ax.set_yticks(range(len(value)), [f"{share:.0%}" for share in value.index])
    parts[0][0].set_ylabel("Ambiguous in training")
    parts[len(parts) // 2][0].set_xlabel("Ambiguous share of the test digits")
    fig.colorbar(image, ax=fig.axes, location="bottom", label=label, shrink=0.8, aspect=30)
    return fig


def mixed(bins: pd.DataFrame, test_shares: list[float]) -> pd.DataFrame:
    """The density of the digits at each ambiguous share, and of the clothes, from the three sets' histograms."""
    sets = bins.pivot_table("share", ["measure", "left", "right"], "dataset", sort=False)
    parts = {}
    for share in test_shares:
        parts[share, "digits"] = (1 - share) * sets["mnist"] + share * sets["ambiguous-mnist"]
        parts[share, "clothes"] = sets["fashion-mnist"]
    table = pd.concat(parts, names=["share", "set"]).reset_index(name="density")
    return table.assign(density=table["density"] / (table["right"] - table["left"]))


def histograms(densities: pd.DataFrame) -> Figure:
    """One share of `mixed`, in a panel for each measure."""
    fig, parts = scores.panels(densities, "measure", height=3.2, sharey=True)
    for ax, part in parts:
        for shade, line, (name, rows) in zip(PALETTE, ["-", "--"], part.groupby("set", sort=False), strict=False):
            scores.steps(ax, rows.assign(share=rows["density"]), color=shade, linestyle=line, label=name)
        ax.set(xlabel="nats", yscale="log")
    parts[0][0].set_ylabel("Density")
    scores.legend(fig, parts[0][0], columns=2)
    return fig


def _diverging() -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("lead", [colour("TU"), "white", colour("EU")])
