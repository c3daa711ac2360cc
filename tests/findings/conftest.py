"""Each test here quotes a sentence of the book, and checks it against the committed table that it describes."""

import functools

import pytest

from uqbook.evidence import records
from uqbook.evidence.intervals import select


@pytest.fixture(scope="session")
def rows():
    """`rows(name, **where)` selects from the table that the book shows."""
    load = functools.cache(records.largest)
    return lambda name, **where: select(load(name).table, **where)
