"""The rows that `uqbook measure` writes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import special

from uqbook.files.output import inert
from uqbook.files.predictions import ModelOutputs


def measure_rows(
    predictions: ModelOutputs, measures: Sequence[str], names: Sequence[str] | None, *, rule: Any, smoothing: float
) -> Iterator[Sequence[Any]]:
    """A header, then a row for each input. Without `measures`, all of them; with `names`, the predicted class too."""
    from uqbook.measures.decomposition import decompose

    for positions, block in predictions.blocks():
        logits, probs = (None, block) if predictions.probs else (block, None)
        result = decompose(logits=logits, probs=probs, rule=rule, smoothing=smoothing)
        first, *others = (axis.tolist() for axis in np.unravel_index(positions, predictions.shape))
        columns = {"input": [inert(predictions.ids[row]) for row in first] if predictions.ids else first}
        columns |= {f"position_{number}": axis for number, axis in enumerate(others, start=1)}
        if names is not None:
            p = block if predictions.probs else special.softmax(block.astype(float), axis=-1)
            columns["prediction"] = [inert(names[k]) for k in p.mean(axis=1, dtype=float).argmax(axis=-1)]
        try:
            columns |= {name: result[name].tolist() for name in map(_spelling, measures or result)}
        except KeyError as error:
            raise ValueError(error.args[0]) from None
        if positions[0] == 0:
            yield list(columns)
        yield from zip(*columns.values(), strict=True)


def _spelling(name: str) -> str:
    """EU(C2) for eu(c2), and for EU-C2, which needs no quotes in a shell."""
    if name[:2].upper() in ("TU", "AU", "EU") and (cell := name[2:].strip("()-_ ")):
        return f"{name[:2]}({cell})".upper()
    return name
