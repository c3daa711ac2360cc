"""The object that `report` returns."""

from dataclasses import dataclass
from functools import cached_property
from html import escape
from pathlib import Path

import pandas as pd

from uqbook.files.output import whole_output
from uqbook.reporting.findings import Findings


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The findings of `report`. As the last line of a notebook cell it shows the whole page.

    Columns that end in `low` and `high` bound a 95% interval. `task` is "misclassification", "selective-prediction"
    or "ood", and `subject` is the predicting model ("average" or "single") or the name of the OOD set. For pixels or
    tokens, `scores` and `errors` have a row for each position in use, placed by `position_1`, `position_2` and so on.

    Attributes:
        quality: For each model its `accuracy`, `nll` and `ece`, and `ece_by_chance`, which a calibrated model
            exceeds on one test set in twenty. Empty without labels.
        rankings: For each `task`, `subject` and `measure`, best first: the `value` of the `metric` ("auroc" or
            "auarc"), its `gap` to the leader, and a `verdict`: "best", "tied for best", "behind" or "too few to tell".
            Where no measure beats guessing, "may be guessing" and "worse than guessing" replace the first two.
        recommendations: For selective prediction and each OOD set, the `measure`, the `threshold` and the `code` that
            applies them. `reached` is the coverage or TPR on the checking half, and `value` the `metric` there
            ("accuracy" or "fpr"); `baseline_reached` and `baseline_value` are the same for the maximum softmax. Of
            that half's `right_answers`, the threshold throws away `right_rejected`. `passed_over` names the measure
            that the choosing half preferred, if the ranking puts it behind. `separates` says whether the threshold
            is shown to flag OOD inputs, or errors, more often than the others.
        decisions: The rows "risk", "conformal" and "temperature", each with its `value`, the `code` that applies it,
            the `inputs` that set it and the fewest that are `needed`. Where nothing can be given, `value` is NaN and
            `code` is empty. "risk" has its `measure`, the share `accepted` and the `error` rate there. From the
            checking half, "conformal" has the sets' `coverage` and mean `size`, and "temperature" has `nll_before`
            and `nll_after`. Empty without labels.
        scores: For each input its `set`, its number (`input`), its `half` ("choose" or "check"), its `label`, the
            average model's `prediction`, and every measure.
        errors: The average model's errors, the most confident first: `id`, `input`, the names of the `label` and the
            `prediction`, and the `confidence`.
        cautions: Sentences on what these predictions cannot tell.
    """

    quality: pd.DataFrame
    rankings: pd.DataFrame
    recommendations: pd.DataFrame
    decisions: pd.DataFrame
    scores: pd.DataFrame
    errors: pd.DataFrame
    cautions: list[str]
    _findings: Findings

    def save(self, path: str | Path) -> None:
        """Write the page as one HTML file, which needs no network and no script."""
        with whole_output(Path(path).expanduser()) as stream:
            stream.write(self._html)

    @cached_property
    def _html(self) -> str:
        from uqbook.reporting.rendering import render  # Matplotlib loads only for those who want the page.

        return render(self._findings)

    def _repr_html_(self) -> str:
        # The frame keeps the page's styles and the notebook's apart.
        style = "width:100%;height:46rem;border:1px solid #8886;border-radius:6px"
        return f'<iframe title="Uncertainty report" style="{style}" srcdoc="{escape(self._html)}"></iframe>'

    def __repr__(self) -> str:
        test = self._findings.test.given
        positions = "" if test.owners is None else f"{len(test.positions)} positions, "
        return f"Report({test.size} inputs, {positions}{test.outputs.samples} samples, {test.outputs.classes} classes)"
