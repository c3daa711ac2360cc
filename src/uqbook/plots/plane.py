"""Figures of a classifier whose inputs are points in a square and which has three classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import seaborn as sns
import torch
from matplotlib.figure import Figure

from uqbook.plots.theme import PALETTE, colour, subplots

REACH = 5  # the square runs from -REACH to REACH
_TITLES = {"TU(B/C2)": "Entropy\n(TU)", "AU(C)": "Expected entropy\n(AU)", "EU(C2)": "Mutual information\n(EU)"}
_CORNERS = np.array([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])


def grid(side: int) -> torch.Tensor:
    """The centres of `side` by `side` equal cells of the square, column by column."""
    ticks = REACH * ((2 * torch.arange(side) + 1) / side - 1)
    return torch.cartesian_prod(ticks, ticks)


def data(x: torch.Tensor, y: torch.Tensor) -> Figure:
    fig, ax = subplots(height=3.6)
    for label, marker in enumerate("os^"):
        ax.scatter(*x[y == label].T, s=14, marker=marker, color=PALETTE[label], label=f"class {label + 1}")
    ax.set(xlim=(-REACH, REACH), ylim=(-REACH, REACH), aspect=1, xlabel="first input", ylabel="second input")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return fig


def traces(panels: Mapping[str, torch.Tensor]) -> Figure:
    """A panel for each quantity, given as (chains, draws), with a line for each chain."""
    fig, axes = subplots(len(panels), height=3.8, sharex=True)
    for ax, (name, values) in zip(axes, panels.items(), strict=True):
        ax.plot(values.T, linewidth=0.7, alpha=0.85)
        ax.set_title(name, loc="left")
    axes[-1].set_xlabel("draw")
    return fig


def maps(results: Mapping[str, Mapping[str, Any]], x: torch.Tensor) -> Figure:
    """A row for each posterior's measures on a `grid`, under the training points `x`."""
    fig, axes = subplots(len(results), 3, height=2 * len(results) + 0.9)
    for column, (measure, title) in zip(axes.T, _TITLES.items(), strict=True):
        shades = sns.blend_palette(["white", colour(measure), "#111111"], as_cmap=True)
        for ax, result in zip(column, results.values(), strict=True):
            values = result[measure].reshape(round(len(result[measure]) ** 0.5), -1).T
            image = ax.imshow(values, shades, vmin=0, vmax=np.log(3), origin="lower", extent=(-REACH, REACH) * 2)
            ax.scatter(*x.T, s=5, color="black", edgecolors="white", linewidths=0.3)
            ax.set(xticks=[], yticks=[])
            ax.spines[:].set(visible=True, color="0.7")
        column[0].set_title(title)
        fig.colorbar(image, ax=column, location="bottom", label="nats", shrink=0.85, pad=0.015, aspect=14)
    for ax, name in zip(axes[:, 0], results, strict=True):
        ax.set_ylabel(name)
    return fig


def triangles(predictions: Mapping[str, torch.Tensor]) -> Figure:
    """Each of four posteriors' probabilities, (samples, 3), as dots in the simplex."""
    fig, axes = subplots(2, 2, height=5)
    for ax, (name, probs) in zip(axes.flat, predictions.items(), strict=True):
        ax.fill(*_CORNERS.T, facecolor="#f3f7fa", edgecolor="#555555")
        ax.scatter(*(probs.numpy() @ _CORNERS).T, s=18, color="#1b4965", alpha=0.5, linewidths=0)
        for label, (corner, offset) in enumerate(zip(_CORNERS, (-0.09, -0.09, 0.07), strict=True), start=1):
            ax.text(corner[0], corner[1] + offset, f"class {label}", ha="center", va="center")
        ax.set(title=name, aspect=1, xlim=(-0.2, 1.2), ylim=(-0.17, 1.02))
        ax.axis("off")
    return fig
