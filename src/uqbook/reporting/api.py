"""`report`, for predictions in memory."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

from uqbook.files.names import class_names
from uqbook.files.predictions import LAYOUTS, ModelOutputs, from_array
from uqbook.measures.arrays import as_numpy
from uqbook.measures.rules import Rule
from uqbook.reporting.analysis import analyse
from uqbook.reporting.findings import Options
from uqbook.reporting.frames import check_index, class_header, in_class_order
from uqbook.reporting.inputs import check_ood, select
from uqbook.reporting.result import Report


def report(
    *,
    logits: Any = None,
    probs: Any = None,
    labels: Any = None,
    ood: Any = None,
    classes: Sequence[str] | Mapping[Any, Any] | None = None,
    name: str | None = None,
    ids: Any = None,
    scores: Mapping[str, Any] | None = None,
    ood_scores: Mapping[str, Any] | None = None,
    ignore_index: int | None = None,
    mask: Any = None,
    ood_mask: Any = None,
    coverage: float = 0.8,
    tpr: float = 0.95,
    risk: float = 0.02,
    rule: str | Rule = "log",
    smoothing: float = 0.0,
    sample_axis: int | None = None,
    class_axis: int = -1,
    seed: int = 0,
) -> Report:
    """Find out which measure of uncertainty suits a model, from its predictions on a test set.

    The measures, and the maximum softmax probability as a baseline, are ranked for misclassification, selective
    prediction and each OOD set. A measure and a threshold are then chosen on one half of the inputs, and checked on
    the other. Sample 0 is the single model, and the last sample the reference of column 1.

    Predictions may have further axes, for tokens or pixels. Every position is then scored, while the intervals and
    the halves keep each input whole: the first axis that is neither samples nor classes. Of more than 250,000
    positions in a set, that many are drawn at random.

    Args:
        logits: Logits, (inputs, samples, classes), as an array or a tensor, for up to 250,000 inputs that the model
            was not trained on. Tokens or pixels as a posterior gives them, (inputs, positions, samples, classes), have
            `sample_axis=-2`. (inputs, samples, positions, classes) needs `sample_axis=1`, and (inputs, samples,
            classes, height, width) also `class_axis=2`. Give either these or `probs`.
        probs: Probabilities, likewise.
        labels: The true class of each input: its number from 0, a one-hot row, or one of the names in `classes`.
            For tokens or pixels, class numbers shaped (inputs, positions) or (inputs, height, width). Without labels,
            only OOD detection is judged. The columns of a one-hot DataFrame are matched to the classes by name.
        ood: The same samples' predictions on OOD inputs, in the same units and layout, or a dict of such sets by name.
        classes: The names of the classes: in order, or as a dict from number to name (`id2label`) or the reverse.
        name: The model's name, for the page's header.
        ids: A name for each test input, such as its file, to list the errors by.
        scores: Your own scores by name, ranked beside the measures: `{"energy": values}`, with a value for each
            input or position. Higher must mean less sure.
        ood_scores: The same scores on the OOD inputs: `{"energy": values}`, or `{"energy": {"svhn": values, ...}}`.
        ignore_index: The label of positions to leave out, such as 255 for void pixels or -100 for padding.
        mask: True or 1 for the test positions that count, such as an attention mask.
        ood_mask: Likewise for the OOD inputs, or a dict of masks by set. Without it all their positions count.
        coverage: The share of inputs that selective prediction should accept.
        tpr: The share of OOD inputs that should be flagged.
        risk: The highest error rate among the accepted inputs, for the certified threshold. Conformal sets miss the
            true class at this rate too.
        rule: The scoring rule, as in `decompose`.
        smoothing: As in `decompose`. It changes the measures, but not the accuracy, NLL, calibration or baseline.
        sample_axis: The axis of the posterior samples, by default the last but one. With further axes it must be
            given, unless the labels' shape allows the default alone.
        class_axis: The axis of the classes.
        seed: Sets the resamples, the two halves and the positions that are drawn.

    Returns:
        A `Report`, which displays in a notebook, saves as one HTML file and holds its tables as DataFrames.

    Raises:
        ValueError: For values that are not predictions, or labels and shapes that do not fit.

    >>> import numpy as np, uqbook
    >>> rng = np.random.default_rng(0)
    >>> labels = rng.integers(3, size=200)
    >>> logits = 1.5 * np.eye(3)[labels, None] + rng.normal(size=(200, 1, 3)) + rng.normal(size=(200, 5, 3))
    >>> report = uqbook.report(logits=logits, labels=labels, ood={"noise": 3 * rng.normal(size=(100, 5, 3))})
    >>> report.recommendations[["task", "subject", "wanted"]]
                       task  subject  wanted
    0  selective-prediction  average    0.80
    1                   ood    noise    0.95
    >>> tokens, tags = rng.normal(size=(30, 5, 12, 3)), rng.integers(3, size=(30, 12))
    >>> tags[:, 10:] = -100
    >>> uqbook.report(logits=tokens, labels=tags, sample_axis=1, ignore_index=-100, classes={0: "O", 1: "B", 2: "I"})
    Report(30 inputs, 300 positions, 5 samples, 3 classes)
    """
    if (logits is None) == (probs is None):
        raise ValueError("Give exactly one of logits= and probs=.")
    if ignore_index is not None and not isinstance(ignore_index, Integral):
        raise ValueError(f"ignore_index is one whole number, such as 255 or -100, not {ignore_index!r}.")
    if ignore_index is not None and labels is None:
        raise ValueError("ignore_index needs labels. Without them, mark the positions that count with mask=.")
    if not all(each is None or isinstance(each, Mapping) for each in (scores, ood_scores)):
        raise ValueError('Give your scores as a dict by name, such as scores={"energy": values}.')
    options = Options(name, coverage, tpr, rule, smoothing, seed, risk)
    units = "probs" if logits is None else "logits"
    given = probs if logits is None else logits
    header = class_header(given, units, class_axis)
    check_index(given, {"labels": labels, "ids": ids, "mask": mask} | dict(scores or {}))
    array = as_numpy(given, units)
    axis = _sample_axis(array.shape, labels, class_axis) if sample_axis is None else sample_axis

    def wrap(values: Any, source: str, header: list[str] | None) -> ModelOutputs:
        read = from_array(
            as_numpy(values, source), source, probs=logits is None, sample_axis=axis, class_axis=class_axis
        )
        return replace(read, class_names=header)

    outputs = wrap(array, units, header)
    names = header if classes is None else class_names(classes, "classes", outputs.classes, ignore_index)
    outputs = outputs.in_order(names or [])
    sets = {}
    for key, values in (ood if isinstance(ood, Mapping) else {} if ood is None else {"OOD": ood}).items():
        source = f"ood[{key!r}]"
        sets[str(key)] = wrap(values, source, class_header(values, source, class_axis)).in_order(names or [])
    check_ood(outputs, sets)
    labels = in_class_order(labels, outputs, names)
    own = {str(key): values for key, values in (scores or {}).items()}
    test = select(outputs, labels=labels, names=names, ignore_index=ignore_index, mask=mask, scores=own, seed=seed)

    masks = _by_set(ood_mask, "ood_mask", list(sets))
    own = {str(key): _by_set(values, f"ood_scores[{key!r}]", list(sets)) for key, values in (ood_scores or {}).items()}
    others = {
        key: select(each, mask=masks.get(key), scores={k: v[key] for k, v in own.items() if key in v}, seed=seed)
        for key, each in sets.items()
    }
    ids = None if ids is None else as_numpy(ids, "ids").reshape(-1).tolist()
    result = analyse(test, others, names, ids, options)
    for doubt in filter(None, (each.doubt() for each in (test, *others.values()))):
        warnings.warn(doubt, stacklevel=2)
    return result


def _sample_axis(shape: tuple[int, ...], labels: Any, class_axis: int) -> int:
    """The default, unless further axes give it more than one reading."""
    if len(shape) <= 3:
        return -2
    wanted = None if labels is None else as_numpy(labels, "labels").shape
    rest = shape[:-1]
    fitting = [axis for axis in range(len(rest)) if rest[:axis] + rest[axis + 1 :] == wanted]
    if class_axis % len(shape) != len(rest) or fitting != [len(rest) - 1]:
        layouts = LAYOUTS.format(samples="sample_axis=", classes="class_axis=")
        raise ValueError(f"The predictions have shape {shape}, so name their axes: {layouts}.")
    return -2


def _by_set(values: Any, source: str, sets: list[str]) -> dict[str, Any]:
    if values is None:
        return {}
    if not sets:
        raise ValueError(f"{source} needs an OOD set: give ood= as well.")
    if isinstance(values, Mapping) and set(map(str, values)) <= set(sets):
        return {str(key): each for key, each in values.items()}
    if isinstance(values, Mapping) or len(sets) > 1:
        raise ValueError(f"Give {source} as a dict by the names of the OOD sets: {', '.join(sets)}.")
    return {sets[0]: values}
