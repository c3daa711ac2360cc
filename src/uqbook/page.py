"""What a chapter shows: figures and tables with captions and provenance, and numbers for its prose.

Everything is plain HTML, so that a chapter looks alike in JupyterLab and on the site.
"""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure

from uqbook import frames, plots
from uqbook.evidence.provenance import scale
from uqbook.sources import revision

GLUE_PREFIX = "application/papermill.record/"

# The tables that each live figure reads, with their columns.
LIVE_FIGURES: dict[str, dict[str, list[str]]] = {
    "simplex": {},
    "beta": {},
    "plane": {"models": ["posterior", "weights"], "points": ["x", "y", "label"]},
    "results": {
        "results": [
            *("task", "posterior", "architecture", "dataset", "against", "predictor", "measure"),
            *("ours", "low", "high", "published"),
        ]
    },
    "share": {
        "histograms": ["share", "measure", "set", "left", "right", "density"],
        "auroc": ["share", "measure", "auroc"],
    },
    "passage": {"tokens": ["text", "token", "outcome", *plots.MEASURES], "scales": ["measure", "label", "darkest"]},
}


class Page:
    """One chapter's output. Keyword arguments, usually its parameters, become the provenance of its figures."""

    def __init__(self, name: str, **parameters: object) -> None:
        plots.set_theme()
        profile = parameters.pop("profile", None)
        settings = [f"{key} {value}" for key, value in parameters.items() if value is not None]
        self.name = name
        self.provenance = f"Computed by {', '.join([f'notebooks/{name}.py', *settings, revision()])}."
        if profile is not None:
            self.provenance = f"From {scale(str(profile))}. {self.provenance}"

    def figure(
        self, fig: Figure, *, caption: str, alt: str, source: str | None = None, claims: Sequence[str] = ()
    ) -> None:
        """Show a figure and close it. `source` replaces the default provenance. The cards of `claims` link here."""
        inside = _anchors(claims) + _image(fig, alt) + self._caption(caption, source, claims)
        _show(f'<figure class="uq-figure">{inside}</figure>', alt)

    def table(
        self,
        frame: pd.DataFrame,
        *,
        caption: str,
        digits: int = 3,
        source: str | None = None,
        claims: Sequence[str] = (),
    ) -> None:
        """Show a table. An index that only counts the rows is left out, and `source` adds a provenance line."""
        html = f'<div class="uq-scroll" tabindex="0">{_table(frame, digits)}</div>'
        inside = _anchors(claims) + html + self._caption(caption, source or "", claims)
        _show(f'<figure class="uq-table">{inside}</figure>', frame.to_string())

    def glue(self, **values: object) -> None:
        """Offer numbers and words to the prose, which reads them with {glue:text}`name:.3f`."""
        plain = {name: _plain(value) for name, value in values.items()}
        summary = " · ".join(f"`{name}` = {_label(value)}" for name, value in plain.items())
        for count, (name, value) in enumerate(plain.items(), start=1):
            bundle = {f"{GLUE_PREFIX}text/plain": repr(value)}
            if count == len(plain):
                # The site drops this output. JupyterLab cannot fill values into prose, so it lists them here.
                bundle["text/markdown"] = summary
            display(bundle, raw=True, metadata={"scrapbook": {"name": name, "mime_prefix": GLUE_PREFIX}})

    def interactive(
        self,
        kind: str,
        fig: Figure,
        *,
        caption: str,
        alt: str,
        data: pd.DataFrame | Mapping[str, pd.DataFrame] | None = None,
        source: str | None = None,
    ) -> None:
        """Show one of `LIVE_FIGURES`. `fig` stands in for it in print and without JavaScript."""
        payload = {
            "tables": _tables(kind, {kind: data} if isinstance(data, pd.DataFrame) else data or {}),
            "styles": {name: [plots.colour(name), plots.marker(name)] for name in plots.MEASURES},
            "palette": plots.PALETTE,
        }
        # An escaped "<" keeps a label from closing the script element.
        text = json.dumps(payload, separators=(",", ":")).replace("<", "\\u003c")
        script = f'<script type="application/json">{text}</script>'
        inside = _image(fig, alt) + (frames.frame(kind, alt, script) or script) + self._caption(caption, source)
        _show(f'<figure class="uq-figure" data-live="{kind}">{inside}</figure>', alt)

    def _caption(self, caption: str, source: str | None, claims: Sequence[str] = ()) -> str:
        if claims:
            caption += f" The evidence on {', '.join(claims)}."
        source = self.provenance if source is None else source
        line = f'<br><small class="uq-source">{escape(source)}</small>' if source else ""
        return f"<figcaption>{escape(caption)}{line}</figcaption>"


