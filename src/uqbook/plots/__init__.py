"""The book's figures: one theme, and one colour and marker for each measure."""

from uqbook.plots.theme import MEASURES, PALETTE, colour, marker, set_theme, subplots

__all__ = ["MEASURES", "PALETTE", "colour", "marker", "set_theme", "subplots"]
