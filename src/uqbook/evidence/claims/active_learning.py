"""Schweighofer et al.'s statements about active learning. Their results are curves, so none has a published figure."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import pandas as pd

from uqbook.evidence.claims.criteria import Claim, Comparison
from uqbook.evidence.claims.judging import Statistic, gap, lead, smallest_gap
from uqbook.evidence.intervals import select
from uqbook.evidence.names import display_name

SIMILAR = 0.01  # one point of accuracy counts as "equally good"
POSTERIORS = ("ensemble", "dropout")
REVERSE = ["EU(B3)", "EU(C3)"]  # both hold the reverse mutual information
GOOD = ["EU(C2)", "TU(B/C2)", "TU(B/C3)"]
TRIED = [*GOOD, "AU(C)", *REVERSE]

# The first round is left out: its labels are the same for every strategy.
ROUNDS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "in the last round": lambda labels: labels == labels.max(),
    "over the later half of the rounds": lambda labels: labels > (labels.min() + labels.max()) / 2,
    "over all rounds but the first": lambda labels: labels > labels.min(),
    "up to 100 labels": lambda labels: (labels > labels.min()) & (labels <= 100),
}
LAST, LATE, THROUGHOUT, EARLY = ROUNDS


def rounds(table: pd.DataFrame, dataset: str, posterior: str, when: str) -> pd.DataFrame:
    """The accuracies of one data set and posterior in the rounds that a key of `ROUNDS` names."""
    rows = select(table, task="active-learning", metric="accuracy", dataset=dataset, posterior=posterior)
    return rows[ROUNDS[when](rows["labels"])]


def _compare(words: str, statistic: Statistic, posterior: str, when: str, **criterion: Any) -> Comparison:
    def in_those_rounds(table: pd.DataFrame) -> pd.Series | pd.DataFrame:
        return statistic(rounds(table, table["dataset"].iloc[0], posterior, when))

    return Comparison(f"{display_name(posterior)}, accuracy {when}: {words}", in_those_rounds, **criterion)


def _minus(first: str, second: str, posterior: str, when: str, **criterion: Any) -> Comparison:
    statistic = gap({"measure": first}, {"measure": second})
    return _compare(f"{first} minus {second}", statistic, posterior, when, **criterion)


def _last(losers: Sequence[str], posterior: str, aside: Sequence[str] = ()) -> Comparison:
    rivals = [name for name in TRIED if name not in [*losers, *aside]]
    named = f"the better of {' and '.join(losers)}" if len(losers) > 1 else losers[0]
    return _compare(
        f"the worst of {', '.join(rivals)} minus {named}", smallest_gap(product(rivals, losers)), posterior, LATE
    )


def _claim(number: int, statement: str, dataset: str, *comparisons: Comparison) -> Claim:
    about: dict[str, Any] = {"table": "active-learning", "sets": [dataset]}
    return Claim(f"S{number}", "Appendix B.7", statement, comparisons, scope=display_name(dataset), **about)


CLAIMS = [
    _claim(
        40,
        "Choosing which digits to label by EU(C2), the mutual information, ends with the highest accuracy.",
        "mnist",
        *(
            _compare("EU(C2) minus the best other measure", lead(TRIED[:1], TRIED[1:]), kind, LAST)
            for kind in POSTERIORS
        ),
    ),
    _claim(
        41,
        "TU(B/C2) and TU(B/C3) choose which digits to label as well as EU(C2) does.",
        "mnist",
        *(
            _minus(name, "EU(C2)", kind, LATE, claimed="equal", margin=SIMILAR)
            for kind in POSTERIORS
            for name in GOOD[1:]
        ),
    ),
    _claim(
        42,
        "EU(B3) and EU(C3) are the worst at choosing which digits to label, AU(C) under dropout aside.",
        "mnist",
        _last(REVERSE, "ensemble"),
        _last(REVERSE, "dropout", aside=["AU(C)"]),
    ),
    _claim(
        43,
        "With an ensemble, AU(C) chooses well which digits to label.",
        "mnist",
        _minus("AU(C)", "random", "ensemble", LATE),
    ),
    _claim(
        44, "With dropout, AU(C) is the worst at choosing which digits to label.", "mnist", _last(["AU(C)"], "dropout")
    ),
    _claim(
        45,
        "Up to about 100 labelled digits, choosing them at random beats every measure.",
        "mnist",
        *(_compare("random minus the best measure", lead(["random"], TRIED), kind, EARLY) for kind in POSTERIORS),
    ),
    _claim(
        46,
        "With dropout, no measure clearly beats chance at choosing which clothes to label.",
        "fashion-mnist",
        _compare(
            "the best measure minus random",
            lead(TRIED, ["random"]),
            "dropout",
            LATE,
            claimed="not above",
            margin=SIMILAR,
        ),
    ),
    _claim(
        47,
        "With an ensemble, EU(C2), TU(B/C2) and AU(C) choose well which clothes to label.",
        "fashion-mnist",
        *(_minus(name, "random", "ensemble", THROUGHOUT) for name in ["EU(C2)", "TU(B/C2)", "AU(C)"]),
    ),
    _claim(
        48,
        "With an ensemble, EU(B3) and EU(C3) are the worst at choosing which clothes to label.",
        "fashion-mnist",
        _last(REVERSE, "ensemble"),
    ),
]
