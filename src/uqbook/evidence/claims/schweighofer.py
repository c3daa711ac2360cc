"""Schweighofer et al.'s statements about sections 5.1 to 5.4 and appendices B.2 to B.6.

"Similar" and "the same order" have no numbers in the paper; the tolerances here are ours.
"""

from collections.abc import Callable
from typing import Any

from uqbook import MEASURES
from uqbook.evidence.claims.judging import Claim, Comparison, best, gap, lead, level, same_order, spread, worst

TU, AU, EU = ([name for name in MEASURES if name.startswith(family)] for family in ("TU", "AU", "EU"))
POSTERIORS, LOCAL = ["ensemble", "laplace", "dropout"], ["laplace", "dropout"]
PREDICTORS = ["single", "average", "sampled"]
FOUR_SETS = ["cifar10", "cifar100", "svhn", "tiny-imagenet"]
SIMILAR = 0.01  # in accuracy or AUROC

Where = dict[str, Any]
CLAIMS: list[Claim] = []


def once(number: int, section: str, statement: str, scope: str, comparisons: list[Comparison]) -> None:
    CLAIMS.append(Claim(f"S{number:02d}", "Schweighofer et al.", section, statement, scope, comparisons))


def twice(
    number: int, section: str, statement: str, compare: Callable[[Where], list[Comparison]], published: str = ""
) -> None:
    """The paper averages four training sets: one row for its CIFAR-10 cell, and one for that average."""
    scope = "on CIFAR-10"
    cell: Where = {"dataset": "cifar10"}
    if compare(cell)[0].table == "ood-detection":  # only the OOD sets of the published cell that every profile has
        scope, cell = "CIFAR-10 against CIFAR-100 and SVHN", cell | {"against": ["cifar100", "svhn"]}
    once(number, section, statement, scope, compare(cell))
    everywhere = compare({"dataset": FOUR_SETS})
    CLAIMS.append(
        Claim(
            f"S{number:02d}-all", "Schweighofer et al.", section, statement, "over all four sets", everywhere, published
        )
    )


def wins(table: str, winners: list[str], rivals: list[str] | None = None, **where: Any) -> Comparison:
    """The winners' lead. AU(B) is TU(B/C2) under another name, so it is no rival of it."""
    tasks = {"misclassification": "misclassification", "ood-detection": "ood"}
    where = {"metric": "auroc"} | ({"task": tasks[table]} if table in tasks else {}) | where
    others = rivals or [name for name in MEASURES if name not in winners + ["AU(B)"] * ("TU(B/C2)" in winners)]
    words = f"{_label(where)}{_names(winners)} less {_names(rivals) if rivals else 'the best other'}"
    return Comparison(words, table, lead(winners, others, **where))


def _names(measures: list[str]) -> str:
    families = {"TU": TU, "AU": AU, "EU": EU, "TU or AU": TU + AU}
    return next((f"the best {name}" for name, all_ in families.items() if measures == all_), " or ".join(measures))


def _label(where: Where) -> str:
    named = [where[column] for column in ("posterior", "architecture", "predictor") if column in where]
    return ", ".join(named) + ": " if named else ""


def quality(metric: str, first: str, second: str, posterior: str, where: Where, **bound: float) -> Comparison:
    statistic = gap({"predictor": first}, {"predictor": second}, metric=metric, posterior=posterior, **where)
    return Comparison(f"{posterior}: {metric} of {first} less {second}", "posterior-samples", statistic, **bound)


def metrics_agree(table: str, where: Where) -> list[Comparison]:
    def order(metric: str) -> Any:
        return same_order({"metric": "auroc"}, {"metric": metric}, posterior="ensemble", **where)

    return [
        Comparison("ensemble: rank correlation of AUROC with AUPR", table, order("aupr"), above=0.9),
        Comparison("with FPR95", table, order("fpr95"), below=-0.9),
    ]


# Posterior samples