def _show(html: str, text: str) -> None:
    display({"text/html": html, "text/plain": text}, raw=True)


def _anchors(claims: Sequence[str]) -> str:
    """In lower case, like the ids that MyST gives to a labelled paragraph."""
    return "".join(f'<span id="evidence-{escape(claim.lower())}"></span>' for claim in claims)


def _image(fig: Figure, alt: str) -> str:
    png = io.BytesIO()
    fig.savefig(png, format="png", dpi=200, facecolor="white", bbox_inches="tight", pad_inches=0.08)
    plt.close(fig)
    encoded = base64.b64encode(png.getvalue()).decode("ascii")
    return f'<img src="data:image/png;base64,{encoded}" alt="{escape(alt)}" width="{100 * fig.get_figwidth():.0f}">'


def _table(frame: pd.DataFrame, digits: int) -> str:
    """Numbers align right and words left. Columns of long text wrap, and on a phone all columns of words do."""

    def cell(value: Any) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return "–"
        if isinstance(value, float | np.floating):
            return f"{value:z.{digits}f}"
        return str(value).replace("± ", "±\N{NO-BREAK SPACE}")

    def row(cells: list[str], tags: list[str]) -> str:
        parts = (f"<{tag}{kind}>{escape(text)}</{tag}>" for text, tag, kind in zip(cells, tags, kinds, strict=True))
        return f"<tr>{''.join(parts)}</tr>"

    counts_rows = frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index)
    index = [] if counts_rows else [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    values = [column for _, column in frame.items()]
    columns = [list(map(_label, level)) for level in index] + [list(map(cell, column)) for column in values]
    words = [True] * len(index) + [not pd.api.types.is_numeric_dtype(column) for column in values]
    kinds = [
        f' class="uq-text{" uq-prose" * any(len(text) > 32 for text in column)}"' if wordy else ""
        for column, wordy in zip(columns, words, strict=True)
    ]
    names = ["" if level.name is None else str(level.name) for level in index]
    depth = frame.columns.nlevels
    head = [
        [name * (level == depth - 1) for name in names] + list(map(_label, frame.columns.get_level_values(level)))
        for level in range(depth)
    ]
    body = (row(list(cells), ["th"] * len(index) + ["td"] * len(values)) for cells in zip(*columns, strict=True))
    header = "".join(row(cells, ["th"] * len(columns)) for cells in head)
    return f"<table><thead>{header}</thead><tbody>{''.join(body)}</tbody></table>"


def _label(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def _plain(value: Any) -> object:
    """A built-in number or string, whose `repr` the prose can read back."""
    if np.ndim(value) > 0:
        raise ValueError(f"Only single numbers and strings can be glued into prose, not shape {np.shape(value)}.")
    return value.item() if hasattr(value, "item") else value


def _tables(kind: str, frames: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    if kind not in LIVE_FIGURES:
        raise ValueError(f"There is no live figure {kind!r}: choose from {', '.join(LIVE_FIGURES)}.")
    tables = {}
    for name, columns in LIVE_FIGURES[kind].items():
        if name not in frames or frames[name].empty or not set(columns) <= set(frames[name].columns):
            raise ValueError(f"The {kind} figure needs a table {name!r} with rows of {', '.join(columns)}.")
        # A column "metric" names the axis where the scores are not AUROCs. The other two get menus.
        frame = frames[name].filter([*columns, "metric", "severity", "setting"])
        tables[name] = json.loads(frame.to_json(orient="split", index=False, double_precision=6))
    return tables
