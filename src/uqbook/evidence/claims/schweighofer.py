"""Schweighofer et al.'s statements about sections 5.1 to 5.4 and appendices B.2 to B.6.

"Similar" and "the same order" have no numbers in the paper; the margins here are ours.
"""

from collections.abc import Sequence
from typing import Any

from uqbook import MEASURES
from uqbook.evidence.claims.criteria import Claim, Comparison
from uqbook.evidence.claims.judging import Where, best, gap, lead, level, same_order, smallest_gap, spread, worst
from uqbook.evidence.intervals import ANY, SHARE, select
from uqbook.evidence.names import display_name

DISTINCT = [name for name in MEASURES if name != "AU(B)"]  # AU(B) is TU(B/C2) under another name
EU = [name for name in DISTINCT if name.startswith("EU")]
TU_AND_AU = [name for name in DISTINCT if name not in EU]
POSTERIORS, LOCAL = ["ensemble", "laplace", "dropout"], ["laplace", "dropout"]
PREDICTORS = ["single", "average", "sampled"]
OTHER_NETWORKS = ["densenet169", "regnet-y-800mf"]
FOUR_SETS = ["cifar10", "cifar100", "svhn", "tiny-imagenet"]

SIMILAR = 0.01  # what still counts as equal, in accuracy or AUROC
NATS = 0.01  # the margin of an NLL or an entropy
AUARC = 0.001  # AUARCs lie several times closer together than AUROCs do

CLAIMS: list[Claim] = []


def claim(number: int, section: str, statement: str, *comparisons: Comparison, **about: Any) -> None:
    """Unless it says otherwise, a statement is about the paper's four training sets."""
    usual: dict[str, Any] = {"sets": FOUR_SETS, "scope": "the mean over the four training sets"}
    place = f"Appendix {section}" if section.startswith("B") else f"Section {section}"
    CLAIMS.append(Claim(f"S{number:02d}", place, statement, comparisons, **usual | about))


def case(where: Where) -> str:
    """Such as "Laplace, single predictor: "."""
    words = [display_name(where[column]) for column in ("architecture", "posterior") if column in where]
    words += [f"{where['predictor']} predictor"] if "predictor" in where else []
    return ", ".join(words) + ": "


def wins(
    winners: Sequence[str], rivals: Sequence[str] = (), names: Sequence[str] = (), metric: str = "auroc", **where: Any
) -> Comparison:
    """The best winner's lead over the best rival (default: every other measure). `names` puts both in words."""
    ours, theirs = names or (" or ".join(winners), "the best other measure")
    statistic = lead(winners, rivals or [name for name in DISTINCT if name not in winners], metric=metric, **where)
    words = f"{case(where)}the {metric.upper()} of {ours} minus that of {theirs}"
    return Comparison(words, statistic, margin=AUARC if metric == "auarc" else 0.005)


def orders_agree(words: str, first: Where, second: Where, reference: int, margin: float, **where: Any) -> Comparison:
    words = f"The rank correlation, over the measures, of {words}"
    return Comparison(words, same_order(first, second, **where), "equal", reference, margin)


def metrics_agree(task: str) -> list[Comparison]:
    """A good FPR95 is low, so the same order is a correlation of -1."""
    auroc, where = {"metric": "auroc"}, {"task": task, "posterior": "ensemble"}
    return [
        orders_agree(f"an ensemble's AUROC with its {name.upper()}", auroc, {"metric": name}, sign, 0.1, **where)
        for name, sign in [("aupr", 1), ("fpr95", -1)]
    ]


def all_alike(**where: Any) -> Comparison:
    statistic = spread(TU_AND_AU, posterior="laplace", metric="auroc", **where)
    words = "Laplace: the AUROC of the best TU or AU minus that of the worst"
    return Comparison(words, statistic, "equal", margin=SIMILAR, within=SHARE)


# Posterior samples

SAMPLES = "posterior-samples"
MODELS = {"single": "the single model", "average": "the average model", "sampled": "a sampled model"}


def quality(metric: str, first: str, second: str, posterior: str, **criterion: Any) -> Comparison:
    statistic = gap({"predictor": first}, {"predictor": second}, metric=metric, posterior=posterior)
    name = metric
    if metric == "nll":
        name, criterion = "NLL", {"margin": NATS, "within": ANY}
    words = f"{display_name(posterior)}: the {name} of {MODELS[first]} minus that of {MODELS[second]}"
    return Comparison(words, statistic, **criterion)


