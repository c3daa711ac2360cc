"""The tasks of "Language models", and what was predicted of them before the recorded run.

One trial, with about a hundred positives, suggested that entropy finds wrong tokens, and that mutual information finds
the errors which a larger model does not make. Every comparison here was fixed before the run that tests it, and so
was every task but the last.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import uqbook
from uqbook.evidence.claims.criteria import Comparison
from uqbook.evidence.claims.judging import evaluate, gap, level
from uqbook.evidence.intervals import SHARE, select
from uqbook.lab.datasets.texts import ENGLISH, packed

ENTROPY, INFORMATION = "TU(B/C2)", "EU(C2)"
DOUBT = "1 - confidence"  # of the single model: one minus its highest probability
SCORES = [*uqbook.MEASURES, DOUBT]
MAIN = [ENTROPY, "AU(C)", INFORMATION, DOUBT]  # those that are also scored in each domain alone
SHIFTS = [("speeches", "novel"), ("speeches", "manual"), ("speeches", "german"), ("manual", "german")]
# The tokens of English that each task ranks, and the positives among them. The trial does not say whether it set
# fixable errors against all tokens or against the other errors, so both are tested.
TASKS = {
    "wrong": ("document >= 0", "wrong"),
    "fixable": ("document >= 0", "wrong & ~`large wrong`"),
    "fixable error": ("wrong", "~`large wrong`"),
    "fixable or spoilt": ("wrong != `large wrong`", "wrong"),
}
LEAST_POSITIVES = 2000


def _hypotheses() -> Iterator[tuple[str, Comparison]]:
    """All are about dropout, on the three English domains together. "At chance" is within 0.05 of 0.5."""
    entropy, information = {"measure": ENTROPY}, {"measure": INFORMATION}
    statistic = gap(entropy, information, question="wrong", metric="auroc")
    yield "wrong", Comparison("Entropy minus mutual information", statistic)
    for task in ("fixable", "fixable error"):
        plain, matched = ({"question": task, "metric": metric} for metric in ("auroc", "matched-auroc"))
        yield task, Comparison("Entropy", level(**entropy, **plain), "equal", 0.5, 0.05, SHARE)
        yield task, Comparison("Mutual information", level(**information, **plain), "above", 0.5, 0.02, SHARE)
        yield task, Comparison("Mutual information minus entropy", gap(information, entropy, **plain))
        statistic = level(**information, **matched)
        yield task, Comparison("Mutual information, confidence matched", statistic, "above", 0.5, 0.02, SHARE)


HYPOTHESES = list(_hypotheses())


def verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """Each hypothesis with its 95% interval, and the verdict by the rule of the book's claims."""
    rows, table = [], select(table, posterior="dropout", dataset="english")
    for task, comparison in HYPOTHESES:
        found = evaluate(comparison.statistic, table, comparison.within)
        rows.append((task, comparison.words, comparison.needs, *found, comparison.verdict(found)))
    return pd.DataFrame(rows, columns=["question", "statistic", "needs", "value", "low", "high", "verdict"])


