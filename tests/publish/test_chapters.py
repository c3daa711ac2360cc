"""What a reader sees of the code must fit the page."""

import pytest

from uqbook.publish.contents import chapters
from uqbook.publish.execute import read

FOLDED = {"hide-input", "hide-cell", "remove-input", "remove-cell"}


@pytest.mark.parametrize("name", chapters())
def test_no_cell_is_longer_than_a_screen_and_none_in_view_is_wider_than_the_page(name):
    cells = [cell for cell in read(chapters()[name]).cells if cell.cell_type == "code"]
    assert [cell.source[:60] for cell in cells if len(cell.source.splitlines()) > 40] == []
    shown = [cell for cell in cells if not FOLDED & set(cell.metadata.get("tags", []))]
    assert [line for cell in shown for line in cell.source.splitlines() if len(line) > 88] == []
