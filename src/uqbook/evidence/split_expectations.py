"""What must hold if "aleatoric" and "epistemic" are earned names, fixed with its margins before any run."""

from typing import Any

import numpy as np

from uqbook.evidence.claims.criteria import Comparison
from uqbook.evidence.claims.judging import Statistic, Where, gap, level
from uqbook.evidence.intervals import ANY
from uqbook.evidence.people import DISTANCE, DIVERGENCE, VOTE_ENTROPY

ENTROPY, AU, EU = "TU(B/C2)", "AU(C)", "EU(C2)"
RATIO: dict[str, Any] = {"margin": 0.1, "within": ANY}  # in its logarithm, so about a tenth
CORRELATIONS: dict[str, Any] = {"margin": 0.02, "within": (-2, 2)}


def log_ratio(measure: str, after: Where, before: Where) -> Statistic:
    first, second = (level(measure=measure, **where) for where in (after, before))
    return lambda table: (first(table) / second(table)).apply(np.log)


def more_data(measure: str, same: str) -> Statistic:
    where = {"random_labels": 0.0, "same": same}
    return log_ratio(measure, where | {"images": 16_000}, where | {"images": 250})


def more_noise(measure: str) -> Statistic:
    where = {"images": 4000, "same": "steps"}
    return log_ratio(measure, where | {"random_labels": 0.5}, where | {"random_labels": 0.0})


def closer(first: str, second: str, target: str) -> Statistic:
    return gap({"measure": first}, {"measure": second}, task="human-labels", against=target)


BY_INTERVENTION = [
    *(
        comparison
        for same in ["steps", "epochs"]
        for comparison in [
            Comparison(f"More data lower EU, at the same number of {same}", more_data(EU, same), "below", **RATIO),
            Comparison(
                f"More data leave AU alone, at the same number of {same}", more_data(AU, same), "equal", **RATIO
            ),
        ]
    ),
    Comparison("Random labels raise AU", more_noise(AU), **RATIO),
    Comparison("Random labels leave EU alone", more_noise(EU), "equal", **RATIO),
]
# Judged for each posterior.
BY_VOTES = [
    Comparison(f"AU follows the {VOTE_ENTROPY} better than EU does", closer(AU, EU, VOTE_ENTROPY), **CORRELATIONS),
    *(
        Comparison(f"EU follows the {target} better than AU does", closer(EU, AU, target), **CORRELATIONS)
        for target in (DIVERGENCE, DISTANCE)
    ),
    Comparison(
        "The rank correlation of AU and EU is below one half",
        level(task="entanglement", measure=EU),
        "below",
        reference=0.5,
        margin=0.02,
    ),
    Comparison(
        "Among disputed images, mutual information finds OOD ones better than entropy",
        gap({"measure": EU}, {"measure": ENTROPY}, task="ood-disputed", inputs="disputed"),
    ),
]
