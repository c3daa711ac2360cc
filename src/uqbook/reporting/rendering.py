"""Fill the page's template. Jinja escapes every value, so the names of files and classes stay text."""

import math
from pathlib import PurePath
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from uqbook.reporting import figures
from uqbook.reporting.bootstrap import RESAMPLES
from uqbook.reporting.quality import BINS, reliability
from uqbook.reporting.rankings import BEHIND, ENOUGH, Task
from uqbook.reporting.result import TEST, Evidence, Report
from uqbook.reporting.scoring import BASELINE

EXTREMES = 8
_MODELS = {"A": "the single model", "B": "the average", "C": "each sample", "B/C": "the average"}
_TRUTHS = {"1": "the last sample", "2": "the average", "3": "each sample"}
_ALSO = {"TU(B/C2)": "predictive entropy", "AU(B)": "predictive entropy", "AU(C)": "expected entropy"}
_ALSO |= {"EU(C2)": "mutual information", "EU(C3)": "expected pairwise KL divergence"}


def render(report: Report, evidence: Evidence) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"fixed": _fixed, "percent": _percent, "count": "{:,}".format, "colour": figures.colour}
    environment.filters["meaning"] = lambda measure: _meaning(measure, evidence.recipe.rule == "log")
    models = {name: evidence.test.models[name] for name in report.quality.index}
    bins = {
        name: reliability(model["confidence"].to_numpy(), model["prediction"].to_numpy() == evidence.labels)
        for name, model in models.items()
    }
    sets = {TEST: evidence.test, **evidence.ood}
    return environment.get_template("report.html").render(
        test=evidence.test.predictions,
        sets={name: scored.predictions for name, scored in sets.items()},
        title=PurePath(evidence.test.predictions.name).name,
        recipe=evidence.recipe,
        seed=evidence.seed,
        cautions=report.cautions,
        quality=report.quality.reset_index().to_dict("records"),
        reliability=figures.reliability(bins),
        panels=[_panel(report, task) for task in evidence.tasks],
        extremes=_extremes(evidence),
        baseline=BASELINE,
        constants={"bins": BINS, "resamples": RESAMPLES, "enough": ENOUGH},
    )


def _panel(report: Report, task: Task) -> dict[str, Any]:
    """One task's ranking, figures and recommendation."""

    def rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
        return frame[(frame["task"] == task.name) & (frame["subject"] == task.subject)].to_dict("records")

    ranking, advice = rows(report.rankings), next(iter(rows(report.recommendations)), None)
    panel = {"task": task, "ranking": ranking, "advice": advice, "positives": int(task.positive.sum())}
    checking = report.scores.query(f"set == {TEST!r} and half == 'check'")
    panel["unfiltered"] = (checking["label"] == checking["prediction"]).mean()
    if not ranking:
        return panel
    bounds = [row[key] for row in ranking for key in ("low", "value", "high")]
    start, end = np.nanmin(bounds), np.nanmax(bounds)
    for row in ranking:
        for key in ("low", "value", "high"):
            row[f"{key}_at"] = round(100 * (row[key] - start) / (end - start), 1) if end > start else 50
    featured = advice["measure"] if advice else ranking[0]["measure"]
    drawn = [name for name in dict.fromkeys([featured, "TU(B/C2)", "EU(C2)", BASELINE]) if name in task.scores]
    panel |= {
        "leaders": [row["measure"] for row in ranking if row["verdict"] != BEHIND],
        "digits": 3 if end - start > 0.05 else 4,
        "featured": featured,
        "curves": figures.curves(task, drawn),
    }
    if advice or task.metric == "auroc":
        panel["histogram"] = figures.histogram(task, featured, advice["threshold"] if advice else None)
    return panel


def _extremes(evidence: Evidence) -> list[dict[str, Any]]:
    """The test inputs with the highest EU and the highest AU, and how the samples vote on them."""
    test = evidence.test.predictions
    names = evidence.names or [str(k) for k in range(test.classes)]
    tables = []
    for measure in ["EU(C2)", "AU(C)"] if test.samples > 1 else ["AU(A)"]:
        highest = evidence.test.scores[measure].nlargest(EXTREMES)
        positions = highest.index.to_numpy()
        rows = []
        for position, value, votes in zip(positions, highest, test.take(positions).argmax(axis=-1), strict=True):
            average = evidence.test.models["average"].loc[position]
            tally = pd.Series(votes).value_counts()
            rows.append(
                {
                    "input": test.ids[position] if test.ids else position,
                    "value": value,
                    "label": names[evidence.labels[position]],
                    "prediction": names[int(average["prediction"])],
                    "confidence": average["confidence"],
                    "votes": [(names[k], count) for k, count in zip(tally.index[:3], tally, strict=False)],
                    "more": len(tally) > 3,
                }
            )
        tables.append({"measure": measure, "rows": rows})
    return tables


def _meaning(measure: str, log_rule: bool) -> str:
    if measure == BASELINE:
        return "the baseline: one minus the largest probability"
    kind, cell = ("AU", "B") if measure == "TU(B/C2)" else (measure[:2], measure[3:-1])
    if kind == "AU":
        words = f"the entropy of {_MODELS[cell]}"
    else:
        words = f"the {'cross-entropy' if kind == 'TU' else 'divergence'} of {_MODELS[cell[:-1]]}"
        words += f" against {_TRUTHS[cell[-1]]}"
    return f"{words} ({_ALSO[measure]})" if log_rule and measure in _ALSO else words


def _fixed(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def _percent(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.1%}"
