"""Offer each chapter's notebook, with and without solutions, under its title on the site."""

from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from myst_nb.ext.glue.crossref import read_glue_cache
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from uqbook.publish.students import Course


def write_notebooks(app: Sphinx, env: BuildEnvironment) -> None:
    read_glue_cache.cache_clear()

    def glued(name: str) -> dict[str, str]:
        outputs = read_glue_cache(env.mystnb_config.output_folder, f"notebooks/{name}")  # type: ignore[attr-defined]
        return {key: output["data"]["text/plain"] for key, output in outputs.items()}

    course = Course(glued)
    folder = Path(app.outdir) / "notebooks"
    folder.mkdir(parents=True, exist_ok=True)
    for name in course.notebooks:
        if f"notebooks/{name}" in env.found_docs:
            (folder / f"{name}-solutions.ipynb").unlink(missing_ok=True)
            try:
                blank, solved = course.notebook(name), course.notebook(name, solutions=True)
            except ValueError as error:
                logging.getLogger(__name__).warning(str(error), location=f"notebooks/{name}")
                continue
            nbformat.write(blank, folder / f"{name}.ipynb")
            if solved != blank:
                nbformat.write(solved, folder / f"{name}-solutions.ipynb")


def add_links(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None) -> None:
    if not page.startswith("notebooks/"):
        return
    name = page.removeprefix("notebooks/")
    links = f'<a href="{name}.ipynb" download>Download this page as a notebook</a>'
    if (Path(app.outdir) / f"{page}-solutions.ipynb").exists():
        links += f' · <a href="{name}-solutions.ipynb" download>with solutions</a>'
    context["body"] = context["body"].replace("</h1>", f'</h1><p class="uq-download">{links}</p>', 1)
