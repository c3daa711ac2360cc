"""Rows of digits with a label under each, and the histograms of Dirty-MNIST."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from uqbook.plots import scores
from uqbook.plots.theme import PALETTE, subplots

SETS = {"mnist": "MNIST", "ambiguous-mnist": "Ambiguous-MNIST", "fashion-mnist": "Fashion-MNIST"}
STYLES = dict(zip(SETS, zip([PALETTE[0], PALETTE[2], PALETTE[1]], ["-", "--", "-"], strict=True), strict=True))


def as_text(images: Any) -> list[str]:
    """Square grey uint8 images as Base64, so that a table can record them."""
    return [base64.b64encode(image.tobytes()).decode("ascii") for image in np.asarray(images)]


def from_text(text: str) -> np.ndarray:
    pixels = np.frombuffer(base64.b64decode(text), np.uint8)
    return pixels.reshape(math.isqrt(len(pixels)), -1)


def readings(probabilities: Any, least: float = 0.15) -> list[str]:
    """The classes that get at least `least`, most likely first, such as "4 9". The most likely is always named."""
    rows = np.asarray(probabilities)
    return [" ".join(str(k) for k in np.argsort(-row)[: max(1, (row >= least).sum())]) for row in rows]


def labelled(table: pd.DataFrame) -> Figure:
    """One titled strip for each value of `row`, from the columns `pixels` and `label`."""
    rows = list(table.groupby("row", sort=False))
    count = max(len(part) for _, part in rows)
    fig, axes = subplots(len(rows), 1, height=len(rows) * (6.2 / count + 0.62), squeeze=False)
    for ax, (name, part) in zip(axes[:, 0], rows, strict=True):
        framed = [np.pad(from_text(text), [(0, 0), (1, 1)], constant_values=255) for text in part["pixels"]]
        ax.imshow(np.hstack(framed), cmap="gray", vmin=0, vmax=255, interpolation="nearest")
        step = framed[0].shape[1]
        ax.set(xlim=(-0.5, step * count - 0.5), yticks=[])
        ax.set_xticks(step * (np.arange(len(part)) + 0.5) - 0.5, list(map(str, part["label"])))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        ax.set_title(str(name), loc="left")
    return fig


def histograms(bins: pd.DataFrame, by: str, labels: Sequence[str]) -> Figure:
    """The three test sets, from rows of `dataset`, left, right and share, in a panel for each value of `by`."""
    fig, parts = scores.panels(bins, by, height=3.2, sharey=True)
    for (ax, part), label in zip(parts, labels, strict=True):
        for name, (colour, line) in STYLES.items():
            scores.steps(ax, part[part["dataset"] == name], color=colour, linestyle=line, label=SETS[name])
        ax.set(xlabel=label, ylim=(0, 0.25))
    parts[0][0].set_ylabel("Share of the set")
    scores.legend(fig, parts[0][0], columns=3)
    return fig
