"""The measures beside many votes for each image: what they follow, how alike they are, and what they detect."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy import special, stats

import uqbook
from uqbook.evidence.scoring import AUROC, measure_table, separate

VOTE_ENTROPY, DIVERGENCE, DISTANCE = "entropy of the votes", "divergence from the votes", "distance from the votes"
CEILING = "ceiling"
DISPUTED = 0.1  # the share of the images, those with the highest entropy of the votes
# Each EU with the AU of its row. EU(B2) is 0.
PAIRS = {name: f"AU({name[3]})" for name in uqbook.MEASURES if name.startswith("EU")}


def divergence(probs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """KL(average model || votes). One more vote, spread over all classes, keeps it finite."""
    padded = counts + 1 / counts.shape[1]
    return uqbook.decompose(probs=probs, truth=(padded / padded.sum(1, keepdims=True))[:, None])["EU(B1)"]


def distance(probs: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The same under the Brier rule: a squared distance, which needs no added vote."""
    shares = counts / counts.sum(1, keepdims=True)
    return uqbook.decompose(probs=probs, truth=shares[:, None], rule="brier")["EU(B1)"]


def vote_entropy(counts: np.ndarray) -> np.ndarray:
    # Sorted, so that rounding does not break the ties between equal votes for other classes.
    return stats.entropy(np.sort(counts), axis=1)


def halves(counts: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each image's votes, dealt at random into two heaps."""
    first = np.array([rng.multivariate_hypergeometric(row, row.sum() // 2) for row in counts])
    return first, counts - first


def ceiling(between_halves: float) -> float:
    """The correlation that the truth itself would have with all the votes, by the Spearman-Brown formula."""
    return float(np.sqrt(2 * between_halves / (1 + between_halves))) if between_halves > 0 else 0.0


def scores(logits: np.ndarray, counts: np.ndarray, ood: Mapping[str, np.ndarray], resamples: int) -> pd.DataFrame:
    """Rows of task, against, inputs, measure, metric, resample and value. Resamples draw the images again."""
    rng, measures = np.random.default_rng(0), measure_table(logits)
    probs, heaps = special.softmax(logits.astype(float), axis=-1), halves(counts, rng)
    targets: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        VOTE_ENTROPY: vote_entropy,
        DIVERGENCE: partial(divergence, probs),
        DISTANCE: partial(distance, probs),
    }
    of_votes = {name: [target(votes) for votes in (counts, *heaps)] for name, target in targets.items()}
    columns = measures.assign(**{f"{name} {n}": v for name, own in of_votes.items() for n, v in enumerate(own)})
    rows = []
    for resample in range(resamples + 1):
        drawn = columns.iloc[rng.integers(len(columns), size=len(columns))] if resample else columns
        rows += [(*row, resample) for row in _correlations(drawn.rank().corr())]
    table = pd.DataFrame(rows, columns=["task", "against", "measure", "value", "resample"])
    tables = [table.assign(inputs="all", metric="rank-correlation")]
    for name, chosen in kinds_of_image(counts).items():
        for against, strange in ood.items():
            found = separate(measures[chosen], measure_table(strange), resamples, AUROC)
            tables.append(found.assign(task="ood-disputed", against=against, inputs=name))
    return pd.concat(tables)


def kinds_of_image(counts: np.ndarray) -> dict[str, np.ndarray]:
    entropy = vote_entropy(counts)
    return {"unanimous": entropy == 0, "disputed": entropy >= np.quantile(entropy, 1 - DISPUTED)}


def _correlations(matrix: pd.DataFrame) -> Iterator[tuple[str, str, str, float]]:
    for target in (VOTE_ENTROPY, DIVERGENCE, DISTANCE):
        yield from (("human-labels", target, name, matrix[name][f"{target} 0"]) for name in uqbook.MEASURES)
        yield "human-labels", target, CEILING, ceiling(matrix[f"{target} 1"][f"{target} 2"])
    yield from (("entanglement", aleatoric, name, matrix[name][aleatoric]) for name, aleatoric in PAIRS.items())


def surprises(logits: np.ndarray, counts: np.ndarray, count: int = 8) -> pd.DataFrame:
    """The images on which the entropy of the votes is furthest above AU(C), and furthest below. It holds no pixels."""
    table = measure_table(logits)[["AU(C)", "EU(C2)"]].assign(votes=vote_entropy(counts))
    order = table.rename_axis("image").reset_index().iloc[np.argsort(table["AU(C)"] - table["votes"], kind="stable")]
    ends = {"Votes split, model sure": order[:count], "Votes agree, model unsure": order[::-1][:count]}
    return pd.concat(rows.assign(kind=kind) for kind, rows in ends.items())
