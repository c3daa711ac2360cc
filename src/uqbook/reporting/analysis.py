"""From checked predictions to everything that the page shows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from uqbook.measures.names import KEYS, MEASURES
from uqbook.reporting import decisions, examples, quality, thresholds
from uqbook.reporting.cautions import cautions
from uqbook.reporting.findings import Findings, Options
from uqbook.reporting.inputs import TEST, InputSet
from uqbook.reporting.rankings import BEHIND, Task, rank
from uqbook.reporting.result import Report
from uqbook.reporting.scoring import BASELINE, SINGLE_BASELINE, Scored, Scoring, score
from uqbook.reporting.snippets import snippet

_TAKEN = {*KEYS, *MEASURES, BASELINE, SINGLE_BASELINE, "", "set", "input", "half", "label", "prediction"}


def analyse(
    given: InputSet,
    given_ood: Mapping[str, InputSet],
    names: Sequence[str] | None,
    ids: Sequence[Any] | None,
    options: Options,
) -> Report:
    _check(given, given_ood, ids)
    outputs, seed = given.outputs, options.seed
    names = names or [str(k) for k in range(outputs.classes)]
    scoring = Scoring(outputs.units, options.rule, float(options.smoothing), outputs.samples)
    test, ood = score(given, scoring), {name: score(each, scoring) for name, each in given_ood.items()}
    models = [] if given.labels is None else ["average", "single"] if outputs.samples > 1 else ["single"]
    tasks = _tasks(test, ood, models)
    sets = {TEST: test, **ood}
    halves = {
        name: thresholds.choosing_half(each.given.outputs.shape[0], seed)[each.given.inputs]
        for name, each in sets.items()
    }

    # Each task starts from the seed, so that adding an OOD set changes nothing else.
    tables = [rank(task, np.random.default_rng(seed)).assign(task=task.name, subject=task.subject) for task in tasks]
    advice = []
    for task, table in zip(tasks, tables, strict=True):
        used = [TEST, task.subject] if task.name == "ood" else [TEST]
        wants_threshold = task.name == "ood" or (task.name, task.subject) == ("selective-prediction", models[0])
        splits = all(sets[name].given.size >= thresholds.FEWEST and 0 < halves[name].mean() < 1 for name in used)
        if wants_threshold and splits:
            wanted = options.tpr if task.name == "ood" else options.coverage
            behind = set(table["measure"][table["verdict"] == BEHIND])
            row = thresholds.recommend(task, np.concatenate([halves[name] for name in used]), wanted, behind)
            row["code"] = snippet(scoring, given, row["measure"], row["threshold"], flags=task.name == "ood")
            advice.append(row | _cost(test, ~halves[TEST], row["measure"], row["threshold"]))

    rankings = pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)
    qualities = [quality.quality(test.models[model], given.owners, np.random.default_rng(seed)) for model in models]
    errors = examples.errors(test, names, ids)
    decided = decisions.decide(test, scoring, halves[TEST], float(options.risk), seed)
    found = Findings(
        quality=pd.DataFrame(qualities, index=pd.Index(models, name="model"), columns=quality.COLUMNS),
        rankings=rankings[["task", "subject", *rankings.columns[:-2]]],
        recommendations=pd.DataFrame(advice, columns=thresholds.COLUMNS),
        decisions=decided,
        scores=_scores(sets, halves),
        cautions=cautions(test, ood, names, advice, decided),
        test=test,
        ood=ood,
        tasks=tasks,
        examples=examples.examples(test, errors, names, ids),
        scoring=scoring,
        options=options,
    )
    errors = errors.reset_index(drop=True)
    shown = found.quality, found.rankings, found.recommendations, found.decisions, found.scores
    return Report(*shown, errors, found.cautions, found)


def _check(test: InputSet, ood: Mapping[str, InputSet], ids: Sequence[Any] | None) -> None:
    if test.labels is None and not ood:
        raise ValueError("There is nothing to judge the measures by. Give labels, an OOD set, or both.")
    for name in test.own_scores:
        if name in _TAKEN or name.startswith("position_"):
            raise ValueError(f"The report has its own use for the name {name!r}. Give your score another.")
    for name, each in ood.items():
        for lacking in sorted(test.own_scores.keys() ^ each.own_scores.keys()):
            where = f"the OOD set {name} (ood_scores=, --ood-score)"
            where = where if lacking in test.own_scores else "the test set (scores=, --score)"
            raise ValueError(f"The score {lacking!r} is missing for {where}. Every set needs the same scores.")
    if ids is not None and len(ids) != test.outputs.shape[0]:
        raise ValueError(f"There are {len(ids):,} ids, but {test.outputs.name} has {test.outputs.shape[0]:,} inputs.")


def _tasks(test: Scored, ood: Mapping[str, Scored], models: list[str]) -> list[Task]:
    """A model's errors are sought with that model's own baseline, and OOD inputs with the average's."""
    average, owners = test.scores.drop(columns=SINGLE_BASELINE), test.given.owners
    scores = {"average": average, "single": average.assign(**{BASELINE: test.scores[SINGLE_BASELINE]})}
    tasks = [
        Task(name, model, scores[model], ~test.models[model]["correct"].to_numpy(), owners)
        for name in ("misclassification", "selective-prediction")
        for model in models
    ]
    for name, scored in ood.items():
        both = pd.concat([average, scored.scores[average.columns]], ignore_index=True)
        all_owners = None if owners is None else np.append(owners, owners[-1] + 1 + scored.given.inputs)
        tasks.append(Task("ood", name, both, np.arange(len(both)) >= len(average), all_owners))
    return tasks


def _cost(test: Scored, checking: np.ndarray, measure: str, threshold: float) -> dict[str, int]:
    """The right answers in the checking half, and how many of them a threshold throws away."""
    if test.given.labels is None:
        return {}
    right = test.scores[measure][checking & test.models["average"]["correct"]]
    return {"right_answers": len(right), "right_rejected": int((right > threshold).sum())}


def _scores(sets: Mapping[str, Scored], halves: Mapping[str, np.ndarray]) -> pd.DataFrame:
    frames = [
        pd.DataFrame(
            {
                "set": name,
                **examples.places(scored).to_dict("series"),
                "half": np.where(halves[name], "choose", "check"),
                "label": pd.Series(scored.given.labels, dtype="Int64").reindex(scored.scores.index),
                "prediction": scored.models["average"]["prediction"],
            }
        ).join(scored.scores)
        for name, scored in sets.items()
    ]
    return pd.concat(frames, ignore_index=True)
