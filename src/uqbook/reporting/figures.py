"""The report's figures, as SVG images. They hold no text of the user's, and leave pyplot's state alone."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from uqbook import metrics, plots
from uqbook.reporting.rankings import Task
from uqbook.reporting.scoring import BASELINE

GREY = "#5B6470"
CALM, ALARM = plots.PALETTE[:2]
FULL_BIN = 5  # inputs
_POINTS = 400
_STYLE = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ECEEF1",
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "svg.hashsalt": "uqbook",  # the same report gives the same bytes
}


def colour(measure: str) -> str:
    return GREY if measure == BASELINE else plots.colour(measure)


def reliability(models: Mapping[str, pd.DataFrame]) -> str:
    with _axes(height=3.3) as ax:
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
        for (name, bins), tint, marker in zip(models.items(), (CALM, ALARM), "os", strict=False):
            bins = bins[bins["inputs"] >= min(FULL_BIN, bins["inputs"].median())]
            ax.vlines(bins["confidence"], bins["low"], bins["high"], color=tint, alpha=0.3)
            ax.plot(bins["confidence"], bins["accuracy"], marker=marker, ms=4, color=tint, label=f"{name} model")
        ax.set(xlabel="Confidence", ylabel="Accuracy", xlim=(0, 1.02), ylim=(0, 1.02))
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
        return _image(ax)


def curves(task: Task, measures: Sequence[str]) -> str:
    """ROC curves, or the accuracy as uncertain inputs are rejected."""
    with _axes() as ax:
        styles = iter(("-", "--", "-."))
        for measure in measures:
            scores = task.scores[measure].to_numpy()
            if task.metric == "auarc":
                x, y = metrics.accuracy_retention_curve(scores, ~task.positive, min_retained=0.5)
            else:
                x, y = _roc(scores, task.positive)
            shown = np.unique(np.linspace(0, len(x) - 1, _POINTS).round().astype(int))
            style = ":" if measure == BASELINE else next(styles)
            ax.plot(x[shown], y[shown], style, color=colour(measure), label=measure, linewidth=1.7)
        if task.metric == "auarc":
            ax.set(xlabel="Inputs accepted", ylabel="Accuracy on them")
        else:
            ax.plot([0, 1], [0, 1], color="#C9CED6", linewidth=0.8, zorder=1)
            caught, spared = ("OOD inputs", "Test inputs") if task.name == "ood" else ("Errors", "Right answers")
            ax.set(xlabel=f"{spared} flagged (FPR)", ylabel=f"{caught} flagged (TPR)")
        for axis in (ax.xaxis, ax.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(_percent())
        ax.legend()
        return _image(ax)


def histogram(task: Task, measure: str, threshold: float | None) -> str:
    """Both groups' scores on a square-root axis, which opens up the crowd near 0. Infinity has a bar of its own."""
    roots = np.sqrt(task.scores[measure].to_numpy())
    finite = np.isfinite(roots)
    low, high = np.quantile(roots[finite], [0, 0.998]) if finite.any() else (0, 0)
    low, high = (low, high) if high > 1.2 * low else (0, 1.2 * high or 1)
    edges = np.linspace(low, high, int(np.clip(2 * np.sqrt(task.rarer), 12, 36)) + 1)
    beyond = high + (high - low) / 6
    names = ("test inputs", "OOD inputs") if task.name == "ood" else ("right answers", "errors")
    with _axes(height=2.7) as ax:
        for group, name, tint in zip((~task.positive, task.positive), names, (CALM, ALARM), strict=True):
            heights = np.histogram(roots[group & finite].clip(max=high), edges)[0] / group.sum()
            ax.stairs(heights, edges, fill=True, color=tint, alpha=0.5, label=name)
            if not finite.all():
                ax.bar(beyond, 1 - finite[group].mean(), edges[1] - edges[0], color=tint, alpha=0.5)
        if threshold is not None and 0 <= threshold < np.inf:
            ax.axvline(min(np.sqrt(threshold), high), color="#1D232B", linestyle="--", linewidth=1)
        ticks = [float(f"{root**2:.{1 if high > 3 * low else 2}g}") for root in np.linspace(0, high, 5)]
        marks = {np.sqrt(tick): f"{tick:g}" for tick in ticks if low - high / 20 <= np.sqrt(tick) <= 1.05 * high}
        marks |= {} if finite.all() else {beyond: "∞"}
        ax.set_xticks(list(marks), list(marks.values()))
        ax.yaxis.set_major_formatter(_percent())
        ax.set(xlabel=f"{measure}, square-root scale", ylabel="Share of group")
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
        return _image(ax)


def _percent() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{100 * value:g}%")


def _roc(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cuts = np.unique(scores)[::-1]
    fpr, tpr = (1 - np.sort(group).searchsorted(cuts) / len(group) for group in (scores[~positive], scores[positive]))
    return np.append(0, fpr), np.append(0, tpr)


@contextmanager
def _axes(height: float = 3.3) -> Iterator[Axes]:
    with matplotlib.style.context(["default", _STYLE]):
        yield Figure(figsize=(4.2, height), layout="constrained").subplots()


def _image(ax: Axes) -> str:
    svg = io.BytesIO()
    assert isinstance(ax.figure, Figure)
    ax.figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode('ascii')}"
