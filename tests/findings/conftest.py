"""Each test here quotes a sentence of the book, and checks it against the committed table that it describes."""

import functools

import pytest

from uqbook.evidence import contest, records, showing
from uqbook.evidence.intervals import complete_runs, select


@pytest.fixture(scope="session")
def rows():
    """`rows(name, **where)` selects from the table that the book shows, on CIFAR-10 alone if it has that set."""
    load = functools.cache(records.cifar10_or_all)
    return lambda name, **where: select(load(name).table, **where)


@pytest.fixture(scope="session")
def lenets(rows):
    """The lead of mutual information in each cell of the contest with LeNets."""
    return contest.leads_of_lenets(rows("which-paper.contest"), rows("which-paper.primary"))


@pytest.fixture(scope="session")
def all_sets():
    """The same as `rows`, on every training set."""
    load = functools.cache(records.described)
    return lambda name, **where: select(load(name).table, **where)


@pytest.fixture(scope="session")
def beside(all_sets):
    """`beside(name, by, **where)` is our ensembles' means over the training sets, and the paper's, by measure."""

    def beside(name, by, **where):
        rows = complete_runs(all_sets(name, metric="auroc", posterior="ensemble", **where))
        both = showing.beside_published(rows, by).set_index(["measure", by])
        return both["value"].unstack(), both["published"].unstack()

    return beside