claim(
    1,
    "5.1",
    "An ensemble's average has a lower NLL and a higher accuracy than its members, on every data set.",
    quality("nll", "sampled", "average", "ensemble"),
    quality("accuracy", "average", "sampled", "ensemble"),
    table=SAMPLES,
    scope="each of the four training sets",
    each="dataset",
)
claim(
    2,
    "5.1",
    "Laplace and dropout samples have a higher NLL than the single and the average model.",
    *(quality("nll", "sampled", other, posterior) for posterior in LOCAL for other in ("single", "average")),
    table=SAMPLES,
)
claim(
    3,
    "5.1",
    "Laplace and dropout samples are less accurate than the single model.",
    *(quality("accuracy", "single", "sampled", posterior) for posterior in LOCAL),
    table=SAMPLES,
)
claim(
    4,
    "5.1",
    "With dropout, the single and the average model are about as accurate.",
    quality("accuracy", "single", "average", "dropout", claimed="equal", margin=SIMILAR),
    table=SAMPLES,
)
claim(
    5,
    "5.1",
    "With Laplace, the single model is more accurate than the average.",
    quality("accuracy", "single", "average", "laplace"),
    table=SAMPLES,
)
claim(
    6,
    "5.1",
    "With ten classes, the three posteriors give similar AU(C) and EU(C2).",
    *(
        Comparison(
            f"The mean {name}, as a share of log K for K classes: the highest posterior's minus the lowest's",
            spread(POSTERIORS, "posterior", measure=name, metric="normalised-mean"),
            "equal",
            margin=0.05,
            within=SHARE,
        )
        for name in ("AU(C)", "EU(C2)")
    ),
    table=SAMPLES,
    scope="CIFAR-10 and SVHN, each by itself",
    sets=["cifar10", "svhn"],
    each="dataset",
)
claim(
    7,
    "5.1",
    "With many classes, Laplace gives more EU than the other posteriors.",
    Comparison(
        "The mean EU(C2), as a share of log K for K classes: Laplace's minus the highest other",
        lead(["laplace"], ["ensemble", "dropout"], "posterior", measure="EU(C2)", metric="normalised-mean"),
    ),
    table=SAMPLES,
    scope="CIFAR-100 and Tiny-ImageNet, each by itself",
    sets=["cifar100", "tiny-imagenet"],
    each="dataset",
)
claim(
    8,
    "B.4",
    "ResNet-18 is the most accurate architecture and RegNet-Y the least.",
    *(
        Comparison(
            f"The accuracy of an ensemble of {display_name(better)} minus that of one of {display_name(worse)}",
            gap({"architecture": better}, {"architecture": worse}, metric="accuracy", predictor="average"),
        )
        for better, worse in zip(["resnet18", "densenet169"], OTHER_NETWORKS, strict=True)
    ),
    table=f"{SAMPLES}.architectures",
)

# Misclassification

ERRORS = "misclassification"
ROW_A = {"laplace": "TU(A3)", "dropout": "TU(A2)"}
# The paper's winners, by posterior and predictor.
BEST_AT_ERRORS = {("ensemble", name): "EU(A3)" if name == "single" else "TU(B/C3)" for name in PREDICTORS}
BEST_AT_ERRORS |= {(posterior, name): ROW_A[posterior] for posterior in LOCAL for name in PREDICTORS}
for number, predictor in [(9, "single"), (10, "average"), (11, "sampled")]:
    measure = BEST_AT_ERRORS["ensemble", predictor]
    claim(
        number,
        "5.2",
        f"With an ensemble and the {predictor} predictor, {measure} detects errors best.",
        wins([measure], task=ERRORS, posterior="ensemble", predictor=predictor),
        table=ERRORS,
    )
for number, posterior, named in [(12, "laplace", "Laplace"), (13, "dropout", "dropout")]:
    measure = ROW_A[posterior]
    claim(
        number,
        "5.2",
        f"With {named}, {measure} detects errors best, whatever predicts.",
        *(wins([measure], task=ERRORS, posterior=posterior, predictor=name) for name in PREDICTORS),
        table=ERRORS,
    )
