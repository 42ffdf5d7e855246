"""What is known about an exponent. Here x is oriented to grow, so a larger exponent is always slower."""

from dataclasses import dataclass

import numpy as np
from scipy import special

# No number of replicates resolves an exponent better than this: a drift so slow leaves no trace in the
# window. It scales down with the curve's slope, so that an exponent of 0.02 can be told from 0.
RESOLUTION = 0.01
RELATIVE_RESOLUTION = 0.04
FINEST_RESOLUTION = 5e-4


def resolution_at(slope: float) -> float:
    return min(RESOLUTION, max(RELATIVE_RESOLUTION * abs(slope), FINEST_RESOLUTION))


@dataclass(frozen=True)
class Range:
    """A table's exponent and the range around it. It is no probability statement, so `tail` is moot."""

    exponent: float
    low: float
    high: float
    resolution: float

    def bounds(self, tail: float) -> tuple[float, float]:
        return self.low, self.high


@dataclass(frozen=True)
class Mixture:
    """A weighted mixture of Student distributions, one for each model of the curve."""

    weights: np.ndarray
    centres: np.ndarray
    scales: np.ndarray
    dof: float
    resolution: float

    @property
    def exponent(self) -> float:
        return float(self.quantiles(np.array([0.5]))[0])

    def bounds(self, tail: float) -> tuple[float, float]:
        """The values that leave probability `tail` on each side."""
        low, high = self.quantiles(np.array([tail, 1 - tail]))
        return float(low), float(high)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        """Newton's method, falling back on bisection between the components' own quantiles."""
        dof = self.dof
        own = self.centres + special.stdtrit(dof, levels)[:, None] * self.scales
        low, high, at = own.min(axis=1), own.max(axis=1), own @ self.weights
        heights = self.weights / self.scales / (np.sqrt(dof) * special.beta(0.5, dof / 2))
        for _ in range(60):
            t = (at[:, None] - self.centres) / self.scales
            excess = special.stdtr(dof, t) @ self.weights - levels
            low, high = np.where(excess < 0, at, low), np.where(excess < 0, high, at)
            step = excess / np.maximum((1 + t * t / dof) ** (-(dof + 1) / 2) @ heights, 1e-300)
            if np.all(np.abs(step) < 1e-4 * self.resolution):
                return at - step
            at = np.where((low <= at - step) & (at - step <= high), at - step, (low + high) / 2)
        return at


Estimate = Range | Mixture
