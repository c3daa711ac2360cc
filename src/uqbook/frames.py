"""A live figure in a notebook, where none of the site's scripts are loaded."""

import os
from html import escape
from importlib import resources

from uqbook.sources import book_root

# Set while the site is built. Its pages share one copy of the scripts, which weigh 5 MB.
FOR_THE_SITE = "UQBOOK_FOR_THE_SITE"
# Once the figure runs, it takes the place of the picture before its frame.
FIT = """
if (document.querySelector(".uq-running")) {
  frameElement.previousElementSibling.style.display = "none";
  new ResizeObserver(() => (frameElement.style.height = `${document.body.offsetHeight}px`)).observe(document.body);
}
"""


def plotly() -> bytes:
    return (resources.files("plotly") / "package_data" / "plotly.min.js").read_bytes()


def frame(kind: str, alt: str, data: str) -> str:
    """A page of its own, which keeps the figure's names and keys apart from JupyterLab's. `data` is its script tag."""
    if os.environ.get(FOR_THE_SITE):
        return ""
    folder = book_root() / "book" / "_static" / "live"
    own = [(folder / f"{name}.js").read_text(encoding="utf-8") for name in ("common", "measures", kind)]
    page = (
        f"<!doctype html><style>{(folder / 'live.css').read_text(encoding='utf-8')}</style>"
        '<body class="bd-article" style="margin: 0; display: flow-root; font-family: sans-serif">'
        f'<figure data-live="{kind}" style="margin: 0"><img alt="{escape(alt)}" hidden>{data}</figure>'
        + "".join(f"<script>{script}</script>" for script in [plotly().decode("utf-8"), *own, FIT])
    )
    style = "width: 100%; max-width: 50rem; height: 0; border: 0"
    return f'<iframe title="{escape(alt)}" style="{style}" srcdoc="{escape(page)}"></iframe>'
