"""A passage whose tokens are shaded by a measure: the static figure, and the tables of the live one."""

import re
from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from uqbook.plots.scores import IN_WORDS
from uqbook.plots.theme import MEASURES, colour, subplots

COLUMNS = 74  # characters of a line
DARKEST = 0.55  # as in the live figure


def scales(tokens: pd.DataFrame) -> pd.DataFrame:
    """Each measure's name in a menu, and the value of its darkest shade, which one token in twenty exceeds."""
    words = IN_WORDS | {"EU(A1)": "Divergence from the large model"}
    labels = [f"{name}: {words[name]}" if name in words else name for name in MEASURES]
    return pd.DataFrame({"measure": MEASURES, "label": labels, "darkest": tokens[MEASURES].quantile(0.95).to_numpy()})


def shaded(tokens: pd.DataFrame, measures: Sequence[str]) -> Figure:
    """The first text of `tokens`, once for each measure. Fixable errors are underlined."""
    rows, scale = tokens[tokens["text"] == tokens["text"].iloc[0]], scales(tokens).set_index("measure")
    places: list[tuple[int, int]] = []  # the line and column of each character
    line = column = 0
    for word in re.findall(r"\S+\s*|\s+", "".join(rows["token"])):
        if column and column + len(word.rstrip()) > COLUMNS:
            line, column = line + 1, 0
        places += [(line, column + offset) for offset in range(len(word))]
        column += len(word)
    fig, axes = subplots(len(measures), height=len(measures) * (0.5 + 0.2 * (line + 1)), squeeze=False)
    for ax, measure in zip(axes[:, 0], measures, strict=True):
        darkest, place = scale["darkest"][measure], iter(places)
        shades = DARKEST * (rows[measure] / darkest).fillna(0).clip(0, 1)
        for token, outcome, shade in zip(rows["token"], rows["outcome"], shades, strict=True):
            for character, (y, x) in zip(token, place, strict=False):
                cell = Rectangle((x, y), 1, 0.9, facecolor=colour(measure), alpha=shade, linewidth=0, antialiased=False)
                ax.add_artist(cell).set_in_layout(False)
                ax.text(x, y + 0.68, character, family="monospace", size=10, parse_math=False, in_layout=False)
                if outcome == "fixable":
                    ax.plot([x, x + 1], [y + 0.86] * 2, color="0.1", linewidth=1, solid_capstyle="butt")
        ax.set(xlim=(0, COLUMNS + 1), ylim=(line + 1, 0))
        ax.set_title(f"{scale['label'][measure]}, from 0 (white) to {darkest:.2g} nats or more", loc="left", size=11)
        ax.axis("off")
    return fig
