"""Distributions over three classes, drawn as points in a triangle."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])


def triangle(ax: Axes) -> None:
    """Draw the simplex, with each corner named for the class that is certain there."""
    ax.fill(*CORNERS.T, facecolor="none", edgecolor="0.4", linewidth=1)
    for number, (corner, lift) in enumerate(zip(CORNERS, (-13, -13, 5), strict=True), start=1):
        ax.annotate(str(number), corner, xytext=(0, lift), textcoords="offset points", ha="center")
    ax.set(aspect="equal", xlim=(-0.06, 1.06), ylim=(-0.12, 1))
    ax.set_axis_off()


def scatter(ax: Axes, probs: ArrayLike, **style: Any) -> None:
    """Add one point for each row of `probs`."""
    ax.scatter(*(np.atleast_2d(probs) @ CORNERS).T, **style)