twice(
    1,
    "5.1",
    "An ensemble's average has a lower NLL and a higher accuracy than its members.",
    lambda where: [
        quality("nll", "sampled", "average", "ensemble", where),
        quality("accuracy", "average", "sampled", "ensemble", where),
    ],
)
twice(
    2,
    "5.1",
    "Laplace and dropout samples have a higher NLL than the single and the average model.",
    lambda where: [
        quality("nll", "sampled", other, posterior, where) for posterior in LOCAL for other in ("single", "average")
    ],
)
twice(
    3,
    "5.1",
    "Laplace and dropout samples are less accurate than the single model.",
    lambda where: [quality("accuracy", "single", "sampled", posterior, where) for posterior in LOCAL],
)
twice(
    4,
    "5.1",
    "With dropout, the single and the average model are about as accurate.",
    lambda where: [
        quality("accuracy", "single", "average", "dropout", where, above=-SIMILAR),
        quality("accuracy", "single", "average", "dropout", where, below=SIMILAR),
    ],
)
twice(
    5,
    "5.1",
    "With Laplace, the single model is more accurate than the average.",
    lambda where: [quality("accuracy", "single", "average", "laplace", where)],
)
once(
    6,
    "5.1",
    "The three posteriors give similar AU(C) and EU(C2).",
    "on CIFAR-10",
    [
        Comparison(
            f"range of the mean {name} / log K",
            "posterior-samples",
            spread(POSTERIORS, "posterior", dataset="cifar10", measure=name, metric="normalised-mean"),
            below=0.05,
        )
        for name in ("AU(C)", "EU(C2)")
    ],
)
once(
    7,
    "5.1",
    "With many classes, Laplace gives more EU than the others.",
    "on CIFAR-100 and Tiny-ImageNet",
    [
        Comparison(
            "Laplace's mean EU(C2) / log K less the highest other",
            "posterior-samples",
            lead(
                ["laplace"],
                over="posterior",
                dataset=["cifar100", "tiny-imagenet"],
                measure="EU(C2)",
                metric="normalised-mean",
            ),
        )
    ],
)
twice(
    8,
    "B.4",
    "ResNet-18 is the most accurate architecture and RegNet-Y the least.",
    lambda where: [
        Comparison(
            f"accuracy of the average {better} less {worse}",
            "posterior-samples.architectures",
            gap({"architecture": better}, {"architecture": worse}, metric="accuracy", predictor="average", **where),
        )
        for better, worse in [("resnet18", "densenet169"), ("densenet169", "regnet-y-800mf")]
    ],
)

# Misclassification

twice(
    9,
    "5.2",
    "With an ensemble and the single predictor, EU(A3) detects errors best.",
    lambda where: [wins("misclassification", ["EU(A3)"], posterior="ensemble", predictor="single", **where)],
)
twice(
    10,
    "5.2",
    "With an ensemble and the average predictor, TU(B/C3) detects errors best.",
    lambda where: [wins("misclassification", ["TU(B/C3)"], posterior="ensemble", predictor="average", **where)],
)
twice(
    11,
    "5.2",
    "With an ensemble and the sampled predictor, TU(B/C3) detects errors best.",
    lambda where: [wins("misclassification", ["TU(B/C3)"], posterior="ensemble", predictor="sampled", **where)],
)
twice(
    12,
    "5.2",
    "With Laplace, TU(A3) detects errors best, whatever predicts.",
    lambda where: [
        wins("misclassification", ["TU(A3)"], posterior="laplace", predictor=name, **where) for name in PREDICTORS
    ],
)
twice(
    13,
    "5.2",
    "With dropout, TU(A2) detects errors best, whatever predicts.",
    lambda where: [
        wins("misclassification", ["TU(A2)"], posterior="dropout", predictor=name, **where) for name in PREDICTORS
    ],
)
twice(
    14,
    "5.2",
    "For errors, AUPR and FPR95 order the measures as AUROC does.",
    lambda where: metrics_agree("misclassification", where),
)
twice(
    15,
    "B.4",
    "The architecture hardly changes how the measures rank for errors.",
    lambda where: [
        Comparison(
            f"rank correlation of resnet18 with {name}",
            "misclassification.architectures",
            same_order({"architecture": "resnet18"}, {"architecture": name}, metric="auroc", **where),
            above=0.8,
        )
        for name in ("densenet169", "regnet-y-800mf")
    ],
)