def weighted_auroc(scores: np.ndarray, positive: np.ndarray, weights: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The chance that a positive outscores a negative *of its own stratum*, for each row of `weights`.

    A weight says how often a token occurs in a resample, so one sort serves all resamples. NaN if there is no pair.
    """
    order = np.lexsort((scores, strata))
    scores, positive, strata, weights = scores[order], positive[order], strata[order], weights[:, order]
    new_stratum = np.r_[True, strata[1:] != strata[:-1]]
    ties = np.flatnonzero(new_stratum | np.r_[True, scores[1:] != scores[:-1]])
    positives, negatives = (np.add.reduceat(weights * side, ties, axis=1) for side in (positive, ~positive))
    starts = np.flatnonzero(new_stratum[ties])
    before = negatives.cumsum(1) - negatives
    all_positives, all_negatives = (np.add.reduceat(each, starts, axis=1) for each in (positives, negatives))
    won = (positives * (before + negatives / 2)).sum(1) - (all_positives * before[:, starts]).sum(1)
    with np.errstate(invalid="ignore"):
        return won / (all_positives * all_negatives).sum(1)


def confidence_strata(tokens: pd.DataFrame) -> np.ndarray:
    """Tokens of one domain, one tenth of the single model's confidence, and one fifth of its entropy within that."""
    strata = tokens["domain"]
    for column, count in (("confidence", 10), ("AU(A)", 5)):
        bins = np.ceil(count * tokens[column].groupby(strata).rank(pct=True))
        strata = tokens.groupby([strata, bins]).ngroup()
    return strata.to_numpy()


def document_weights(rows: pd.DataFrame, resamples: int) -> np.ndarray:
    """(1 + resamples, rows): ones, then how often each row's document is drawn from among those of its domain."""
    weights = np.ones((1 + resamples, len(rows)))
    for domain, places in rows.groupby("domain").indices.items():
        documents, each = np.unique(rows["document"].to_numpy()[places], return_inverse=True)
        rng, count = np.random.default_rng(list(str(domain).encode())), len(documents)
        weights[1:, places] = rng.multinomial(count, np.full(count, 1 / count), size=resamples)[:, each]
    return weights


def score_tokens(tokens: pd.DataFrame, resamples: int) -> pd.DataFrame:
    """The AUROC of every score in every task, with a bootstrap over documents."""
    tables = []
    for posterior, own in tokens.assign(**{DOUBT: 1 - tokens["confidence"]}).groupby("posterior", sort=False):
        for dataset, domains in {"english": ENGLISH, **{name: [name] for name in ENGLISH}}.items():
            rows = own[own["domain"].isin(domains)]
            weights, names = document_weights(rows, resamples), SCORES if dataset == "english" else MAIN
            for question, (ranked, positive) in TASKS.items():
                kept = np.asarray(rows.eval(ranked))
                table = _scored(rows[kept], np.asarray(rows.eval(positive))[kept], weights[:, kept], names, True)
                tables.append(table.assign(posterior=posterior, dataset=dataset, against="", question=question))
        documents = own.groupby(["domain", "document"])[SCORES].mean().reset_index()
        for dataset, against in SHIFTS:
            rows = documents[documents["domain"].isin([dataset, against])]
            table = _scored(rows, (rows["domain"] == against).to_numpy(), document_weights(rows, resamples), SCORES)
            tables.append(table.assign(posterior=posterior, dataset=dataset, against=against, question="shift"))
    return pd.concat(tables, ignore_index=True).assign(predictor="single", run=0)


def _scored(
    rows: pd.DataFrame, positive: np.ndarray, weights: np.ndarray, names: list[str], matched: bool = False
) -> pd.DataFrame:
    strata = {"auroc": np.zeros(len(rows))} | ({"matched-auroc": confidence_strata(rows)} if matched else {})
    values = {
        (metric, name): pd.Series(weighted_auroc(rows[name].to_numpy(), positive, weights, within))
        for metric, within in strata.items()
        for name in names
    }
    return pd.concat(values, names=["metric", "measure", "resample"]).rename("value").round(4).reset_index()


def domains(tokens: pd.DataFrame) -> pd.DataFrame:
    """The counts, and the means of the three entropies, for each posterior and domain."""
    fixable = np.asarray(tokens.eval(TASKS["fixable"][1]))
    rows = tokens.assign(fixable=fixable).groupby(["posterior", "domain"], sort=False)
    counts = rows["document"].agg(documents="nunique", tokens="size")
    sums, means = rows[["wrong", "large wrong", "fixable"]].sum(), rows[[ENTROPY, "AU(C)", INFORMATION]].mean()
    return pd.concat([counts, sums, means], axis=1).reset_index()


def first_passages(tokens: pd.DataFrame) -> pd.DataFrame:
    """The tokens of the first passage of each domain, under dropout."""
    return select(tokens, posterior="dropout", document=0).round(4)


def with_text(passages: pd.DataFrame) -> pd.DataFrame:
    """Each token's characters and outcome. A character that is spread over several tokens goes to the first."""
    starts = passages.groupby(["domain", "document"])["end"].shift(fill_value=0)
    places = zip(passages["domain"], passages["document"], starts, passages["end"], strict=True)
    return passages.assign(
        text=passages["domain"].str.capitalize(),
        token=[list(packed()[domain].values())[document][start:end] for domain, document, start, end in places],
        outcome=np.select([~passages["wrong"], ~passages["large wrong"]], ["right", "fixable"], "wrong"),
    )
