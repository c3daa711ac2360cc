"""The map from the two papers' equations, tables and figures to the book's sections, functions and tests."""

from uqbook.equations.checking import problems
from uqbook.equations.entries import Entry, entries, markdown

__all__ = ["Entry", "entries", "markdown", "problems"]
