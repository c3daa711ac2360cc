"""Words and small tables about recorded results, for the chapters to show."""

import functools
from collections.abc import Iterable
from typing import Any

import pandas as pd

from uqbook.evidence import published
from uqbook.evidence.claims import Judged, at_other_profiles, judging, verdicts
from uqbook.evidence.claims.cards import ON_THEIR_FIGURES
from uqbook.evidence.intervals import select, summarise
from uqbook.evidence.names import display_name


def error_bars(table: pd.DataFrame) -> str:
    """A sentence that says what the intervals of `summarise(table, ...)` mean."""
    runs, resamples = table["run"].nunique(), table["resample"].max()
    if "dataset" in table and (counts := table.groupby("dataset")["run"].nunique()).nunique() > 1:
        single = " and for one run from resamples of the inputs" if resamples else " where there are several"
        ending = single if counts.min() == 1 else ""
        return f"{runs_on_each_set(table)} Intervals are 95%, for the mean of the runs{ending}."
    if runs > 1:
        return f"Intervals are 95% for the mean of {runs} independent runs."
    if resamples:
        return f"Intervals are 95% from {resamples} bootstrap resamples of the inputs, in one run."
    return "One run, without intervals."


def runs_on_each_set(table: pd.DataFrame) -> str:
    """A sentence that counts the runs. They are recorded one training set at a time, so the counts may differ."""
    runs = table.groupby("dataset", sort=False)["run"].nunique()
    counts = [
        f"{'one run' if number == 1 else f'{number} runs'} on {'each of ' * (len(sets) > 1)}{_listed(sets.index)}"
        for number, sets in reversed(list(runs.groupby(runs)))
    ]
    return f"From {', and '.join(counts)}."


def _listed(names: Iterable[str]) -> str:
    *others, last = map(display_name, names)
    return f"{', '.join(others)}{' and ' * bool(others)}{last}"


def plus_minus(summary: pd.DataFrame, digits: int = 3) -> pd.Series:
    """Each value with half the length of its interval."""
    rows = zip(summary["value"], (summary["high"] - summary["low"]) / 2, strict=True)
    words = [f"{value:z.{digits}f}" + ("" if pd.isna(half) else f" ± {half:.{digits}f}") for value, half in rows]
    return pd.Series(words, index=summary.index)


def crosstab(table: pd.DataFrame, rows: str | list[str], columns: str, digits: int = 3) -> pd.DataFrame:
    """Means with their intervals, as text, in the table's own order."""
    rows = [rows] if isinstance(rows, str) else rows
    summary = summarise(table, [*rows, columns])
    cells = summary.assign(value=plus_minus(summary, digits))
    return cells.pivot_table("value", rows, columns, aggfunc="first", sort=False).rename_axis(columns=None)


def beside_published(table: pd.DataFrame, by: str) -> pd.DataFrame:
    """by, measure, published, value, low and high, for the cells that were published.

    Each training set counts once, as in the paper's means, however many of its OOD sets were published.
    """
    keys = list(dict.fromkeys([by, "dataset", "measure", "metric", "run", "resample"]))
    both = published.beside(table).groupby(keys, sort=False, as_index=False)[["value", "published"]].mean()
    theirs = both.drop_duplicates(keys[:-2]).groupby([by, "measure"])["published"].mean()
    return summarise(both, [by, "measure"]).merge(theirs.reset_index())


def same_order(both: pd.DataFrame) -> pd.Series:
    """The rank correlation of our means with the published ones, in each group of `beside_published`."""
    groups = both.groupby(both.columns[0], sort=False)
    return pd.Series({name: part["value"].corr(part["published"], method="spearman") for name, part in groups})


def order_by_metric(table: pd.DataFrame) -> pd.Series:
    """The rank correlation, over an ensemble's measures, of each metric with the AUROC: the mean over the runs."""
    orders = {name: judging.same_order({"metric": "auroc"}, {"metric": name}) for name in ["aupr", "fpr95"]}
    rows = select(table, posterior="ensemble")
    return pd.Series({name: judging.evaluate(order, rows).value for name, order in orders.items()})


def over_sets(table: pd.DataFrame) -> str:
    """A sentence that names the training sets of a mean, and one on its intervals."""
    return f"The mean over {_listed(table['dataset'].unique())}. {error_bars(table)}"


