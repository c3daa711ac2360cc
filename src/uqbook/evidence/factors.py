"""What the ranking of the measures depends on: each arm's scores, and what we expect of it.

The expectations were fixed before any changed arm was trained. Those of sharper logits are only checks: we had seen
trials and the first run.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import pandas as pd
import torch

from uqbook.evidence import published, showing
from uqbook.evidence.claims.criteria import Comparison, as_expectations
from uqbook.evidence.claims.judging import evaluate, gap
from uqbook.evidence.intervals import difference, select
from uqbook.evidence.names import display_name
from uqbook.evidence.scoring import AUROC, measure_table, separate

TABLES = [f"ood-detection.{topic}" for topic in ("base", "length", "optimiser", "network")]
SHARPER = 2.5
ARM = ("arm", "optimiser", "epochs", "factor")
# Each is judged by itself, and the first is primary: the scores against SVHN change far more from run to run.
AGAINST = ["cifar100", "svhn"]
LEAD, AGREEMENT = "lead", "rank-correlation"
CELLS = [{"against": against, "metric": metric} for against, metric in product(AGAINST, (LEAD, AGREEMENT))]
# Both outcomes lie between -1 and 1.
CHANGE_RANGE = (-2, 2)

# What is changed, in words and as rows, and how entropy's lead over mutual information should answer.
CHANGES: list[tuple[str, dict[str, Any], Any]] = [
    ("Sharper logits", {"factor": SHARPER}, "below"),
    ("Longer training", {"arm": "longer"}, "below"),
    ("Shorter training", {"arm": "shorter"}, "above"),
    ("Another optimiser", {"arm": "other-optimiser"}, "equal"),
    ("Another network", {"arm": "other-network"}, "equal"),
    ("Paper's recipe, cut short", {"arm": "papers-recipe"}, "below"),
]
OPPOSITE: dict[str, Any] = {"below": "above", "above": "below", "equal": "equal"}
EXPECTED = {"below": "falls", "above": "rises", "equal": "stays"}


def scores(logits: Mapping[str, torch.Tensor], labels: Mapping[str, torch.Tensor], resamples: int) -> pd.DataFrame:
    """One ensemble's AUROCs and its members' quality, unscaled and sharpened. `labels` has "training" and "test"."""
    right = {name: (logits[name].argmax(-1) == y[:, None]).double().mean().item() for name, y in labels.items()}
    tables = []
    for factor in (1, SHARPER):
        familiar = measure_table(factor * logits["test"])
        for name in (name for name in logits if name not in labels):
            found = separate(familiar, measure_table(factor * logits[name]), resamples, AUROC)
            tables.append(found.assign(against=name, factor=factor))
        confidence = (factor * logits["test"].double()).softmax(-1).amax(-1).mean().item()
        quality = {"training-accuracy": right["training"], "accuracy": right["test"], "confidence": confidence}
        tables.append(pd.DataFrame({"metric": list(quality), "value": list(quality.values()), "factor": factor}))
    return pd.concat(tables)


def outcomes(table: pd.DataFrame) -> pd.DataFrame:
    """Entropy's lead over mutual information and, where the paper has the cell, the rank correlation with it."""
    auroc = select(table, metric="auroc").assign(task="ood")
    lead = difference(auroc, "TU(B/C2)", "EU(C2)").drop(columns="differences").assign(metric=LEAD)
    agreement = published.rank_correlations(auroc, by=ARM)
    return pd.concat([lead, agreement] if len(agreement) else [lead], ignore_index=True)


def recipes(table: pd.DataFrame) -> pd.Series:
    """Each row's arm, in words."""
    optimisers = table["optimiser"].map({"sgd": "SGD", "adam": "Adam", "muon": "Muon"})
    epochs = table["epochs"].map(", {} epochs".format) + table["arm"].map({"papers-recipe": ",\nwide crops"}).fillna("")
    return table["architecture"].map(display_name) + ",\n" + optimisers + epochs


def quality(table: pd.DataFrame) -> pd.DataFrame:
    """Each arm's recipe, and how well its members do."""
    names = {"base": "Unchanged"} | {rows["arm"]: words for words, rows, _ in CHANGES if "arm" in rows}
    metrics = {"training-accuracy": "Train", "accuracy": "Test", "confidence": "Confidence"}
    rows = select(table, factor=1, metric=list(metrics)).assign(recipe=recipes)
    found = showing.crosstab(rows, ["arm", "recipe"], "metric").reset_index("recipe").loc[list(names)]
    columns = metrics | {"recipe": "Recipe"}
    return found[list(columns)].rename(index=names, columns=columns).reset_index(names="Arm")


def expectations(against: str, metric: str) -> list[Comparison]:
    """The paper's networks are sure of themselves, so whatever shrinks the lead should bring its order nearer."""
    base, made = {"arm": "base", "factor": 1}, []
    for words, rows, claimed in CHANGES:
        change = gap(base | rows, base, metric=metric, against=against)
        if metric == LEAD:
            made.append(Comparison(words, change, claimed, within=CHANGE_RANGE))
        else:
            made.append(Comparison(words, change, OPPOSITE[claimed], margin=0.1, within=CHANGE_RANGE))
    return made


def judged(found: pd.DataFrame) -> pd.DataFrame:
    """How each change moves each of the `outcomes`, and whether as expected."""
    rows = [
        as_expectations([comparison], found).assign(**cell, expected=EXPECTED[comparison.claimed])
        for cell in CELLS
        for comparison in expectations(**cell)
    ]
    return pd.concat(rows, ignore_index=True).rename(columns={"expectation": "change"})


def more_members(found: pd.DataFrame, whole: pd.DataFrame) -> pd.DataFrame:
    """How the base's `outcomes` move with the AUROCs of the `whole` ensemble that it is a part of. Not planned."""
    base = select(found, arm="base", factor=1)
    recipe = {column: base[column].iloc[0] for column in ("optimiser", "epochs")}
    whole = select(whole, factor=1, run=base["run"].unique().tolist()).assign(arm="whole", **recipe)
    both = pd.concat([base, outcomes(whole)], ignore_index=True)
    moves = [evaluate(gap({"arm": "whole"}, {"arm": "base"}, **cell), both, CHANGE_RANGE) for cell in CELLS]
    rows = [cell | move._asdict() for cell, move in zip(CELLS, moves, strict=True)]
    return pd.DataFrame(rows).assign(change="More members")


def verdicts(changes: pd.DataFrame) -> pd.DataFrame:
    """The verdicts of `judged`, with a column for each OOD set."""
    expected = changes["metric"].map({LEAD: "Lead ", AGREEMENT: "Correlation "}) + changes["expected"]
    rows = changes.assign(Change=changes["change"], Expected=expected, against=changes["against"].map(display_name))
    found = rows.pivot(index=["Change", "Expected"], columns="against", values="verdict")
    return found.loc[rows["Change"].unique()].rename_axis(columns=None)
