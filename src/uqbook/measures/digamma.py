"""Differences of digamma and trigamma functions, without the cancellation that subtracting them would bring."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import digamma, polygamma

from uqbook.measures.scipy_arrays import Array

Function = Callable[[Array], Array]
LARGE = 20.0  # from here on the asymptotic series below are exact in float64
NEAR = 1e-3  # a relative step below this is integrated, not subtracted


@dataclass(frozen=True)
class Curve:
    """A function and its derivative."""

    value: Function
    slope: Function

    def rise(self, start: Array, step: Array, end: Array) -> Array:
        """value(end) - value(start), where `step` is end - start as known before rounding."""
        rise = self.value(end) - self.value(start)
        near = step < NEAR * start
        start, step = start[near], step[near]
        middle, offset = start + step / 2, step / np.sqrt(12)  # two-point Gauss rule
        rise[near] = step * (self.slope(middle - offset) + self.slope(middle + offset)) / 2
        return rise


def _vanishing(value: Function, slope: Function, series: list[float]) -> Curve:
    """A curve that tends to zero, where its series in 1 / x takes over from the formulas."""
    derivative = [0.0, *(-power * coefficient for power, coefficient in enumerate(series))]

    def joined(formula: Function, coefficients: list[float]) -> Function:
        return lambda x: np.piecewise(x, [x < LARGE], [formula, lambda large: polyval(1 / large, coefficients)])

    return Curve(joined(value, series), joined(slope, derivative))


DIGAMMA = Curve(digamma, lambda x: polygamma(1, x))

# psi(x + 1) - log(x)
DIGAMMA_EXCESS = _vanishing(
    lambda x: digamma(x + 1) - np.log(x),
    lambda x: polygamma(1, x + 1) - 1 / x,
    [0, 1 / 2, -1 / 12, 0, 1 / 120, 0, -1 / 252, 0, 1 / 240, 0, -1 / 132],
)

# x psi'(x) - 1
TRIGAMMA_EXCESS = _vanishing(
    lambda x: x * polygamma(1, x) - 1,
    lambda x: polygamma(1, x) + x * polygamma(2, x),
    [0, 1 / 2, 1 / 6, 0, -1 / 30, 0, 1 / 42, 0, -1 / 30, 0, 5 / 66],
)
