"""Figures about the members of one ensemble (Kirsch et al., Figures 2 to 5)."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.special import entr

from uqbook.plots import scores
from uqbook.plots.theme import PALETTE, colour, subplots


def on_a_line(x: np.ndarray, y: np.ndarray, grid: np.ndarray, ones: np.ndarray, curves: pd.DataFrame) -> Figure:
    """The data and each member's chance of a 1, of shape (grid, members); its entropy; the measures in `curves`."""
    fig, axes = subplots(3, 1, height=6, sharex=True)
    axes[0].plot(x, y, "|", color="0.2", alpha=0.3, markersize=9)
    axes[0].plot(grid, ones, linewidth=1.4)
    axes[1].plot(grid, entr(ones) + entr(1 - ones), linewidth=1.4)
    for name, line in zip(curves.columns, ["--", "-"], strict=True):
        axes[2].plot(grid, curves[name], line, color=colour(name), label=name)
    for ax, label in zip(axes, ["Chance of a 1", "Softmax\nentropy (nats)", "Ensemble (nats)"], strict=True):
        ax.axvspan(x[x < 0].max(), x[x > 0].min(), color="0.93", zorder=0)
        ax.set_ylabel(label)
    axes[2].set_xlabel("Input")
    scores.legend(fig, axes[2], columns=2)
    return fig


def member_histograms(bins: pd.DataFrame) -> Figure:
    """A line for each `member`, in a panel for each architecture."""
    fig, parts = scores.panels(bins, "architecture", height=3.1, sharey=True)
    for ax, part in parts:
        for _, own in part.groupby("member"):
            ax.plot((own["left"] + own["right"]) / 2, own["share"], linewidth=1.2)
        ax.set_xlabel("Softmax entropy (nats)")
    parts[0][0].set(ylabel="Share of OOD inputs", ylim=(0, None))
    return fig


def reversals(counts: pd.DataFrame) -> Figure:
    fig, parts = scores.panels(counts, "architecture", height=3.1, sharey=True)
    for ax, part in parts:
        ax.bar(part["members"], part["share"], color=PALETTE[0])
        ax.set(xlabel="Members that reverse the pair", xticks=part["members"][:: 1 + len(part) // 7])
    parts[0][0].set_ylabel("Share of pairs")
    return fig


def variance_by_information(inputs: pd.DataFrame) -> Figure:
    """A dot for each input, and the mean of the observed and of the Dirichlet's variance in bins of 20 or more."""
    fig, parts = scores.panels(inputs, "architecture", height=3.4, sharex=True, sharey=True)
    for ax, part in parts:
        ax.scatter(part["information"], part["variance"], s=4, color="0.7", linewidths=0)
        bins = part.groupby(pd.cut(part["information"], 12), observed=True)[["information", "variance", "dirichlet"]]
        means = bins.mean()[bins.size() >= 20]
        ax.plot(means["information"], means["variance"], color=PALETTE[0], label="members, on average")
        ax.plot(means["information"], means["dirichlet"], "--", color=PALETTE[1], label="Dirichlets, on average")
        ax.set_xlabel("Mutual information (nats)")
    parts[0][0].set_ylabel("Variance of entropy (nats²)")
    scores.legend(fig, parts[0][0], columns=2)
    return fig


def lower_bound(inputs: pd.DataFrame) -> Figure:
    """The observed variance over the Dirichlet's and, below, the histogram of their ratio."""
    parts = list(inputs.groupby("architecture", sort=False))
    fig, axes = subplots(2, len(parts), height=5.4, squeeze=False, sharex="row", sharey="row")
    edges = np.geomspace(1 / 8, 8, 31)
    for (above, below), (name, part) in zip(axes.T, parts, strict=True):
        fails = part["variance"] < part["dirichlet"]
        above.scatter(part["dirichlet"], part["variance"], s=4, c=np.where(fails, PALETTE[1], PALETTE[0]), linewidths=0)
        above.axline((0, 0), slope=1, color="0.2", linewidth=1, linestyle="--")
        above.set(title=scores.title(name), xlabel="Dirichlet's variance")
        counts, _ = np.histogram((part["variance"] / part["dirichlet"]).clip(edges[0], edges[-1]), edges)
        colours = np.where(np.arange(len(counts)) < len(counts) / 2, PALETTE[1], PALETTE[0])
        below.bar(edges[:-1], counts / len(part), np.diff(edges), align="edge", color=colours, linewidth=0)
        below.axvline(1, color="0.2", linewidth=1, linestyle="--")
        below.set(xscale="log", xlabel="Members' / Dirichlet's")
        below.set_xticks([0.25, 0.5, 1, 2, 4], ["¼", "½", "1", "2", "4"])
        below.minorticks_off()
    axes[0, 0].set_ylabel("Members' variance")
    axes[1, 0].set_ylabel("Share of OOD inputs")
    return fig


def simulated(bins: pd.DataFrame) -> Figure:
    """Histograms of each `kind`: members, simulated and predictive."""
    styles = {
        "members": (PALETTE[0], "-", "members"),
        "simulated": (PALETTE[1], "--", "drawn from Dirichlets"),
        "predictive": (colour("TU"), ":", "predictive entropy"),
    }
    fig, parts = scores.panels(bins, "architecture", height=3.3, sharey=True)
    for ax, part in parts:
        for kind, (shade, line, label) in styles.items():
            scores.steps(ax, part[part["kind"] == kind], color=shade, linestyle=line, label=label)
        ax.set_xlabel("Entropy (nats)")
    parts[0][0].set_ylabel("Share")
    scores.legend(fig, parts[0][0], columns=3)
    return fig