# Selective prediction

SELECTIVE = "selective-prediction"
twice(
    16,
    "5.3",
    "With an ensemble and the single predictor, TU(A3) has the highest AUARC.",
    lambda where: [wins(SELECTIVE, ["TU(A3)"], metric="auarc", posterior="ensemble", predictor="single", **where)],
    published="AUARC 0.8824",
)
twice(
    17,
    "5.3",
    "With an ensemble and the average predictor, TU(B/C3) has the highest AUARC.",
    lambda where: [wins(SELECTIVE, ["TU(B/C3)"], metric="auarc", posterior="ensemble", predictor="average", **where)],
    published="AUARC 0.9030",
)
twice(
    18,
    "B.2",
    "With Laplace, TU(A3) has the highest AUARC for the single and the average predictor.",
    lambda where: [
        wins(SELECTIVE, ["TU(A3)"], metric="auarc", posterior="laplace", predictor=name, **where)
        for name in PREDICTORS[:2]
    ],
)
twice(
    19,
    "B.2",
    "With dropout, TU(A2) has the highest AUARC for the single and the average predictor.",
    lambda where: [
        wins(SELECTIVE, ["TU(A2)"], metric="auarc", posterior="dropout", predictor=name, **where)
        for name in PREDICTORS[:2]
    ],
)
twice(
    20,
    "B.2",
    "For the single predictor, AU(A) is the best AU with Laplace and dropout, not with an ensemble.",
    lambda where: [
        *(
            wins(SELECTIVE, AU[:1], AU[1:], metric="auarc", posterior=name, predictor="single", **where)
            for name in LOCAL
        ),
        wins(SELECTIVE, AU[1:], AU[:1], metric="auarc", posterior="ensemble", predictor="single", **where),
    ],
)

# OOD detection

OOD = "ood-detection"
twice(
    21,
    "5.4",
    "With an ensemble, TU and AU detect OOD inputs better than EU.",
    lambda where: [wins(OOD, family, EU, posterior="ensemble", **where) for family in (TU, AU)],
)
twice(
    22,
    "5.4",
    "With Laplace and dropout, TU and AU detect OOD inputs better than EU.",
    lambda where: [wins(OOD, family, EU, posterior=name, **where) for name in LOCAL for family in (TU, AU)],
)
twice(
    23,
    "5.4",
    "With an ensemble, TU(B/C2) or TU(B/C3) detects OOD inputs best.",
    lambda where: [wins(OOD, ["TU(B/C2)", "TU(B/C3)"], posterior="ensemble", **where)],
)
twice(
    24,
    "5.4",
    "With dropout, TU(B/C2) or TU(B/C3) detects OOD inputs best.",
    lambda where: [wins(OOD, ["TU(B/C2)", "TU(B/C3)"], posterior="dropout", **where)],
)
twice(
    25,
    "5.4",
    "With Laplace, every TU and AU detects OOD inputs about as well.",
    lambda where: [
        Comparison(
            "range of their AUROCs", OOD, spread(TU + AU, posterior="laplace", metric="auroc", **where), below=SIMILAR
        )
    ],
)
twice(
    26,
    "5.4",
    "For OOD inputs, AUPR and FPR95 order the measures as AUROC does.",
    lambda where: metrics_agree(OOD, where),
)
twice(
    27,
    "B.4",
    "With DenseNet-169 and RegNet-Y ensembles, AU(C) detects OOD inputs best.",
    lambda where: [
        wins(f"{OOD}.architectures", ["AU(C)"], architecture=name, **where)
        for name in ("densenet169", "regnet-y-800mf")
    ],
)
once(
    28,
    "5.4",
    "With dropout, EU detects OOD inputs best.",
    "Tiny-ImageNet against CIFAR-10 and CIFAR-100",
    [wins(OOD, EU, TU + AU, posterior="dropout", dataset="tiny-imagenet", against=["cifar10", "cifar100"])],
)

