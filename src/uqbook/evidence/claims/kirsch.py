"""Kirsch et al.'s statements, and Schweighofer et al.'s guess about noise, which the same experiment tests.

The paper argues from figures and gives few numbers, so the thresholds for "well", "few" and "close" are ours.
"""

from typing import Any

import pandas as pd

from uqbook.evidence.claims.criteria import Claim, Comparison
from uqbook.evidence.claims.judging import Statistic, Where, gap, level, minus
from uqbook.evidence.contest import ENTROPY, INFORMATION, PRIMARY
from uqbook.evidence.intervals import ANY, POSITIVE, SHARE

WIDE = "wide-resnet-28-10"

CLEAN_DIGITS: Where = {"noise": "none", "test_share": 0.0}
DIRTY_DIGITS: Where = {"noise": "ambiguity", "training_share": 0.5, "training_judges": "lenet", "test_share": 0.5}
MISLABELLED_DIGITS: Where = {"noise": "labels", "training_share": 0.5, "test_share": 0.0}
SWEEP: Where = {"metric": "auroc", "test_judges": "lenet"}
# The paper's five members, and its own way to pick the digits.
CURATED_CELL: Where = PRIMARY | {"training": "clean", "test": "clean"}
DIRTY_CELL: Where = PRIMARY | {"training": "filtered", "test": ["clean", "filtered"]}
TEN_MEMBERS: Where = CURATED_CELL | {"members": 10}


def wide_if_run(table: pd.DataFrame) -> pd.DataFrame:
    """Figures 2 and 3 show a Wide-ResNet. A run without one is judged on every network that it has."""
    wide = table[table["architecture"] == WIDE]
    return table if wide.empty else wide


DIGITS, CURATED = "Dirty-MNIST against Fashion-MNIST", "MNIST against Fashion-MNIST"
About = dict[str, Any]
FIGURE_1: About = {"table": "dirty-mnist", "scope": DIGITS, "each": "architecture"}
PHOTOS: About = {
    "table": "one-softmax",
    "scope": "CIFAR-10 against SVHN",
    "sets": ["cifar10"],
    "each": "architecture",
}
WIDE_RESNET = PHOTOS | {"rows": wide_if_run}
CONTEST: About = {"table": "which-paper.primary", "scope": DIGITS}
VARIANCE: About = {"margin": 0.01, "within": ANY}  # in squared nats
NATS: About = {"reference": 0.1, "margin": 0.01, "within": ANY}  # "high" is more than 0.1 nats higher

CLAIMS: list[Claim] = []


def claim(number: int, section: str, statement: str, *comparisons: Comparison, **about: Any) -> None:
    CLAIMS.append(Claim(f"K{number:02d}", section, statement, comparisons, **about))


def ahead(first: str, second: str, where: Where) -> Statistic:
    return gap({"measure": first}, {"measure": second}, **where)


def auroc(dataset: str, against: str) -> Statistic:
    return level(metric="auroc", dataset=dataset, against=against)


def higher(words: str, measure: str, first: str, second: str) -> Comparison:
    return Comparison(words, gap({"region": first}, {"region": second}, measure=measure), **NATS)


