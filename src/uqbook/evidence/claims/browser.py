"""The data behind every claim as one table, in a reader's words, for the live figure on the Claims page."""

from collections.abc import Callable

import pandas as pd

from uqbook.evidence import published, records
from uqbook.evidence.claims import counted, official_corruptions
from uqbook.evidence.claims.active_learning import ROUNDS
from uqbook.evidence.contest import PRIMARY
from uqbook.evidence.intervals import complete_runs, summarise
from uqbook.evidence.names import NAMES, display_name

MENUS = ["task", "metric", "posterior", "architecture", "dataset", "against", "predictor", "severity", "setting"]
MEAN = "All (mean)"
TASKS = {
    "ood": "OOD detection",
    "ood-architectures": "OOD detection, by architecture",
    "misclassification": "Finding errors",
    "misclassification-architectures": "Finding errors, by architecture",
    "selective-prediction": "Selective prediction",
    "quality": "Quality of the samples",
    "quality-architectures": "Quality, by architecture",
    "shift": "Distribution shift",
    "fgsm": "FGSM attack",
    "pgd": "PGD attack",
    "pgd-flipped": "PGD attack, flagged by low uncertainty",
    "active-learning": "Active learning",
    "ood-ambiguous": "Softmax entropy on ambiguous digits",
    "entropy-spread": "The spread of softmax entropy",
    "line": "Networks on a line",
    "ood-noise": "OOD detection with noisy digits",
    "ood-primary": "Entropy against mutual information on digits",
    "ood-contest": "OOD detection, by ensemble size",
}
METRICS = {
    **{name: name.upper() for name in ["auroc", "aupr", "fpr95", "auarc", "nll"]},
    "mean-rise": "Rise of the mean, in nats",
    "normalised-mean": "Mean, as a share of its bound",
    "mean": "Mean, in nats",
    "success": "Share of attacks that succeed",
    "training-accuracy": "Accuracy on the training images",
    "range of means": "Range of the members' mean entropies",
    "variance": "Variance on OOD inputs",
    "variance in distribution": "Variance on familiar inputs",
    "median information": "Median mutual information",
    "median ratio": "Median ratio of the variance to its bound",
    "violations": "Share of inputs that violate the bound",
    "slight violations": "Share of violations within 1%",
    "total variation": "Share of the histograms that does not overlap",
}


def _shifts(record: records.Record) -> pd.DataFrame:
    against = "CIFAR-10-C" if official_corruptions(record) else "Stand-in corruptions"
    return record.table.assign(against=against)


def _active_learning(record: records.Record) -> pd.DataFrame:
    sets = record.table.query("metric == 'accuracy'").groupby("dataset", sort=False)
    return pd.concat(
        rows[inside(rows["labels"])].assign(setting=when.capitalize())
        for _, rows in sets
        for when, inside in ROUNDS.items()
    )


def _dirty_mnist(record: records.Record) -> pd.DataFrame:
    """Its column `dataset` names the familiar test digits; all its networks learn from Dirty-MNIST."""
    rows = record.table
    return rows.assign(
        setting="Tested on " + rows["dataset"].map(display_name), dataset="dirty-mnist", measure="", predictor=""
    )


def _one_softmax(record: records.Record) -> pd.DataFrame:
    return record.table[~record.table["metric"].str.startswith("pairs")]


def _line(record: records.Record) -> pd.DataFrame:
    places = {"gap": "Away from the data", "ambiguous": "At ambiguous labels", "clear": "At clear labels"}
    return record.table.assign(task="line", metric="mean", setting=record.table["region"].map(places))


def _noise(record: records.Record) -> pd.DataFrame:
    rows = record.table.query(
        "test_judges == 'lenet' and training_judges in ['', 'lenet'] and test_share in [0, 0.5, 1]"
    )
    kinds = rows["noise"].map({"none": "noise", "ambiguity": "ambiguous", "labels": "random labels"})
    training = rows["training_share"].map("Training {:.0%} ".format) + kinds
    return rows.assign(dataset="Digits", setting=training + rows["test_share"].map(", test {:.0%} ambiguous".format))


def _contest(record: records.Record) -> pd.DataFrame:
    """The cells that claims speak of. The chapter's map has the others."""
    rows = record.table.query(
        "metric == 'auroc' and training in ['clean', 'filtered'] and test in ['clean', 'filtered']"
    )
    rows = rows[rows["epochs"] == PRIMARY["epochs"]]
    corrected = rows["estimator"].map({"plain": "", "corrected": ", bias corrected"})
    test = rows["test"].map({"clean": "tested on clean digits", "filtered": "tested on ambiguous digits"})
    return rows.assign(
        dataset=rows["training"].map({"clean": "mnist", "filtered": "dirty-mnist"}),
        setting=rows["members"].map("{} members, ".format) + test + corrected,
    )


def _as_it_is(record: records.Record) -> pd.DataFrame:
    return record.table


SHAPES: dict[str, Callable[[records.Record], pd.DataFrame]] = {
    **{
        chapter + part: _as_it_is
        for chapter in ["ood-detection", "misclassification", "posterior-samples"]
        for part in ["", ".architectures"]
    },
    "selective-prediction": _as_it_is,
    "distribution-shift": _shifts,
    "adversarial": _as_it_is,
    "active-learning": _active_learning,
    "dirty-mnist": _dirty_mnist,
    "one-softmax": _one_softmax,
    "one-softmax.line": _line,
    "which-paper": _noise,
    "which-paper.primary": _contest,
    "which-paper.contest": _contest,
}


def browsable(profile: str) -> pd.DataFrame:
    """`MENUS`, measure, ours, low, high and published, from whichever of the claims' tables are recorded."""
    tables = []
    for name, shape in SHAPES.items():
        if record := records.load(name, profile):
            table = shape(counted(name, record))  # as on the cards
            if len(table):
                tables.append(_summary(table))
    rows = pd.concat(tables)
    rows["metric"] = rows["metric"].map(lambda name: METRICS.get(name, name.capitalize()))
    rows["predictor"] = rows["predictor"].str.capitalize()
    names = dict.fromkeys(["posterior", "architecture", "dataset", "against", "measure"], NAMES)
    return rows.replace({"task": TASKS, **names}).rename(columns={"value": "ours"}).reset_index(drop=True)


def _summary(table: pd.DataFrame) -> pd.DataFrame:
    keys = [*MENUS, "measure"]
    rows = table.reindex(columns=[*keys, "run", "resample", "value"], fill_value="").astype(dict.fromkeys(keys, str))
    rows = rows.assign(published=published.values_for(rows)).reset_index(drop=True)
    # A score that belongs to no measure compares the predictors, or else the networks.
    for column in ["predictor", "architecture"]:
        unnamed = rows["measure"] == ""
        rows.loc[unnamed, "measure"] = rows[column].str.capitalize() if column == "predictor" else rows[column]
        rows.loc[unnamed, column] = ""
    means = []
    if table["task"].iloc[0] in ("ood", "ood-architectures"):
        means = [rows.assign(against=MEAN)]
    if table["task"].iloc[0] != "active-learning":
        several = rows.groupby("architecture")["dataset"].transform("nunique") > 1
        # A run that only some sets have would count as a mean over all of them.
        means.append(complete_runs((means[0] if means else rows)[several]).assign(dataset=MEAN))
    rows = pd.concat([rows, *means], ignore_index=True)
    theirs = rows.groupby(keys, sort=False)["published"].mean(skipna=False).reset_index()
    return summarise(rows, keys).dropna(subset="value").merge(theirs)
