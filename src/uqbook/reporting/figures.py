"""The report's figures, as SVG images. Their keys are left to the page, so they hold no text of the user's."""

import base64
import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from uqbook import metrics, plots
from uqbook.measures.names import KEYS, MEASURES
from uqbook.reporting.rankings import Task
from uqbook.reporting.scoring import BASELINE

GREY, INK, OWN = "#5B6470", "#1D232B", "#AA3377"
CALM, ALARM = plots.PALETTE[:2]
FULL_BIN = 5  # inputs
_POINTS = 400
_DASHES = {"solid": "-", "dashed": "--", "dotted": ":"}  # as CSS and Matplotlib call them
_STYLE = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E4E7EB",
    "svg.hashsalt": "uqbook",  # the same report gives the same bytes
}


class Picture(NamedTuple):
    address: str
    key: list[tuple[str, str, str]]  # name, colour, and a style of line or "area"


def colour(measure: str) -> str:
    return GREY if measure == BASELINE else plots.colour(measure) if measure in (*KEYS, *MEASURES) else OWN


def reliability(models: Mapping[str, pd.DataFrame]) -> Picture:
    key = []
    with _axes("Confidence", "Accuracy") as ax:
        ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
        for (name, bins), tint, style in zip(models.items(), (CALM, ALARM), _DASHES, strict=False):
            bins = bins[bins["inputs"] >= min(FULL_BIN, bins["inputs"].median())]
            ax.vlines(bins["confidence"], bins["low"], bins["high"], color=tint, alpha=0.3)
            ax.plot(bins["confidence"], bins["accuracy"], f"o{_DASHES[style]}", ms=4, color=tint)
            key.append((f"{name} model", tint, style))
        ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
        return Picture(_image(ax), key)


def curves(task: Task, measures: Sequence[str], noun: str) -> Picture:
    """ROC curves, or the accuracy as uncertain inputs are rejected."""
    spared, caught = (name[0].upper() + name[1:] for name in _groups(task, noun))
    labels = f"{spared} flagged (FPR)", f"{caught} flagged (TPR)"
    key = []
    with _axes(*((f"{noun.title()} accepted", "Accuracy on them") if task.metric == "auarc" else labels)) as ax:
        for place, measure in enumerate(measures):
            scores = task.scores[measure].to_numpy()
            if task.metric == "auarc":
                x, y = metrics.accuracy_retention_curve(scores, ~task.positive, min_retained=0.5)
            else:
                x, y = _roc(scores, task.positive)
            shown = np.unique(np.linspace(0, len(x) - 1, _POINTS).round().astype(int))
            style = "dotted" if measure == BASELINE else "dashed" if place % 2 else "solid"
            layer = 2 + list(_DASHES).index(style)  # Where curves coincide, the lower shows through the gaps.
            ax.plot(x[shown], y[shown], _DASHES[style], color=colour(measure), linewidth=1.7, zorder=layer)
            key.append((measure, colour(measure), style))
        if task.metric == "auroc":
            ax.plot([0, 1], [0, 1], color="#C9CED6", linewidth=0.8, zorder=1)
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter(_percent())
        return Picture(_image(ax), key)


def histogram(task: Task, measure: str, threshold: float, noun: str, roots: bool) -> Picture:
    """Both groups' scores. A square-root axis opens up the crowd near 0, and infinity has a bar of its own."""
    values = task.scores[measure].to_numpy()
    places, cut = (np.sqrt(values), np.sqrt(max(threshold, 0))) if roots else (values, threshold)
    finite = np.isfinite(places)
    ends = [*np.quantile(places[finite], [0, 0.998])] if finite.any() else [0]
    ends += [cut] if np.isfinite(threshold) else []
    low, high = min(ends), max(ends)
    if roots and high <= 1.2 * low or high == low:
        low, high = (0, 1.2 * high or 1) if roots else (low - abs(low) - 1, high + abs(high) + 1)
    edges = np.linspace(low, high, int(np.clip(2 * np.sqrt(task.rarer), 12, 36)) + 1)
    infinities = {high + (high - low) / 6: np.inf, low - (high - low) / 6: -np.inf}
    infinities = {place: value for place, value in infinities.items() if (values == value).any()}
    key = []
    with _axes("Score, on a square-root scale" if roots else "Score", "Share of group", height=2.5) as ax:
        for group, name, tint in zip((~task.positive, task.positive), _groups(task, noun), (CALM, ALARM), strict=True):
            heights = np.histogram(places[group & finite].clip(max=high), edges)[0] / group.sum()
            ax.stairs(heights, edges, fill=True, color=tint, alpha=0.5)
            for place, value in infinities.items():
                ax.bar(place, (values[group] == value).mean(), edges[1] - edges[0], color=tint, alpha=0.5)
            key.append((name, tint, "area"))
        if np.isfinite(threshold):
            ax.axvline(float(cut), color=INK, linestyle="--", linewidth=1)
            key.append(("threshold", INK, "dashed"))
        if roots:
            ticks = [float(f"{root**2:.{1 if high > 3 * low else 2}g}") for root in np.linspace(0, high, 5)]
            marks = {np.sqrt(tick): f"{tick:g}" for tick in ticks if low - high / 20 <= np.sqrt(tick) <= 1.05 * high}
        else:
            marks = {tick: f"{tick:g}" for tick in MaxNLocator(5).tick_values(low, high) if low <= tick <= high}
        marks |= {place: "∞" if value > 0 else "−∞" for place, value in infinities.items()}
        ax.set_xticks(list(marks), list(marks.values()))
        return Picture(_image(ax), key)


def _groups(task: Task, noun: str) -> tuple[str, str]:
    return (f"test {noun}", f"OOD {noun}") if task.name == "ood" else ("right answers", "errors")


def _percent() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{round(100 * value, 6):g}%")


def _roc(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cuts = np.unique(scores)[::-1]
    fpr, tpr = (1 - np.sort(group).searchsorted(cuts) / len(group) for group in (scores[~positive], scores[positive]))
    return np.append(0, fpr), np.append(0, tpr)


@contextmanager
def _axes(xlabel: str, ylabel: str, height: float = 3.1) -> Iterator[Axes]:
    """Margins and labels have fixed places: fitting them would measure every text, and take most of the time."""
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(4.2, height))
        ax = figure.add_axes((0.2, 0.5 / height, 0.77, 1 - 0.6 / height))
        ax.set_xlabel(xlabel)
        ax.set_ylabel(ylabel)
        ax.set_title("", y=1)
        ax.xaxis.set_label_coords(0.585, 0.2 / height, figure.transFigure)
        ax.yaxis.set_label_coords(0.04, 0.5 + 0.2 / height, figure.transFigure)
        ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_formatter(_percent())
        yield ax


def _image(ax: Axes) -> str:
    svg = io.BytesIO()
    assert isinstance(ax.figure, Figure)
    ax.figure.savefig(svg, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode('ascii')}"
