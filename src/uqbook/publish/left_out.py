"""In a build of a few pages, a link to one of the others becomes plain text. Any other dead link still fails."""

import re
from pathlib import PurePosixPath

from docutils import nodes
from myst_nb.ext.glue.utils import PendingGlueReference
from sphinx import addnodes
from sphinx.application import Sphinx

from uqbook.publish import contents

_LABEL = re.compile(r"\(([\w:.-]+)\)=|:(?:label|name): *([\w:.-]+)|\$\$ *\(([\w:.-]+)\)")


def unlink(app: Sphinx, doctree: nodes.document) -> None:
    if not app.config.uqbook_left_out:
        return
    sources = {name: source for name, source in contents.pages().items() if name in app.config.uqbook_left_out}
    text = "\n".join(source.read_text(encoding="utf-8") for source in sources.values() if source.is_file())
    labels = {"".join(groups).lower() for groups in _LABEL.findall(text)} | set(sources)
    unwritten = tuple(f"{name}-" for name, source in sources.items() if not source.is_file())
    for link in list(doctree.findall(addnodes.pending_xref)):
        target = link["reftarget"].lower().removeprefix("#")
        page = PurePosixPath(target.partition("#")[0]).stem
        glossary = link["reftype"] == "term" and "glossary" in sources
        if target in labels or page in sources or target.startswith(unwritten) or glossary:
            link.replace_self(nodes.inline(text=link.astext() or target))
    for value in list(doctree.findall(PendingGlueReference)):
        if PurePosixPath(value.refdoc).name in sources:
            value.replace_self(nodes.inline(text=f"⟨{value.key}⟩"))
