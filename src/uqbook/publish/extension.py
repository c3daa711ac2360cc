"""The book's Sphinx extension. It serves `uqbook build` and a plain `jupyter-book build .` alike."""

import os
import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from uqbook.frames import FOR_THE_SITE
from uqbook.publish import claim_links, downloads, left_out, live


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("uqbook_left_out", [], "env")
    app.connect("builder-inited", live.copy_plotly)
    app.connect("builder-inited", _tell_kernels)
    app.connect("source-read", _expand_glue)
    app.connect("doctree-read", left_out.unlink)
    app.connect("doctree-read", _drop_blank_verdicts)
    app.connect("doctree-read", _join_folded_cells)
    app.connect("doctree-resolved", claim_links.link)
    app.connect("doctree-resolved", _link_profiles)
    app.connect("env-updated", downloads.write_notebooks)
    app.connect("env-updated", downloads.write_software)
    app.connect("html-page-context", downloads.add_links)
    app.connect("html-page-context", live.add_scripts)
    app.connect("html-page-context", claim_links.add_script)
    return {"parallel_read_safe": True}


def _tell_kernels(app: Sphinx) -> None:
    if app.config.nb_execution_mode != "off":
        os.environ[FOR_THE_SITE] = "1"


def _link_profiles(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """The line under a figure names its profile, and the manual says what that is."""
    if (manual := "book/manual/profiles") in app.env.found_docs:
        link = rf'\1<a href="{app.builder.get_relative_uri(page, manual)}">\2</a>'
        for raw in doctree.findall(nodes.raw):
            html = re.sub(r'(<small class="uq-source">[^<]*?)(profile [\w-]+)', link, raw.astext())
            raw[:] = [nodes.Text(html)]


def _expand_glue(app: Sphinx, page: str, source: list[str]) -> None:
    """Let prose read another chapter's value as {glue:text}`chapter::key`, wherever that prose is."""
    source[0] = re.sub(
        r"(?<!`)\{glue:text\}`([\w-]+)::([^`:]+)(:[^`]+)?`",
        lambda match: f"{{glue:text}}`/notebooks/{match[1]}.py::{match[2]}{match[3] or ':s'}`",
        source[0],
    )


def _join_folded_cells(app: Sphinx, doctree: nodes.document) -> None:
    """A run of folded cells, such as the parameters and the imports, gets one fold."""
    for cell in list(doctree.findall(nodes.container)):
        if {"tag_hide-cell", "tag_injected-parameters"} & set(cell["classes"]):
            before = cell.previous_sibling()
            if isinstance(before, nodes.container) and "tag_hide-cell" in before["classes"]:
                cell.parent.remove(cell)
                before.extend(cell.children)


def _drop_blank_verdicts(app: Sphinx, doctree: nodes.document) -> None:
    """What a blank exercise prints speaks to a student at a kernel, not to a reader of the site."""
    for cell in list(doctree.findall(nodes.container)):
        if "tag_exercise" in cell["classes"]:
            cell.children = [child for child in cell.children if "cell_output" not in child["classes"]]  # type: ignore[index]
