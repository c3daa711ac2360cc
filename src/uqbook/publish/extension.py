"""The book's Sphinx extension. It serves `uqbook build` and a plain `jupyter-book build .` alike."""

from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from uqbook.publish import left_out


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("uqbook_left_out", [], "env")
    app.connect("doctree-read", left_out.unlink)
    app.connect("doctree-read", _drop_blank_verdicts)
    return {"parallel_read_safe": True}


def _drop_blank_verdicts(app: Sphinx, doctree: nodes.document) -> None:
    """ "Not answered yet" speaks to a student at a kernel, not to a reader of the site."""
    for cell in list(doctree.findall(nodes.container)):
        if "tag_exercise" in cell["classes"]:
            for output in [child for child in cell.children if child.get("nb_element") == "cell_code_output"]:
                cell.remove(output)