claim(
    1,
    "Section 1, Figure 1",
    "Ambiguous digits make softmax entropy a clearly worse OOD detector.",
    Comparison(
        "Entropy's AUROC for clothes against clean digits minus that against ambiguous ones",
        minus(auroc("mnist", "fashion-mnist"), auroc("ambiguous-mnist", "fashion-mnist")),
        reference=0.05,
    ),
    **FIGURE_1,
)
claim(
    2,
    "Section 1, Figure 1",
    "Softmax entropy cannot separate OOD inputs well from ambiguous digits.",
    Comparison(
        "Entropy's AUROC for clothes against ambiguous digits",
        auroc("ambiguous-mnist", "fashion-mnist"),
        "below",
        reference=0.8,
        within=SHARE,
    ),
    **FIGURE_1,
)
claim(
    3,
    "Appendix A",
    "The generated digits have a high entropy under every architecture.",
    Comparison(
        "Entropy's AUROC for ambiguous against clean digits",
        auroc("mnist", "ambiguous-mnist"),
        reference=0.8,
        within=SHARE,
    ),
    **FIGURE_1 | {"scope": "Ambiguous-MNIST against MNIST"},
)
claim(
    4,
    "Figure 2",
    "The distribution of softmax entropy on OOD inputs varies considerably between members.",
    Comparison(
        "The highest mean entropy of a member minus the lowest, in nats",
        level(metric="range of means"),
        reference=0.1,
        margin=0.01,
        within=POSITIVE,
    ),
    **WIDE_RESNET,
)
claim(
    5,
    "Sections 1 and 3",
    "Softmax entropy is unreliable on OOD inputs in particular.",
    Comparison(
        "The variance of the members' entropies on OOD inputs minus that on familiar ones",
        gap({"metric": "variance"}, {"metric": "variance in distribution"}),
        **VARIANCE,
    ),
    **PHOTOS,
)
claim(
    6,
    "Proposition 3.1",
    "If two inputs differ more in mutual information than in predictive entropy, some member gives less entropy to the "
    "one with more mutual information.",
    table="one-softmax",
    scope="any ensemble",
)
claim(
    7,
    "Figure 3a",
    "The variance of softmax entropy falls at both low and high mutual information.",
    *(
        Comparison(
            f"The variance in the middle third of mutual information's range minus that in the {end} third",
            gap({"metric": "variance, middle third"}, {"metric": f"variance, {end} third"}),
            **VARIANCE,
        )
        for end in ("lowest", "highest")
    ),
    **WIDE_RESNET,
)
claim(
    8,
    "Figure 3b",
    "A Dirichlet fitted to the members gives a lower bound on the variance of their entropies, with few violations.",
    Comparison(
        "The share of OOD inputs that violate it", level(metric="violations"), "equal", margin=0.05, within=SHARE
    ),
    **WIDE_RESNET,
)
claim(
    9,
    "Figure 3c",
    "The violations of the Dirichlet's bound on the variance of entropy are a matter of numerical precision.",
    Comparison(
        "The share of violations that miss the bound by under 1%",
        level(metric="slight violations"),
        reference=0.5,
        margin=0.05,
        within=SHARE,
    ),
    **WIDE_RESNET,
)
claim(
    10,
    "Figure 4",
    "Entropies drawn from Dirichlets fitted to the members are distributed like the members' own.",
    Comparison(
        "The share of the two histograms that does not overlap",
        level(metric="total variation"),
        "equal",
        margin=0.1,
        within=SHARE,
    ),
    **PHOTOS,
)
claim(
    11,
    "Section 4",
    "Most OOD inputs have about 0.5 nats of mutual information, and an entropy variance of about 0.15.",
    Comparison("The median mutual information", level(metric="median information"), "equal", 0.5, 0.15, POSITIVE),
    Comparison("The median variance", level(metric="median variance"), "equal", 0.15, 0.05, POSITIVE),
    **WIDE_RESNET,
    published="The paper reads 0.5 and 0.15 off its Figure 3a.",
)
claim(
    12,
    "Figure 5",
    "Mutual information is high only away from the data; predictive entropy also where labels are ambiguous.",
    higher("Mutual information away from the data minus that at ambiguous labels", INFORMATION, "gap", "ambiguous"),
    Comparison(
        "Mutual information at ambiguous labels",
        level(measure=INFORMATION, region="ambiguous"),
        "equal",
        margin=0.05,
        within=POSITIVE,
    ),
    higher("Entropy away from the data minus that at clear labels", ENTROPY, "gap", "clear"),
    higher("Entropy at ambiguous labels minus that at clear ones", ENTROPY, "ambiguous", "clear"),
    table="one-softmax.line",
    scope="two classes on a line, in nats",
)
claim(
    13,
    "Section 2",
    "On curated data, an ensemble's predictive entropy detects OOD inputs better than its mutual information.",
    Comparison("The AUROC of entropy minus that of mutual information", ahead(ENTROPY, INFORMATION, CURATED_CELL)),
    **CONTEST | {"scope": CURATED},
)
claim(
    14,
    "Sections 1 and 2",
    "On Dirty-MNIST, an ensemble's mutual information detects OOD inputs better than its predictive entropy.",
    Comparison("The AUROC of mutual information minus that of entropy", ahead(INFORMATION, ENTROPY, DIRTY_CELL)),
    **CONTEST,
    published="The paper argues for this, and does not measure it.",
)
claim(
    15,
    "Section 2",
    "Ambiguous inputs cost an ensemble's predictive entropy more than its mutual information.",
    Comparison(
        "The AUROC that entropy loses from clean to ambiguous test digits, minus what mutual information loses",
        minus(
            *(
                gap({"test": "clean"}, {"test": "filtered"}, measure=name, **DIRTY_CELL)
                for name in (ENTROPY, INFORMATION)
            )
        ),
    ),
    **CONTEST,
)
# That the estimate is too low is a theorem. What can fail is that this explains entropy's lead.
claim(
    16,
    "Footnote 3",
    "Predictive entropy wins on curated data because an ensemble underestimates mutual information.",
    Comparison(
        "Then correcting the bias should at least halve entropy's lead in AUROC. With ten members: that lead after the "
        "correction, minus half of the lead before",
        minus(
            *(ahead(ENTROPY, INFORMATION, TEN_MEMBERS | {"estimator": kind}) for kind in ("corrected", "plain")),
            times=0.5,
        ),
        "below",
        margin=0.001,
    ),
    table="which-paper.contest",
    scope=CURATED,
)
CLAIMS.append(
    Claim(
        "S50",
        "Section 5.4",
        "Aleatoric measures detect OOD inputs well because the data sets have little noise.",
        [
            Comparison(
                f"The lead of AU(C) over EU(C2) in AUROC on clean digits, minus its lead with {name}",
                minus(ahead("AU(C)", INFORMATION, SWEEP | CLEAN_DIGITS), ahead("AU(C)", INFORMATION, SWEEP | noisy)),
            )
            for name, noisy in {
                "half the digits ambiguous": DIRTY_DIGITS,
                "half the labels random": MISLABELLED_DIGITS,
            }.items()
        ],
        table="which-paper",
        scope="digits against Fashion-MNIST, the mean over the three posteriors",
        published="The paper offers this as a hypothesis, and does not test it.",
    )
)
