"""Give a page the scripts of its live figures. Plotly is large, so other pages go without."""

import re
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from uqbook.frames import plotly


def copy_plotly(app: Sphinx) -> None:
    target = Path(app.outdir) / "_static" / "live" / "plotly.min.js"
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(plotly())


def add_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None) -> None:
    if kinds := sorted(set(re.findall(r'<figure [^>]*data-live="(\w+)"', context.get("body", "")))):
        app.add_css_file("live/live.css", priority=900)
        for script in ["plotly.min", "common", "measures", *kinds]:
            app.add_js_file(f"live/{script}.js", loading_method="defer")
