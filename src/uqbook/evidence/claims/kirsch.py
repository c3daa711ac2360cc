"""Kirsch et al.'s statements, and Schweighofer et al.'s guess about noise, which the same experiment tests.

The paper argues from figures and gives few numbers, so the thresholds for "well", "few" and "close" are ours.
"""

from typing import Any

from uqbook.evidence.claims.judging import Claim, Comparison, Statistic, gap, level

ENTROPY, INFORMATION = "TU(B/C2)", "EU(C2)"
FIGURE_1 = ["lenet", "vgg16", "resnet18"]
WIDE = "wide-resnet-28-10"
DIGITS, PHOTOS = "Dirty-MNIST against Fashion-MNIST", "CIFAR-10 against SVHN"

Where = dict[str, Any]
CLEAN: Where = {"noise": "none", "test_share": 0.0}
DIRTY: Where = {"noise": "ambiguity", "training_share": 0.5, "training_judges": "lenet", "test_share": 0.5}
MISLABELLED: Where = {"noise": "labels", "training_share": 0.5, "test_share": 0.0}
SWEEP: Where = {"metric": "auroc", "test_judges": "lenet"}
ENSEMBLE: Where = SWEEP | {"posterior": "ensemble"}
SIZES: Where = CLEAN | {"metric": "auroc", "estimator": "plain"}


def kirsch(number: int, section: str, statement: str, scope: str, *parts: Comparison, published: str = "") -> Claim:
    return Claim(f"K{number:02d}", "Kirsch et al.", section, statement, scope, parts, published)


def ahead(first: str, second: str, where: Where) -> Statistic:
    return gap({"measure": first}, {"measure": second}, **where)


def less(first: Statistic, second: Statistic) -> Statistic:
    return lambda table: first(table) - second(table)


def distance(statistic: Statistic, target: float) -> Statistic:
    return lambda table: (statistic(table) - target).abs()


def wide(metric: str) -> Statistic:
    return level(architecture=WIDE, metric=metric)


def on_the_line(measure: str, first: str, second: str) -> Statistic:
    return gap({"region": first}, {"region": second}, measure=measure)