def nearness(table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """How near our ensembles' AUROCs are to the published ones: in level, in entropy's lead, and in order.

    A group that was not published keeps its row, with gaps for the paper.
    """
    ours = select(table, posterior="ensemble", metric="auroc", resample=0)
    both = ours.assign(published=published.values_for(ours))
    means = both.groupby([*by, "measure"], sort=False)[["value", "published"]].mean()
    level = means.groupby(by, sort=False).mean()
    lead = means.xs("TU(B/C2)", level="measure") - means.xs("EU(C2)", level="measure")
    columns = {
        ("AUROC", "ours"): level["value"],
        ("AUROC", "paper"): level["published"],
        ("Lead", "ours"): lead["value"],
        ("Lead", "paper"): lead["published"],
        ("Order", ""): published.rank_correlations(both).groupby(by)["value"].mean(),
        ("Runs", ""): both.groupby(by)["run"].nunique(),
    }
    return pd.DataFrame(columns, level.index).rename(index=display_name).rename_axis([None] * len(by))


def claims_of(chapter: str) -> pd.DataFrame:
    """The verdicts at `cpu` on this chapter's claims. Whatever else is known stands beside them, in its own column."""
    table = verdicts(["cpu"], chapter)
    shown = table[["id", "statement", "verdict"]].rename(columns={"statement": "claim"})
    shown["verdict"] = [each.verdict + " (a tie)" * each.is_tie for each in table["judged"]]
    beside = {"on the paper's figures": table["published_verdict"].map(ON_THEIR_FIGURES)}
    for heading, earlier in {"earlier runs (not counted)": True, "so far (not counted)": False}.items():
        beside[heading] = table["judged"].map(functools.partial(_not_counted, earlier=earlier))
    beside |= {str(heading): table["id"].map(column) for heading, column in at_other_profiles(chapter).items()}
    return shown.assign(**{heading: column for heading, column in beside.items() if column.notna().any()})


def _not_counted(judged: Judged, earlier: bool) -> str | None:
    evidence = judged.evidence
    if evidence is None or evidence.counts or evidence.earlier != earlier:
        return None
    return evidence.verdict + " on CIFAR-10" * evidence.cifar10_only


def winners(table: pd.DataFrame, by: list[str], digits: int = 3) -> pd.DataFrame:
    """The best measure and its score in each group, with a column for each metric. Ties go to the first listed."""
    means = summarise(table, [*by, "metric", "measure"]).dropna(subset="value")
    merit = means["value"].where(means["metric"] != "fpr95", -means["value"])
    best = means.loc[merit.groupby([means[column] for column in [*by, "metric"]], sort=False).idxmax()]
    score = best["value"].map(lambda value: f" {value:.{digits}f}")
    cells = best.assign(value=best["measure"] + score, metric=best["metric"].str.upper())
    return cells.pivot_table("value", by, "metric", aggfunc="first", sort=False).rename_axis(columns=None)


def beside_their_winners(
    table: pd.DataFrame, theirs: dict[tuple[str, str], str], metric: str, digits: int = 3
) -> pd.DataFrame:
    """`winners` by posterior and predictor, and our score for the measure that wins in the paper."""
    by = ["posterior", "predictor"]
    named = pd.DataFrame(
        [(*cell, measure, metric) for cell, measure in theirs.items()], columns=[*by, "measure", "metric"]
    )
    found = winners(table, by, digits)
    found.insert(1, "The paper's winner", winners(table.merge(named), by, digits)[metric.upper()])
    return found.rename(index=display_name, level=0).rename_axis([None, None])


def setups(profiles: dict[str, dict[str, Any]]) -> pd.DataFrame:
    """The settings of the study "classifiers" in words, with a column for each profile."""

    def describe(sizes: dict[str, Any]) -> dict[str, str]:
        network, recipe = sizes["network"], sizes["recipe"]
        crops = f"shifts of up to {recipe['shift']} px, and " if recipe.get("shift") else ""
        width, stride = network.get("width", 1), network.get("stem_stride", 1)
        smaller = f", at {width:.0%} of its width" * (width != 1) + f", first stride {stride}" * (stride != 1)
        exceptions = "".join(f" ({n} on {display_name(name)})" for name, n in sizes.get("epochs_on", {}).items())
        return {
            "Training sets": ", ".join(map(display_name, sizes["datasets"])),
            "Training images": count(sizes["training_images"]),
            "Images of each OOD set": count(sizes["ood_images"]),
            "Network": display_name(network["architecture"]) + smaller,
            "Optimiser": f"{recipe['optimiser']}, rate {recipe['learning_rate']}, {recipe['schedule']} schedule",
            "Epochs": f"{recipe['epochs']}{exceptions}, in batches of {recipe['batch_size']}",
            "Weights kept": f"best on a held-out {recipe['held_out']:.0%}" if recipe.get("keep_best") else "last",
            "Augmentation": f"{crops}flips",
            "Dropout network": f"rate {sizes['dropout']['rate']}, {sizes['dropout']['epochs']} epochs",
            "Samples": str(sizes["samples"]),
            "Runs planned": str(sizes["runs"]),
        }

    return pd.DataFrame({name: describe(sizes) for name, sizes in profiles.items()})


def side_study(settings: dict[str, Any]) -> str:
    """A sentence on the size of the comparison of architectures."""
    sizes = settings["classifiers"]["architectures"]
    return (
        f"Ensembles of {sizes['samples']}, trained for {sizes['recipe']['epochs']} epochs on "
        f"{count(sizes['training_images'])} training images, "
        f"and scored on {count(sizes['images'])} test images of each set."
    )


def count(images: int) -> str:
    """A profile writes 0 for all of them."""
    return f"{images:,}" if images else "all"
