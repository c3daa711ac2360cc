"""Fill the page's template. Jinja escapes every value, so the names of files and classes stay text."""

from functools import cache
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from uqbook.reporting import decisions, figures, wording
from uqbook.reporting.bootstrap import RESAMPLES
from uqbook.reporting.findings import Findings
from uqbook.reporting.inputs import TEST
from uqbook.reporting.quality import BINS, reliability
from uqbook.reporting.rankings import BACKWARDS, BEHIND, ENOUGH, GUESSING, UNDECIDED, Task
from uqbook.reporting.scoring import BASELINE

_SHORT = {GUESSING: "guess?", BACKWARDS: "worse"}


def render(found: Findings) -> str:
    test = found.test.given
    bins = {name: reliability(found.test.models[name], test.owners) for name in found.quality.index}
    checking = found.scores[(found.scores["set"] == TEST) & (found.scores["half"] == "check")]
    return _template().render(
        found=found,
        test=test,
        outputs=test.outputs,
        noun=test.noun,
        scoring=found.scoring,
        sets={name: scored.given for name, scored in {TEST: found.test, **found.ood}.items()},
        quality=found.quality.reset_index().to_dict("records"),
        reliability=figures.reliability(bins) if bins else None,
        panels=[_panel(found, task) for task in found.tasks],
        decisions=found.decisions.to_dict("index"),
        checked=len(checking),
        baseline=BASELINE,
        constants={"bins": BINS, "resamples": RESAMPLES, "enough": ENOUGH, "most_values": decisions.MOST_VALUES},
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    words = (wording.apart, wording.counted, wording.fixed, wording.meaning, wording.percent, wording.small)
    environment.filters |= {each.__name__: each for each in (*words, figures.colour)} | {"commas": "{:,}".format}
    return environment.get_template("report.html")


def _panel(found: Findings, task: Task) -> dict[str, Any]:
    """One task's table, figures and recommendation."""

    def select(frame: pd.DataFrame) -> list[dict[Any, Any]]:
        return frame[(frame["task"] == task.name) & (frame["subject"] == task.subject)].to_dict("records")

    rows, advice = select(found.rankings), next(iter(select(found.recommendations)), None)
    panel = {"task": task, "rows": rows, "advice": advice, "positives": int(task.positive.sum())}
    if not rows:
        return panel
    bounds = [row[key] for row in rows for key in ("low", "value", "high")]
    start, end = np.nanmin(bounds), np.nanmax(bounds)
    for row in rows:
        row["short"] = _SHORT.get(row["verdict"], row["verdict"].split()[0])
        for key in ("low", "value", "high"):
            row[f"{key}_at"] = round(100 * (row[key] - start) / (end - start), 1) if end - start > 1e-4 else 50
    leaders = [row for row in rows if row["verdict"] != BEHIND]
    featured = advice["measure"] if advice else rows[0]["measure"]
    own = [row["measure"] for row in rows if row["measure"] in found.test.given.own_scores]
    drawn = [
        name for name in dict.fromkeys([featured, *own[:1], "TU(B/C2)", "EU(C2)", BASELINE]) if name in task.scores
    ]
    guessing = 0.5 if task.metric == "auroc" else 1 - task.positive.mean()
    noun = found.test.given.noun
    panel |= {
        "decided": rows[0]["verdict"] != UNDECIDED,
        "useful": rows[0]["verdict"] not in _SHORT,
        "backwards": all(row["high"] < guessing and row["verdict"] in (BACKWARDS, BEHIND) for row in rows),
        "guessing": guessing,
        "leaders": [row["measure"] for row in leaders],
        "inverted": [row["measure"] for row in rows if row["measure"] in own and row["high"] < guessing],
        "digits": 3 if end - start > 0.05 else 4,
        "featured": featured,
        "curves": figures.curves(task, drawn, noun),
    }
    if advice or task.metric == "auroc":
        threshold = advice["threshold"] if advice else np.inf
        panel["histogram"] = figures.histogram(task, featured, threshold, noun, roots=featured not in own)
    return panel