claim(
    14,
    "5.2",
    "For errors, AUPR and FPR95 order the measures as AUROC does.",
    *metrics_agree(ERRORS),
    table=ERRORS,
    scope="the mean over the four training sets and the three predictors",
)
claim(
    15,
    "B.4",
    "The architecture hardly changes how the measures rank for errors.",
    *(
        orders_agree(
            f"ResNet-18's AUROC with {display_name(name)}'s",
            {"architecture": "resnet18"},
            {"architecture": name},
            reference=1,
            margin=0.2,
            metric="auroc",
        )
        for name in OTHER_NETWORKS
    ),
    table=f"{ERRORS}.architectures",
    scope="the mean over the four training sets and the three predictors",
)

# Selective prediction

SELECTIVE = "selective-prediction"
BEST_AUARC = {("ensemble", "single"): "TU(A3)", ("ensemble", "average"): "TU(B/C3)"}
BEST_AUARC |= {(posterior, name): ROW_A[posterior] for posterior in LOCAL for name in PREDICTORS[:2]}
for number, predictor, theirs in [(16, "single", 0.8824), (17, "average", 0.903)]:
    measure = BEST_AUARC["ensemble", predictor]
    claim(
        number,
        "5.3",
        f"With an ensemble and the {predictor} predictor, {measure} has the highest AUARC.",
        wins([measure], metric="auarc", posterior="ensemble", predictor=predictor),
        table=SELECTIVE,
        published=f"The paper's {measure} has an AUARC of {theirs:.4f}.",
    )
for number, posterior, named in [(18, "laplace", "Laplace"), (19, "dropout", "dropout")]:
    measure = ROW_A[posterior]
    claim(
        number,
        "B.2",
        f"With {named}, {measure} has the highest AUARC for the single and the average predictor.",
        *(wins([measure], metric="auarc", posterior=posterior, predictor=name) for name in PREDICTORS[:2]),
        table=SELECTIVE,
    )
OTHER_AU, AU_NAMES = ["AU(B)", "AU(C)"], ("AU(A)", "the better of AU(B) and AU(C)")
claim(
    20,
    "B.2",
    "For the single predictor, AU(A) is the best AU with Laplace and dropout, not with an ensemble.",
    *(wins(["AU(A)"], OTHER_AU, AU_NAMES, "auarc", posterior=name, predictor="single") for name in LOCAL),
    wins(OTHER_AU, ["AU(A)"], AU_NAMES[::-1], "auarc", posterior="ensemble", predictor="single"),
    table=SELECTIVE,
)

# OOD detection

OOD: dict[str, Any] = {"table": "ood-detection", "scope": "the mean over the four training sets and their OOD sets"}
EU_AND_OTHERS = ("the best EU", "the best TU or AU")


def beats_its_eu(family: str, posterior: str) -> Comparison:
    """The paper compares the parts "throughout all measures", so each EU meets the TU or AU of its own measure."""

    def partner(eu: str) -> str:
        row, column = eu[3], eu[4]
        return f"AU({row})" if family == "AU" else f"TU({'A' if row == 'A' else 'B/C'}{column})"

    return Comparison(
        f"{display_name(posterior)}: the AUROC of a measure's {family} minus that of its EU, "
        "for the measure with the smallest such lead",
        smallest_gap([(partner(eu), eu) for eu in EU], task="ood", posterior=posterior, metric="auroc"),
    )


claim(
    21,
    "5.4",
    "With an ensemble, the TU and the AU of every measure detect OOD inputs better than its EU.",
    *(beats_its_eu(family, "ensemble") for family in ("TU", "AU")),
    **OOD,
)
claim(
    22,
    "5.4",
    "With Laplace and dropout, the TU and the AU of every measure detect OOD inputs better than its EU.",
    *(beats_its_eu(family, posterior) for posterior in LOCAL for family in ("TU", "AU")),
    **OOD,
)
for number, posterior, named in [(23, "ensemble", "an ensemble"), (24, "dropout", "dropout")]:
    claim(
        number,
        "5.4",
        f"With {named}, TU(B/C2) or TU(B/C3) detects OOD inputs best.",
        wins(
            ["TU(B/C2)", "TU(B/C3)"], names=("the better of the two", "the best other"), task="ood", posterior=posterior
        ),
        **OOD,
    )
