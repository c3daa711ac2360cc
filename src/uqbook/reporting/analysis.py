"""`report`: from predictions and labels to everything that the page shows."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from uqbook.files.labels import class_numbers
from uqbook.files.names import class_names
from uqbook.files.predictions import ModelOutputs, from_array
from uqbook.measures.rules import Rule
from uqbook.reporting import thresholds
from uqbook.reporting.cautions import cautions
from uqbook.reporting.quality import quality
from uqbook.reporting.rankings import Task, rank
from uqbook.reporting.result import TEST, Evidence, Report
from uqbook.reporting.scoring import BASELINE, SINGLE_BASELINE, Recipe, Scored, score

MAX_INPUTS = 250_000


def report(
    *,
    logits: Any = None,
    probs: Any = None,
    labels: Any,
    ood: Any = None,
    classes: Sequence[str] | None = None,
    coverage: float = 0.8,
    tpr: float = 0.95,
    rule: str | Rule = "log",
    smoothing: float = 0.0,
    sample_axis: int = -2,
    class_axis: int = -1,
    seed: int = 0,
) -> Report:
    """Find out which measure of uncertainty suits a model, from its predictions on a test set.

    The measures, and the maximum softmax probability as a baseline, are ranked for misclassification, selective
    prediction and each OOD set. A measure and a threshold are then chosen on one half of the inputs, and checked on
    the other. Sample 0 is the single model, and the last sample the reference of column 1.

    Args:
        logits: Logits, (inputs, samples, classes), as an array or a tensor, for up to 250,000 inputs that the model
            was not trained on. Give either these or `probs`.
        probs: Probabilities, likewise.
        labels: The true class of each input: its number from 0, a one-hot row, or one of the names in `classes`.
        ood: The same samples' predictions on OOD inputs, in the same units and layout, or a dict of such sets by name.
        classes: The names of the classes, in order.
        coverage: The share of inputs that selective prediction should accept.
        tpr: The share of OOD inputs that should be flagged.
        rule: The scoring rule, as in `decompose`.
        smoothing: As in `decompose`. It changes the measures, but not the accuracy, NLL, calibration or baseline.
        sample_axis: The axis of the posterior samples.
        class_axis: The axis of the classes.
        seed: Sets the resamples and the two halves.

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
    """
    if (logits is None) == (probs is None):
        raise ValueError("Give exactly one of logits= and probs=.")

    def wrap(values: Any, name: str) -> ModelOutputs:
        return from_array(values, name, probs=logits is None, sample_axis=sample_axis, class_axis=class_axis)

    test = wrap(probs, "probs") if logits is None else wrap(logits, "logits")
    named = ood if isinstance(ood, Mapping) else {} if ood is None else {"OOD": ood}
    sets = {str(name): wrap(values, f"ood[{name!r}]") for name, values in named.items()}
    check_sets(test, sets)
    names = None if classes is None else class_names(classes, "classes", test.classes)
    numbers = class_numbers(labels, "labels", test, names)
    result = analyse(test, numbers, sets, names, coverage=coverage, tpr=tpr, rule=rule, smoothing=smoothing, seed=seed)
    for doubt in filter(None, (predictions.doubt() for predictions in (test, *sets.values()))):
        warnings.warn(doubt, stacklevel=2)
    return result


def check_sets(test: ModelOutputs, ood: Mapping[str, ModelOutputs]) -> None:
    if TEST in ood:
        raise ValueError(f"The name {TEST!r} is taken by the labelled inputs. Give the OOD set another.")
    for predictions in (test, *ood.values()):
        source = predictions.name
        if len(predictions.shape) > 1:
            raise ValueError(
                f"{source} has inputs of shape {predictions.shape}, such as pixels or tokens. The report's intervals "
                "assume independent inputs: draw a random subset, shaped (inputs, samples, classes)."
            )
        if len(predictions) > MAX_INPUTS:
            raise ValueError(
                f"{source} has {len(predictions):,} inputs, and a report takes at most {MAX_INPUTS:,} in each set. "
                "Draw a random subset."
            )
        if (predictions.samples, predictions.classes) != (test.samples, test.classes):
            raise ValueError(
                f"{source} has {predictions.samples} samples and {predictions.classes} classes, but the test set has "
                f"{test.samples} and {test.classes}. OOD predictions must come from the same models."
            )


def analyse(
    predictions: ModelOutputs,
    labels: np.ndarray,
    ood_predictions: Mapping[str, ModelOutputs],
    names: Sequence[str] | None,
    *,
    coverage: float,
    tpr: float,
    rule: str | Rule,
    smoothing: float,
    seed: int,
) -> Report:
    """The report on predictions that passed `check_sets`, with labels as class numbers."""
    for name, wanted in (("coverage", coverage), ("tpr", tpr)):
        if not isinstance(wanted, Real) or not 0 < wanted <= 1:
            raise ValueError(f"{name} is a share above 0 and at most 1, such as 0.9, not {wanted!r}.")
    if not isinstance(seed, Integral) or seed < 0:
        raise ValueError(f"seed is a whole number from 0, not {seed!r}.")
    recipe = Recipe(predictions.units, rule, float(smoothing), predictions.samples)
    test = score(predictions, recipe, labels)
    ood = {name: score(each, recipe) for name, each in ood_predictions.items()}
    models = ["average", "single"] if predictions.samples > 1 else ["single"]
    tasks = _tasks(test, labels, ood, models)

    # Each task starts from the seed, so that adding an OOD set changes nothing else.
    tables = [rank(task, np.random.default_rng(seed)).assign(task=task.name, subject=task.subject) for task in tasks]
    rankings = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    halves = {name: thresholds.choosing_half(len(each.scores), seed) for name, each in {TEST: test, **ood}.items()}
    advice = []
    for task in tasks:
        sets = [halves[TEST], halves[task.subject]] if task.name == "ood" else [halves[TEST]]
        wants_threshold = task.name == "ood" or (task.name, task.subject) == ("selective-prediction", models[0])
        if wants_threshold and min(map(len, sets)) >= thresholds.FEWEST:
            wanted = tpr if task.name == "ood" else coverage
            advice.append(thresholds.recommend(task, np.concatenate(sets), wanted, recipe, seed))

    doubts = [each.doubt() for each in (predictions, *ood_predictions.values())]
    qualities = [quality(test.models[model], labels, np.random.default_rng(seed)) for model in models]
    return Report(
        quality=pd.DataFrame(qualities, index=pd.Index(models, name="model")),
        rankings=rankings[["task", "subject", *rankings.columns[:-2]]],
        recommendations=pd.DataFrame(advice, columns=thresholds.COLUMNS),
        scores=_scores({TEST: test, **ood}, halves, labels),
        cautions=[*filter(None, doubts), *cautions(test, labels, ood)],
        _evidence=Evidence(test, labels, ood, tasks, recipe, names, seed),
    )


def _tasks(test: Scored, labels: np.ndarray, ood: Mapping[str, Scored], models: list[str]) -> list[Task]:
    """A model's errors are sought with that model's own baseline, and OOD inputs with the average's."""
    average = test.scores.drop(columns=SINGLE_BASELINE)
    scores = {"average": average, "single": average.assign(**{BASELINE: test.scores[SINGLE_BASELINE]})}
    tasks = [
        Task(name, model, scores[model], test.models[model]["prediction"].to_numpy() != labels)
        for name in ("misclassification", "selective-prediction")
        for model in models
    ]
    for name, scored in ood.items():
        both = pd.concat([average, scored.scores[average.columns]], ignore_index=True)
        tasks.append(Task("ood", name, both, np.arange(len(both)) >= len(average)))
    return tasks


def _scores(sets: Mapping[str, Scored], halves: Mapping[str, np.ndarray], labels: np.ndarray) -> pd.DataFrame:
    frames = [
        pd.DataFrame(
            {
                "set": name,
                "input": np.arange(len(scored.scores)),
                "half": np.where(halves[name], "choose", "check"),
                "label": pd.Series(labels if name == TEST else [], dtype="Int64").reindex(scored.scores.index),
                "prediction": scored.models["average"]["prediction"],
            }
        ).join(scored.scores)
        for name, scored in sets.items()
    ]
    return pd.concat(frames, ignore_index=True)
