"""Figures of thresholds, temperatures and conformal sets."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from uqbook.plots import scores
from uqbook.plots.theme import MEASURES, PALETTE, colour, marker, subplots


def risks(by_rule: Mapping[str, np.ndarray], target: float) -> Figure:
    fig, ax = subplots(height=3)
    edges = np.linspace(0, 2 * target, 41)
    for (rule, values), shade in zip(by_rule.items(), PALETTE[1::-1], strict=True):
        ax.hist(values.clip(0, edges[-1]), edges.tolist(), color=shade, alpha=0.7, label=rule.capitalize())
    _target(ax, target)
    ax.set(xlabel="True error rate among the accepted", ylabel="Calibration sets", xticks=edges[::10])
    ax.legend()
    return fig


def price(shares: Mapping[int, np.ndarray], oracle: float) -> Figure:
    fig, ax = subplots(height=3)
    rows = [(size, values.mean(), *np.quantile(values, [0.1, 0.9])) for size, values in shares.items()]
    line = pd.DataFrame(rows, columns=["size", "value", "low", "high"])
    ax.axhline(oracle, color="0.25", linestyle="--", linewidth=1.2, label="Oracle")
    scores.band(ax, line, "size", color=PALETTE[0], marker="o", label="Certified")
    ax.set(xscale="log", xlabel="Calibration inputs", ylabel="Share accepted")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    ax.legend(loc="lower right")
    return fig


def heated(temperatures: np.ndarray, splits: Mapping[str, Any]) -> Figure:
    fig, axes = subplots(1, len(splits), height=3.2, sharey=True)
    for ax, (name, split) in zip(axes, splits.items(), strict=True):
        for measure in scores.BEST_KNOWN:
            ax.plot(temperatures, split[measure], markevery=10, markersize=5, **_style(measure))
        ax.set(title=name, xscale="log", xlabel="Temperature")
        ax.xaxis.set_major_formatter("{x:g}")
    axes[0].set_ylabel("Nats")
    scores.legend(fig, axes[0], columns=3)
    return fig


def coverages(values: Sequence[float], density: Callable[[np.ndarray], np.ndarray], target: float) -> Figure:
    fig, ax = subplots(height=3)
    ax.hist(values, 35, density=True, color=PALETTE[0], alpha=0.6)
    grid = np.linspace(min(values), 1, 200)
    ax.plot(grid, density(grid), color=PALETTE[0])
    _target(ax, target)
    ax.set(xlabel="True coverage", ylabel="Density", xticks=[0.8, 0.85, 0.9, 0.95, 1])
    ax.legend()
    return fig


def accepted(summary: pd.DataFrame) -> Figure:
    """A panel for each risk, with a dot for each measure and a dashed line for the baseline."""
    summary = summary.assign(risk=summary["risk"].map("Risk {:.0%}".format))
    fig = scores.by_measure(summary, "risk", "Share accepted")
    for ax, value in zip(fig.axes, summary["value"][~summary["measure"].isin(MEASURES)], strict=True):
        ax.lines[0].remove()  # the line at the best measure
        ax.axvline(value, color="0.25", linestyle="--", linewidth=1.2)
        ax.set(xlim=(-0.08, 1.08), xticks=[0, 0.5, 1])
        ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
    return fig


def shifted(summary: pd.DataFrame, target: float) -> Figure:
    fig, axes = subplots(1, 2, height=3.5)
    titles = {"accepted": "Share accepted", "error": "Errors among the accepted"}
    for ax, (metric, title) in zip(axes, titles.items(), strict=True):
        for measure, line in summary[summary["metric"] == metric].groupby("measure", sort=False):
            scores.band(ax, line, "severity", **_style(str(measure)))
        ax.set(title=title, xlabel="Severity", xticks=summary["severity"].unique(), ylim=(0, None))
        ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    axes[1].axhline(target, color="0.25", linestyle="--", linewidth=1.2, label="Certified risk")
    scores.legend(fig, axes[1], columns=3)
    return fig


def reliability(bins: pd.DataFrame) -> Figure:
    """A panel for each `scaling`, from rows of confidence, accuracy, low and high."""
    fig, parts = scores.panels(bins, "scaling", height=2.7, sharex=True, sharey=True)
    for ax, part in parts:
        ax.plot([0, 1], [0, 1], color="0.6", linewidth=1)
        ax.vlines(part["confidence"], part["low"], part["high"], color=PALETTE[0], linewidth=1.4)
        ax.plot(part["confidence"], part["accuracy"], "o", color=PALETTE[0], markersize=4)
        ax.set(xlim=(0.2, 1.03), ylim=(0.2, 1.03), xlabel="Probability", title=ax.get_title().capitalize())
        ax.set(xticks=[0.25, 0.5, 0.75, 1], yticks=[0.25, 0.5, 0.75, 1])
        ax.xaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_major_formatter("{x:g}")
    parts[0][0].set_ylabel("Accuracy")
    return fig


def _style(measure: str) -> dict[str, Any]:
    if measure in MEASURES:
        return {"color": colour(measure), "marker": marker(measure), "label": scores.IN_WORDS[measure]}
    return {"color": "0.25", "marker": "X", "label": "Baseline"}


def _target(ax: Axes, target: float) -> None:
    ax.axvline(target, color="0.25", linestyle="--", linewidth=1.2, label="Target")
    ax.xaxis.set_major_formatter(PercentFormatter(1, 0))