claim(25, "5.4", "With Laplace, every TU and AU detects OOD inputs about as well.", all_alike(task="ood"), **OOD)
claim(26, "5.4", "For OOD inputs, AUPR and FPR95 order the measures as AUROC does.", *metrics_agree("ood"), **OOD)
claim(
    27,
    "B.4",
    "With DenseNet-169 and RegNet-Y ensembles, AU(C) detects OOD inputs best.",
    *(wins(["AU(C)"], architecture=name) for name in OTHER_NETWORKS),
    **OOD | {"table": "ood-detection.architectures"},
)
claim(
    28,
    "5.4",
    "With dropout networks trained on Tiny-ImageNet, an EU detects CIFAR images best.",
    wins(EU, TU_AND_AU, EU_AND_OTHERS, task="ood", posterior="dropout"),
    table="ood-detection",
    scope="Tiny-ImageNet against CIFAR-10, and against CIFAR-100",
    sets=["tiny-imagenet"],
    rows=lambda table: select(table, against=["cifar10", "cifar100"]),
    each="against",
)

# Distribution shift

SHIFT: dict[str, Any] = {
    "table": "distribution-shift",
    "sets": ["cifar10"],
    "scope": "the mean over CIFAR-10's corruptions",
}
claim(
    29,
    "B.5",
    "With an ensemble, EU detects shifts of severity 2 to 4 better than TU and AU.",
    wins(EU, TU_AND_AU, EU_AND_OTHERS, posterior="ensemble", severity=[2, 3, 4]),
    **SHIFT,
)
claim(
    30,
    "B.5",
    "With an ensemble, EU is as good as TU and AU at severity 5.",
    Comparison(
        "Ensemble: the AUROC of the best EU minus that of the best TU or AU",
        lead(EU, TU_AND_AU, posterior="ensemble", metric="auroc", severity=5),
        "equal",
        margin=SIMILAR,
    ),
    **SHIFT,
)
claim(
    31,
    "B.5",
    "With Laplace, every TU and AU detects shifts about as well, at every severity.",
    all_alike(),
    **SHIFT,
    each="severity",
)

# Adversarial examples

ATTACKS = "adversarial"


def rise(task: str, measure: str, posterior: str, **criterion: Any) -> Comparison:
    words = f"{display_name(posterior)}: the mean {measure} after the attack minus that before, in nats"
    statistic = level(task=task, measure=measure, posterior=posterior, metric="mean-rise")
    return Comparison(words, statistic, margin=NATS, within=ANY, **criterion)


claim(
    32,
    "B.6",
    "FGSM raises AU(A) and AU(B).",
    *(rise("fgsm", measure, name) for name in POSTERIORS for measure in ("AU(A)", "AU(B)")),
    table=ATTACKS,
)
claim(
    33,
    "B.6",
    "With an ensemble, a TU or AU of rows B and C detects FGSM best.",
    wins(
        ["TU(B/C1)", "TU(B/C2)", "TU(B/C3)", "AU(C)"],
        names=("the best of these", "the best other measure"),
        task="fgsm",
        posterior="ensemble",
    ),
    table=ATTACKS,
)
claim(
    34, "B.6", "PGD lowers AU(A).", *(rise("pgd", "AU(A)", name, claimed="below") for name in POSTERIORS), table=ATTACKS
)
claim(
    35,
    "B.6",
    "With an ensemble, all measures but TU(A1) and AU(A) detect PGD better than chance.",
    Comparison(
        "Ensemble: the AUROC of the worst of them",
        worst([m for m in DISTINCT if m not in ("TU(A1)", "AU(A)")], task="pgd", posterior="ensemble", metric="auroc"),
        reference=0.5,
        within=SHARE,
    ),
    table=ATTACKS,
)
claim(
    36,
    "B.6",
    "With Laplace and dropout, every measure detects PGD worse than chance.",
    *(
        Comparison(
            f"{display_name(name)}: the AUROC of the best measure",
            best(DISTINCT, task="pgd", posterior=name, metric="auroc"),
            "below",
            reference=0.5,
            within=SHARE,
        )
        for name in LOCAL
    ),
    table=ATTACKS,
)
claim(
    37,
    "B.6",
    "If low uncertainty is taken as the sign of PGD, AU(A) detects it best.",
    *(wins(["AU(A)"], task="pgd-flipped", posterior=name) for name in POSTERIORS),
    table=ATTACKS,
)
