"""The Python that applies a recommendation to predictions laid out like the user's own."""

import math

from uqbook.files.predictions import ModelOutputs
from uqbook.measures.rules import Renyi
from uqbook.reporting.scoring import BASELINE, Scoring


def snippet(scoring: Scoring, outputs: ModelOutputs, measure: str, threshold: float, flags: bool) -> str:
    literal = repr(threshold) if math.isfinite(threshold) else f'float("{threshold}")'
    decision = f"is_ood = score > {literal}" if flags else f"accept = score <= {literal}"
    if measure not in (BASELINE, *scoring.measures):
        return f"# scores: your own, by name\nscore = scores[{measure!r}]\n{decision}"

    units = scoring.units
    head, values, axes = _layout(outputs, "import uqbook")
    arguments = [f"{units}={values}"]
    if axes[-2:] != ["samples", "classes"]:
        arguments += [f"sample_axis={axes.index('samples')}", f"class_axis={axes.index('classes')}"]
    arguments += ['rule="zero-one"'] if measure == BASELINE else _options(scoring)
    lookup = f'["AU(B)"]  # {BASELINE}' if measure == BASELINE else f'["{measure}"]'
    return f"{head}\nresult = uqbook.decompose({', '.join(arguments)})\nscore = result{lookup}\n{decision}"


def temperature(outputs: ModelOutputs, value: float) -> str:
    head, values, axes = _layout(outputs, "from scipy.special import softmax", numpy=outputs.probs)
    logits = f"np.log({values})" if outputs.probs else values
    scaled = f"scaled = softmax({logits} / {value!r}, axis={axes.index('classes')})"
    return f"{head}\n{scaled}\ncalibrated = scaled.mean(axis={axes.index('samples')})"


def conformal(outputs: ModelOutputs, value: float) -> str:
    head, values, axes = _layout(outputs, "" if outputs.probs else "from scipy.special import softmax")
    classes = axes.index("classes")
    each = f"{values} / {values}.sum(axis={classes}, keepdims=True)"
    each = each if outputs.probs else f"softmax({values}, axis={classes})"
    return f"{head}\neach = {each}\nin_set = each.mean(axis={axes.index('samples')}) >= {value!r}"


def _layout(outputs: ModelOutputs, imports: str, numpy: bool = False) -> tuple[str, str, list[str]]:
    """The opening lines, the expression for the predictions with an axis of samples, and its axes."""
    units, axes = "probs" if outputs.probs else "logits", _axes(outputs)
    head, values = f"# {units}: ({', '.join(axes)})", units
    if "samples" not in axes:
        if outputs.samples == 1:
            values = f"{units}[:, None]"
        else:
            head = f"# members: one array of ({', '.join(axes)}) for each file, in order"
            head, numpy = f"{head}\n{units} = np.stack(members, axis=1)", True
        axes.insert(1, "samples")
    return ("import numpy as np\n" * numpy + f"{imports}\n\n{head}").lstrip(), values, axes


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
