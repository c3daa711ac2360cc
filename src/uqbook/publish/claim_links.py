"""Wherever prose, a table or a caption names a claim, such as K14, the name leads to its card."""

import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

PAGE = "notebooks/claims"
_NAME = re.compile(r"\b([SK]\d\d)\b")
# `Page` has escaped the text of its cells and captions, so that text ends at the next "<".
_SHOWN_TEXT = re.compile(r"<(?:td|th|figcaption)\b[^>]*>[^<]*")
_TO_CHAPTER = re.compile(r'<a href="([\w-]+)\.html#[^"]*">([^<]*)</a>')


def link(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if PAGE not in app.env.found_docs:
        return
    card = app.builder.get_relative_uri(page, PAGE) + "#claim-"
    for text in list(doctree.findall(nodes.Text)):
        if isinstance(text.parent, nodes.raw):
            html = _SHOWN_TEXT.sub(lambda shown: _NAME.sub(rf'<a href="{card}\1">\1</a>', shown[0]), text)
            # In a build of a few pages, a card's link to one of the others becomes plain text.
            html = _TO_CHAPTER.sub(lambda to: to[2] if to[1] in app.config.uqbook_left_out else to[0], html)
            text.parent.replace(text, nodes.Text(html))
        elif _NAME.search(text) and _is_prose(text):
            # Splitting on a group leaves the names at the odd places.
            parts = [
                nodes.reference(text=part, refuri=card + part, internal=True) if place % 2 else nodes.Text(part)
                for place, part in enumerate(_NAME.split(text))
            ]
            text.parent.replace(text, parts)


def add_script(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None) -> None:
    if page == PAGE:
        app.add_js_file("claims.js", loading_method="defer")


def _is_prose(node: nodes.Node) -> bool:
    not_prose = nodes.reference | nodes.literal | nodes.math | nodes.title | nodes.FixedTextElement
    return not isinstance(node, not_prose) and (node.parent is None or _is_prose(node.parent))