# Distribution shift

SHIFT, SHIFTED = "distribution-shift", "on corrupted CIFAR-10 (a stand-in below the paper profile)"
SEVEREST = lead(EU, TU + AU, posterior="ensemble", dataset="cifar10", metric="auroc", severity=5)
once(
    29,
    "B.5",
    "With an ensemble, EU detects shifts of severity 2 to 4 better than TU and AU.",
    SHIFTED,
    [wins(SHIFT, EU, TU + AU, posterior="ensemble", dataset="cifar10", severity=[2, 3, 4])],
)
once(
    30,
    "B.5",
    "With an ensemble, EU is as good as TU and AU at severity 5.",
    SHIFTED,
    [
        Comparison("the best EU less the best other", SHIFT, SEVEREST, above=-SIMILAR),
        Comparison("the same", SHIFT, SEVEREST, below=SIMILAR),
    ],
)
once(
    31,
    "B.5",
    "With Laplace, every TU and AU detects shifts about as well.",
    SHIFTED,
    [
        Comparison(
            "range of their AUROCs",
            SHIFT,
            spread(TU + AU, posterior="laplace", dataset="cifar10", metric="auroc"),
            below=SIMILAR,
        )
    ],
)

# Adversarial examples

ATTACK = "adversarial"
ROWS_B_AND_C = ["TU(B/C1)", "TU(B/C2)", "TU(B/C3)", "AU(B)", "AU(C)"]


def rise(task: str, measure: str, posterior: str, where: Where, **bound: float) -> Comparison:
    statistic = level(task=task, measure=measure, posterior=posterior, metric="mean-rise", **where)
    return Comparison(f"{posterior}: rise of the mean {measure}", ATTACK, statistic, **bound)


twice(
    32,
    "B.6",
    "FGSM raises AU(A) and AU(B).",
    lambda where: [rise("fgsm", measure, name, where) for name in POSTERIORS for measure in ("AU(A)", "AU(B)")],
)
twice(
    33,
    "B.6",
    "With an ensemble, a TU or AU of rows B and C detects FGSM best.",
    lambda where: [wins(ATTACK, ROWS_B_AND_C, task="fgsm", posterior="ensemble", **where)],
)
twice(34, "B.6", "PGD lowers AU(A).", lambda where: [rise("pgd", "AU(A)", name, where, below=0) for name in POSTERIORS])
twice(
    35,
    "B.6",
    "With an ensemble, all but TU(A1) and AU(A) detect PGD better than chance.",
    lambda where: [
        Comparison(
            "AUROC of the worst of them",
            ATTACK,
            worst(
                [m for m in MEASURES if m not in ("TU(A1)", "AU(A)")],
                task="pgd",
                posterior="ensemble",
                metric="auroc",
                **where,
            ),
            above=0.5,
        )
    ],
)
twice(
    36,
    "B.6",
    "With Laplace and dropout, every measure detects PGD worse than chance.",
    lambda where: [
        Comparison(
            f"{name}: the best AUROC",
            ATTACK,
            best(MEASURES, task="pgd", posterior=name, metric="auroc", **where),
            below=0.5,
        )
        for name in LOCAL
    ],
)
twice(
    37,
    "B.6",
    "If low uncertainty is taken as the sign of PGD, AU(A) detects it best.",
    lambda where: [wins(ATTACK, ["AU(A)"], task="pgd-flipped", posterior=name, **where) for name in POSTERIORS],
)
