"""The Python that applies a recommendation to predictions laid out like the user's own."""

import math

from uqbook.files.predictions import ModelOutputs
from uqbook.files.values import TOLERANCE_16_BIT
from uqbook.measures.rules import Renyi
from uqbook.reporting.inputs import InputSet
from uqbook.reporting.scoring import BASELINE, Scoring

_AS_NUMPY = "from uqbook import as_numpy"  # takes lists, and tensors of any type or device
_SOFTMAX = "from scipy.special import softmax"


def snippet(scoring: Scoring, given: InputSet, measure: str, threshold: float, flags: bool) -> str:
    literal = repr(threshold) if math.isfinite(threshold) else f'float("{threshold}")'
    decision = f"is_ood = score > {literal}" if flags else f"accept = score <= {literal}"
    if measure not in (BASELINE, *scoring.measures):
        return f"# scores: your own, by name\nscore = scores[{measure!r}]\n{decision}"

    imports, (comment, values, axes) = "import uqbook", _layout(given.outputs)
    samples, classes = axes.index("samples"), axes.index("classes")
    score, remark = ('result["AU(B)"]', f"  # {BASELINE}") if measure == BASELINE else (f'result["{measure}"]', "")
    head = comment
    if given.is_partial:  # `decompose` refuses padding that is no distribution, so that gets the score NaN.
        imports = f"import numpy as np\nimport uqbook\n{_AS_NUMPY}"
        sound = f"np.isfinite(values.max(axis={classes}, keepdims=True))"
        if given.outputs.probs:
            sound = f"np.isclose(values.sum(axis={classes}, keepdims=True), 1, atol={TOLERANCE_16_BIT})"
        head += f"\nvalues = as_numpy({values})\npadding = ~{sound}"
        values = f"np.where(padding, 1 / {given.outputs.classes}, values)"
        score = f"np.where(padding.any(axis={samples, classes}), np.nan, {score})"
    arguments = [f"{scoring.units}={values}"]
    if axes[-2:] != ["samples", "classes"]:
        arguments += [f"sample_axis={samples}", f"class_axis={classes}"]
    arguments += ['rule="zero-one"'] if measure == BASELINE else _options(scoring)
    return (
        f"{imports}\n\n{head}\nresult = uqbook.decompose({', '.join(arguments)})\nscore = {score}{remark}\n{decision}"
    )


def temperature(outputs: ModelOutputs, value: float) -> str:
    comment, values, axes = _layout(outputs)
    imports = "import numpy as np\n" * outputs.probs + f"{_SOFTMAX}\n{_AS_NUMPY}"
    logits = f"as_numpy({values}).astype(float)"
    logits = f"np.log({logits})" if outputs.probs else logits
    scaled = f"scaled = softmax({logits} / {value!r}, axis={axes.index('classes')})"
    return f"{imports}\n\n{comment}\n{scaled}\ncalibrated = scaled.mean(axis={axes.index('samples')})"


def conformal(outputs: ModelOutputs, value: float) -> str:
    comment, values, axes = _layout(outputs)
    values, classes = f"as_numpy({values}).astype(float)", axes.index("classes")
    imports, each = f"{_SOFTMAX}\n{_AS_NUMPY}", f"softmax({values}, axis={classes})"
    if outputs.probs:
        imports, each = _AS_NUMPY, f"{values}\neach /= each.sum(axis={classes}, keepdims=True)"
    return f"{imports}\n\n{comment}\neach = {each}\nin_set = each.mean(axis={axes.index('samples')}) >= {value!r}"


def _layout(outputs: ModelOutputs) -> tuple[str, str, list[str]]:
    """A comment on what the user holds, the expression for that with an axis of samples, and its axes."""
    units, axes = outputs.units, _axes(outputs)
    comment = f"# {units}: ({', '.join(axes)})"
    if "samples" in axes:
        return comment, units, axes
    if outputs.samples == 1:
        return comment, f"[{units}]", ["samples", *axes]
    return f"# members: one array of ({', '.join(axes)}) for each file, in order", "members", ["samples", *axes]


def _axes(outputs: ModelOutputs) -> list[str]:
    """The axes of the user's array, or of each member's."""
    named = {axis: name for axis, name in zip(outputs.axes, ("samples", "classes"), strict=True) if axis is not None}
    ndim = len(outputs.shape) + len(named)
    named = {axis % ndim: name for axis, name in named.items()}
    others = iter(["inputs", *["positions"] * ndim])
    return [named.get(axis) or next(others) for axis in range(ndim)]


def _options(scoring: Scoring) -> list[str]:
    rule, options = scoring.rule, []
    if isinstance(rule, Renyi):
        order = 'float("inf")' if math.isinf(rule.alpha) else repr(rule.alpha)
        options.append(f"rule=uqbook.Renyi({order})")
    elif rule != "log":
        options.append(f'rule="{rule}"' if isinstance(rule, str) else "rule=rule")
    return options + [f"smoothing={scoring.smoothing!r}"] * bool(scoring.smoothing)
