"""Schweighofer et al.'s statements about active learning. Their results are curves, so none has a published figure."""

from collections.abc import Callable, Sequence

import pandas as pd

from uqbook.evidence.claims.judging import Claim, Comparison, Statistic, gap, lead
from uqbook.evidence.intervals import ranking, select

MARGIN = 0.01  # one point of accuracy counts as "equally good"
POSTERIORS = ("ensemble", "dropout")
REVERSE = ["EU(B3)", "EU(C3)"]  # both hold the reverse mutual information
GOOD = ["EU(C2)", "TU(B/C2)", "TU(B/C3)"]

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


def _behind(losers: Sequence[str], rivals: Sequence[str]) -> Statistic:
    """The worst of `rivals` less the best of `losers`."""
    return lambda table: lead(ranking(select(table, measure=list(rivals))).index[-1:].tolist(), losers)(table)


def _minus(first: str, second: str) -> Statistic:
    return gap({"measure": first}, {"measure": second})


def _compare(words: str, statistic: Statistic, dataset: str, posterior: str, when: str, **bound: float) -> Comparison:
    return Comparison(
        f"{posterior}, accuracy {when}: {words}",
        "active-learning",
        lambda table: statistic(rounds(table, dataset, posterior, when)),
        **bound,
    )


def _claim(number: int, statement: str, scope: str, *comparisons: Comparison) -> Claim:
    return Claim(f"S{number}", "Schweighofer et al.", "B.7", statement, f"on {scope}", comparisons)


WORST = "the worst other measure less the better of EU(B3) and EU(C3)"

CLAIMS = [
    _claim(
        40,
        "Acquiring digits by EU(C2), the mutual information, ends with the highest accuracy.",
        "MNIST",
        *(_compare("EU(C2) less the best other", lead(["EU(C2)"]), "mnist", kind, LAST) for kind in POSTERIORS),
    ),
    _claim(
        41,
        "TU(B/C2) and TU(B/C3) acquire digits as well as EU(C2).",
        "MNIST",
        *(
            _compare(f"{name} less EU(C2)", _minus(name, "EU(C2)"), "mnist", kind, LATE, above=-MARGIN)
            for kind in POSTERIORS
            for name in GOOD[1:]
        ),
    ),
    _claim(
        42,
        "EU(B3) and EU(C3) are the worst measures for acquiring digits, AU(C) under dropout aside.",
        "MNIST",
        _compare(WORST, _behind(REVERSE, [*GOOD, "AU(C)"]), "mnist", "ensemble", LATE),
        _compare(f"AU(C) aside, {WORST}", _behind(REVERSE, GOOD), "mnist", "dropout", LATE),
    ),
    _claim(
        43,
        "With an ensemble, AU(C) acquires digits well.",
        "MNIST",
        _compare("AU(C) less random", _minus("AU(C)", "random"), "mnist", "ensemble", LATE),
    ),
    _claim(
        44,
        "With dropout, AU(C) is the worst measure for acquiring digits.",
        "MNIST",
        _compare("the worst other measure less AU(C)", _behind(["AU(C)"], GOOD + REVERSE), "mnist", "dropout", LATE),
    ),
    _claim(
        45,
        "Up to about 100 labelled digits, random acquisition beats every measure.",
        "MNIST",
        *(_compare("random less the best measure", lead(["random"]), "mnist", kind, EARLY) for kind in POSTERIORS),
    ),
    _claim(
        46,
        "With dropout, no measure clearly beats random acquisition of clothes.",
        "Fashion-MNIST",
        _compare("random less the best measure", lead(["random"]), "fashion-mnist", "dropout", LATE, above=-MARGIN),
    ),
    _claim(
        47,
        "With an ensemble, EU(C2), TU(B/C2) and AU(C) acquire clothes well.",
        "Fashion-MNIST",
        *(
            _compare(f"{name} less random", _minus(name, "random"), "fashion-mnist", "ensemble", THROUGHOUT)
            for name in ["EU(C2)", "TU(B/C2)", "AU(C)"]
        ),
    ),
    _claim(
        48,
        "With an ensemble, EU(B3) and EU(C3) are the worst measures for acquiring clothes.",
        "Fashion-MNIST",
        _compare(WORST, _behind(REVERSE, [*GOOD, "AU(C)"]), "fashion-mnist", "ensemble", LATE),
    ),
]
