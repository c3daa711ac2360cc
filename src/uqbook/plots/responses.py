"""How AU and EU answer a change in the training set, beside the truth that each is named for."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from uqbook.plots import scores
from uqbook.plots.theme import colour, marker, subplots

TRUTHS = {
    "AU(C)": ("true entropy", "Aleatoric", "The labels' true entropy"),
    "EU(C2)": ("true divergence", "Epistemic", "The model's true divergence"),
}


def to(summary: pd.DataFrame, x: str, label: str) -> Figure:
    """A panel for AU and one for EU, over `x`. A column `same` gives a row of panels for each of its values."""
    strips = list(summary.groupby("same", sort=False))
    fig, axes = subplots(len(strips), 2, height=1.2 + 2.1 * len(strips), squeeze=False, sharex=True, sharey="col")
    for row, (same, strip) in zip(axes, strips, strict=True):
        for ax, (measure, (truth, _, words)), dashes in zip(row, TRUTHS.items(), ["--", ":"], strict=True):
            ours, true = (strip[strip["measure"] == name].sort_values(x) for name in (measure, truth))
            scores.band(ax, ours, x, color=colour(measure), marker=marker(measure), label=scores.title(measure))
            scores.band(ax, true, x, color="0.25", linestyle=dashes, label=words)
        row[0].set_ylabel(f"Same {same!s}\n" * (len(strips) > 1) + "Mean (nats)")
    for top, bottom, (_, name, _) in zip(axes[0], axes[-1], TRUTHS.values(), strict=True):
        top.set(title=name, ylim=(0, None))
        bottom.set_xlabel(label)
    if summary[x].max() > 1:
        ticks = sorted(summary[x].unique())
        axes[0, 0].set_xscale("log")
        axes[0, 0].set_xticks(ticks, [f"{tick:,}" for tick in ticks])
        axes[0, 0].minorticks_off()
    else:
        axes[0, 0].xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    fig.legend(handles=[line for ax in axes[0] for line in ax.lines], loc="outside lower center", ncols=2)
    return fig
