"""The test inputs worth a look: the most confident errors, the highest EU and the highest AU."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from uqbook.reporting.scoring import BASELINE, Scored

SHOWN = 8


@dataclass(frozen=True)
class Examples:
    measure: str | None  # None for the errors
    rows: list[dict[str, Any]]


def places(scored: Scored) -> pd.DataFrame:
    """The input of each position and, for pixels or tokens, where in that input it is."""
    first, *further = np.unravel_index(scored.given.positions, scored.given.outputs.shape)
    return pd.DataFrame({"input": first, **{f"position_{axis}": at for axis, at in enumerate(further, 1)}})


def errors(test: Scored, names: Sequence[str], ids: Sequence[Any] | None) -> pd.DataFrame:
    """The average model's errors, the most confident first. The index counts the positions in use."""
    table = _described(test, names, ids)
    wrong = ~test.models["average"]["correct"] if test.given.labels is not None else np.zeros(len(table), bool)
    return table.loc[test.scores[BASELINE][wrong].sort_values(kind="stable").index]


def examples(test: Scored, mistakes: pd.DataFrame, names: Sequence[str], ids: Sequence[Any] | None) -> list[Examples]:
    """Each list has at most one position of an input, or the neighbours of one pixel would fill it."""
    found = [Examples(None, _rows(test, mistakes, names))] if len(mistakes) else []
    table = _described(test, names, ids)
    for measure in ["EU(C2)", "AU(C)"] if test.given.outputs.samples > 1 else ["AU(A)"]:
        values = test.scores[measure]
        varies = values.nunique() > 1 and (measure != "EU(C2)" or test.distinct_samples > 1)
        highest = values[(values > values.min()) & varies].sort_values(ascending=False, kind="stable")
        found.append(Examples(measure, _rows(test, table.assign(value=values).loc[highest.index], names)))
    return found


def _described(test: Scored, names: Sequence[str], ids: Sequence[Any] | None) -> pd.DataFrame:
    table, average, labels = places(test), test.models["average"], test.given.labels
    named = np.array(names, object)
    table.insert(0, "id", table["input"] if ids is None else np.array(ids, object)[table["input"]])
    return table.assign(
        label=None if labels is None else named[labels],
        prediction=named[average["prediction"]],
        confidence=average["confidence"],
    )


def _rows(test: Scored, ordered: pd.DataFrame, names: Sequence[str]) -> list[dict[str, Any]]:
    shown, outputs = ordered.drop_duplicates("input").head(SHOWN), test.given.outputs
    rows: list[dict[Any, Any]] = shown.to_dict("records")
    for row, position in zip(rows, test.given.positions[shown.index], strict=True):
        samples = outputs.take(np.array([position]))[0].astype(float)
        probs = samples / samples.sum(axis=1, keepdims=True) if outputs.probs else special.softmax(samples, axis=1)
        row["votes"] = [(names[k], count) for k, count in Counter(samples.argmax(axis=1)).most_common()]
        row["own_confidence"] = probs.max(axis=1).mean()
        row["at"] = [value for key, value in row.items() if key.startswith("position_")]
    return rows
