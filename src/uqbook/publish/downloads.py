"""Offer each chapter's notebook, with and without solutions, and the software to run it, under its title."""

from pathlib import Path
from typing import Any

import nbformat
from docutils import nodes
from myst_nb.ext.glue.crossref import read_glue_cache
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util import logging

from uqbook.publish import software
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


def write_software(app: Sphinx, env: BuildEnvironment) -> None:
    if not app.config.uqbook_left_out:  # A preview of a few pages should be quick.
        software.pack(Path(app.outdir))


def add_links(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None) -> None:
    name, site = page.removeprefix("notebooks/"), Path(app.outdir)
    files = {"this page as a notebook": f"{page}.ipynb", "with solutions": f"{page}-solutions.ipynb"} | software.files()
    if name == page and page not in ("book/index", "book/teaching", "book/manual/running"):
        return
    downloads = [
        f'<a href="{context["pathto"](file, 1)}" download>{words}</a>'
        for words, file in files.items()
        if (site / file).exists()
    ]
    elsewhere = {"Open in Colab": software.colab(name) if name != page else None, "Repository": software.repository()}
    buttons = [f'<a class="uq-button" href="{address}">{words}</a>' for words, address in elsewhere.items() if address]
    links = " ".join(["Download " * bool(downloads) + " · ".join(downloads), *buttons])
    context["body"] = context["body"].replace("</h1>", f'</h1><p class="uq-download">{links}</p>', 1)