CLAIMS = [
    kirsch(
        1,
        "section 1, Figure 1",
        "Ambiguous digits make softmax entropy a worse OOD detector.",
        DIGITS,
        *(
            Comparison(
                f"{name}: AUROC with clean less with ambiguous digits",
                "dirty-mnist",
                gap({"dataset": "mnist"}, {"dataset": "ambiguous-mnist"}, architecture=name, against="fashion-mnist"),
                above=0.05,
            )
            for name in FIGURE_1
        ),
    ),
    kirsch(
        2,
        "section 1, Figure 1",
        "Softmax entropy cannot separate OOD inputs well from ambiguous digits.",
        DIGITS,
        *(
            Comparison(
                f"{name}: AUROC",
                "dirty-mnist",
                level(architecture=name, dataset="ambiguous-mnist", against="fashion-mnist"),
                below=0.8,
            )
            for name in FIGURE_1
        ),
    ),
    kirsch(
        3,
        "appendix A",
        "The generated digits have a high entropy under every architecture.",
        "Ambiguous-MNIST against MNIST",
        *(
            Comparison(
                f"{name}: AUROC",
                "dirty-mnist",
                level(architecture=name, dataset="mnist", against="ambiguous-mnist"),
                above=0.8,
            )
            for name in FIGURE_1
        ),
    ),
    kirsch(
        4,
        "Figure 2",
        "The distribution of softmax entropy on OOD inputs varies considerably between members.",
        PHOTOS,
        Comparison("range of the members' mean entropies", "one-softmax", wide("range of means"), above=0.1),
    ),
    kirsch(
        5,
        "sections 1 and 3",
        "Softmax entropy is unreliable on OOD inputs in particular.",
        PHOTOS,
        *(
            Comparison(
                f"{name}: variance over members, OOD less in-distribution",
                "one-softmax",
                gap({"metric": "variance"}, {"metric": "variance in distribution"}, architecture=name),
            )
            for name in (WIDE, "vgg16")
        ),
    ),
    kirsch(
        6,
        "Proposition 3.1",
        "Where delta exceeds epsilon, some member has less entropy at the input with more mutual information.",
        PHOTOS,
        Comparison(
            "share of such pairs with no such member",
            "one-softmax",
            level(architecture=[WIDE, "vgg16"], metric="pairs without reversal"),
            below=1e-6,
        ),
    ),
    kirsch(
        7,
        "Figure 3a",
        "The variance of softmax entropy falls at both low and high mutual information.",
        PHOTOS,
        *(
            Comparison(
                f"variance in the middle less the {end} third of the range",
                "one-softmax",
                less(wide("variance, middle third"), wide(f"variance, {end} third")),
            )
            for end in ("lowest", "highest")
        ),
    ),
    kirsch(
        8,
        "Figure 3b",
        "The fitted Dirichlet's variance is a lower bound, with few violations.",
        PHOTOS,
        Comparison("share of inputs that violate it", "one-softmax", wide("violations"), below=0.05),
    ),
    kirsch(
        9,
        "Figure 3c",
        "The violations are a matter of numerical precision.",
        PHOTOS,
        Comparison("share of violations within 1% of the bound", "one-softmax", wide("slight violations"), above=0.5),
    ),
    kirsch(
        10,
        "Figure 4",
        "Entropies drawn from the fitted Dirichlets are distributed like the members' own.",
        PHOTOS,
        *(
            Comparison(
                f"{name}: total variation between the histograms",
                "one-softmax",
                level(architecture=name, metric="total variation"),
                below=0.1,
            )
            for name in (WIDE, "vgg16")
        ),
    ),
    kirsch(
        11,
        "section 4",
        "Most OOD inputs have about 0.5 nats of mutual information, and an entropy variance of about 0.15.",
        PHOTOS,
        Comparison(
            "median information's distance", "one-softmax", distance(wide("median information"), 0.5), below=0.15
        ),
        Comparison("median variance's distance", "one-softmax", distance(wide("median variance"), 0.15), below=0.05),
        published="0.5; 0.15",
    ),
    kirsch(
        12,
        "Figure 5",
        "Mutual information is high only away from the data; predictive entropy also where labels are ambiguous.",
        "in one dimension",
        Comparison("EU(C2), gap less ambiguous", "one-softmax.line", on_the_line(INFORMATION, "gap", "ambiguous"), 0.1),
        Comparison("EU(C2), ambiguous", "one-softmax.line", level(measure=INFORMATION, region="ambiguous"), below=0.05),
        Comparison("TU(B/C2), gap less clear", "one-softmax.line", on_the_line(ENTROPY, "gap", "clear"), 0.1),
        Comparison(
            "TU(B/C2), ambiguous less clear", "one-softmax.line", on_the_line(ENTROPY, "ambiguous", "clear"), 0.1
        ),
    ),
    kirsch(
        13,
        "section 2",
        "On curated data, an ensemble's predictive entropy detects OOD inputs better than its mutual information.",
        "MNIST against Fashion-MNIST",
        Comparison("AUROC of TU(B/C2) less EU(C2)", "which-paper", ahead(ENTROPY, INFORMATION, ENSEMBLE | CLEAN)),
    ),
    kirsch(
        14,
        "sections 1 and 2",
        "On Dirty-MNIST, an ensemble's mutual information detects OOD inputs better than its predictive entropy.",
        DIGITS,
        Comparison("AUROC of EU(C2) less TU(B/C2)", "which-paper", ahead(INFORMATION, ENTROPY, ENSEMBLE | DIRTY)),
    ),
    kirsch(
        15,
        "section 2",
        "Ambiguous inputs cost an ensemble's predictive entropy more than its mutual information.",
        DIGITS,
        Comparison(
            "lead of EU(C2) over TU(B/C2), ambiguous less clean test digits",
            "which-paper",
            less(*(ahead(INFORMATION, ENTROPY, ENSEMBLE | DIRTY | {"test_share": share}) for share in (1.0, 0.0))),
        ),
    ),
    kirsch(
        16,
        "footnote 3",
        "Predictive entropy wins on curated data because an ensemble underestimates mutual information.",
        "MNIST against Fashion-MNIST",
        Comparison(
            "mean EU(C2) on OOD inputs, 10 less 2 members",
            "which-paper.sizes",
            gap({"members": 10}, {"members": 2}, **SIZES | {"metric": "mean", "measure": INFORMATION}),
        ),
        Comparison(
            "lead of TU(B/C2) over EU(C2), 2 less 10 members",
            "which-paper.sizes",
            less(*(ahead(ENTROPY, INFORMATION, SIZES | {"members": members}) for members in (2, 10))),
        ),
        Comparison(
            "lead of TU(B/C2) over EU(C2) with 10 members and the bias corrected",
            "which-paper.sizes",
            ahead(ENTROPY, INFORMATION, SIZES | {"members": 10, "estimator": "corrected"}),
            below=0.002,
        ),
    ),
    Claim(
        "S50",
        "Schweighofer et al.",
        "section 5.4",
        "Aleatoric measures detect OOD inputs well because the data sets have little noise.",
        f"{DIGITS}, mean of three posteriors",
        [
            Comparison(
                f"lead of AU(C) over EU(C2), clean less {name}",
                "which-paper",
                less(ahead("AU(C)", INFORMATION, SWEEP | CLEAN), ahead("AU(C)", INFORMATION, SWEEP | noisy)),
            )
            for name, noisy in {"half ambiguous": DIRTY, "half random labels": MISLABELLED}.items()
        ],
    ),
]
