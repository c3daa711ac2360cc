"""Numbers and measures in words, for the page and its warnings."""

import math

from uqbook.reporting.scoring import BASELINE, Scoring

_MODELS = {"A": "the single model", "B": "the average", "C": "each sample", "B/C": "the average"}
_TRUTHS = {"1": "the last sample", "2": "the average", "3": "each sample"}
_ALSO = {"TU(B/C2)": "predictive entropy", "AU(B)": "predictive entropy", "AU(C)": "expected entropy"}
_ALSO |= {"EU(C2)": "mutual information", "EU(C3)": "expected pairwise KL divergence"}


def meaning(measure: str, scoring: Scoring) -> str:
    if measure == BASELINE:
        return "the baseline: one minus the largest probability"
    if measure not in scoring.measures:
        return "your own score"
    kind, cell = ("AU", "B") if measure == "TU(B/C2)" else (measure[:2], measure[3:-1])
    if kind == "AU":
        words = f"the entropy of {_MODELS[cell]}"
    else:
        words = f"the {'cross-entropy' if kind == 'TU' else 'divergence'} of {_MODELS[cell[:-1]]}"
        words += f" against {_TRUTHS[cell[-1]]}"
    if scoring.rule != "log":
        return f"{words}, under the {scoring.rule_name} rule"
    return f"{words} ({_ALSO[measure]})" if measure in _ALSO else words


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def fixed(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "–" if math.isnan(value) else "∞" if value > 0 else "−∞"
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def small(value: float) -> str:
    """Like `fixed`, but what is not 0 never looks like it."""
    return f"{value:.1e}" if 0 < value < 0.001 else fixed(value)


def apart(first: float, second: float, digits: int = 3) -> tuple[str, str]:
    """Two numbers that a sentence compares, with enough digits to show which is larger."""
    digits = next((more for more in range(digits, 7) if fixed(first, more) != fixed(second, more)), digits)
    return fixed(first, digits), fixed(second, digits)


def percent(value: float) -> str:
    """0% and 100% are kept for none and all."""
    if 0 < value < 0.0005 or 0.9995 <= value < 1:
        return "<0.1%" if value < 0.5 else ">99.9%"
    return "–" if math.isnan(value) else f"{value:.1%}"
