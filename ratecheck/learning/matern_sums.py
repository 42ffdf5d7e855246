"""Σ c_j K(x_j, ·) for a half-integer Matérn kernel on a line, exactly and in linear time.

With K = p(s)e^(−s), all that lies to the left of a point acts on it through the few sums
Σ c_j s_j^k e^(−s_j), and the binomial theorem carries those from one point to the next.
"""

from typing import Self, TypeGuard

import numpy as np

from ratecheck.learning import kernels
from ratecheck.learning.compiled import jit

MAX_TERMS = 5  # smoothness 4.5; smoother kernels have short expansions
FAR = 1e3  # exp(−s) is zero from here on, and a longer way could overflow the powers of s


def has_running_sums(kernel: kernels.Kernel, dimension: int) -> TypeGuard[kernels.Matern]:
    return dimension == 1 and type(kernel) is kernels.Matern and 0 < len(kernel.polynomial) <= MAX_TERMS


class MaternSum:
    def __init__(self, kernel: kernels.Matern, x: np.ndarray) -> None:
        """`x` is sorted. Call `weigh` before evaluating."""
        # A tuple's length is part of its type, so numba unrolls the small loops.
        self.x, self.rate, self.polynomial = x, kernel.rate, tuple(map(float, kernel.polynomial[::-1]))
        self.gaps = np.minimum(self.rate * np.diff(x, prepend=x[0], append=x[-1]), FAR)
        self.decays = np.exp(-self.gaps)

    def weigh(self, weights: np.ndarray) -> Self:
        self.left = _sums(self.gaps, self.decays, weights, self.polynomial)
        backwards = (np.ascontiguousarray(each[::-1]) for each in (self.gaps, self.decays, weights))
        self.right = _sums(*backwards, self.polynomial)
        return self

    def __call__(self, x: np.ndarray) -> np.ndarray:
        x, values = x.ravel(), np.zeros(len(x))
        before = self.x.searchsorted(x)
        for sums, passed, nearest in (
            (self.left, before, before - 1),
            (self.right, len(self.x) - before, before),
        ):
            gaps = self.rate * np.minimum(np.abs(x - self.x.take(nearest, mode="clip")), FAR / self.rate)
            values += _evaluate(sums[passed], gaps, np.exp(-gaps), self.polynomial)
        return values


@jit(forceinline=True)
def carry(sums: np.ndarray, gap: float, decay: float, terms: int) -> None:
    """Σ c s^k e^(−s) ← Σ c (s + gap)^k e^(−s − gap)."""
    for start in range(1, terms):
        for k in range(terms - 1, start - 1, -1):
            sums[k] += gap * sums[k - 1]
    for k in range(terms):
        sums[k] *= decay


@jit(forceinline=True)
def dot(a: np.ndarray, b: np.ndarray, terms: int) -> float:
    total = 0.0
    for k in range(terms):
        total += a[k] * b[k]
    return total


@jit
def _sums(gaps: np.ndarray, decays: np.ndarray, weights: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Row i holds the sums over the first i points, seen from the last of them."""
    rows, sums = np.zeros((len(weights) + 1, len(p))), np.zeros(len(p))
    for i in range(len(weights)):
        carry(sums, gaps[i], decays[i], len(p))
        sums[0] += weights[i]
        for k in range(len(p)):
            rows[i + 1, k] = sums[k]
    return rows


@jit
def _evaluate(sums: np.ndarray, gaps: np.ndarray, decays: np.ndarray, p: np.ndarray) -> np.ndarray:
    values = np.empty(len(gaps))
    for i in range(len(gaps)):
        carry(sums[i], gaps[i], decays[i], len(p))
        values[i] = dot(sums[i], p, len(p))
    return values
