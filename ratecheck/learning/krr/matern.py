"""Half-integer Matérn kernels on a line, exactly and in linear time.

With K = p(s)e^(−s), all that lies to the left of a point acts on it through the few sums
Σ c_j s_j^k e^(−s_j), and the binomial theorem carries those from one point to the next. Cholesky's
factorisation of the Gram matrix can be run on such sums alone.
"""

import numpy as np

from ratecheck.learning import kernels
from ratecheck.learning.compiled import jit
from ratecheck.learning.krr.ridge import LOST

MAX_TERMS = 5  # smoothness 4.5; smoother kernels have short expansions
FAR = 1e3  # exp(−s) is zero from here on, and a longer way could overflow the powers of s


class MaternFit:
    def __init__(
        self, kernel: kernels.Matern, x: np.ndarray, y: np.ndarray, ridges: np.ndarray, refinements: int
    ) -> None:
        """`x` is sorted."""
        # A tuple's length is part of its type, so numba unrolls the small loops.
        self.x, self.rate, self.polynomial = x, kernel.rate, tuple(map(float, kernel.polynomial[::-1]))
        gaps = np.minimum(self.rate * np.diff(x, prepend=x[0], append=x[-1]), FAR)
        decays = np.exp(-gaps)
        weights, misfit = np.zeros(len(x)), y
        for left in range(refinements, -1, -1):
            weights += _solve(gaps, decays, misfit, ridges, self.polynomial)
            self.left = _sums(gaps, decays, weights, self.polynomial)
            backwards = (np.ascontiguousarray(each[::-1]) for each in (gaps, decays, weights))
            self.right = _sums(*backwards, self.polynomial)
            if left:
                misfit = y - self(x) - ridges * weights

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
def _carry(sums: np.ndarray, gap: float, decay: float, terms: int) -> None:
    """Σ c s^k e^(−s) ← Σ c (s + gap)^k e^(−s − gap)."""
    for start in range(1, terms):
        for k in range(terms - 1, start - 1, -1):
            sums[k] += gap * sums[k - 1]
    for k in range(terms):
        sums[k] *= decay


@jit(forceinline=True)
def _carry_transposed(sums: np.ndarray, gap: float, decay: float, terms: int) -> None:
    for start in range(terms - 1, 0, -1):
        for k in range(start, terms):
            sums[k - 1] += gap * sums[k]
    for k in range(terms):
        sums[k] *= decay


@jit(forceinline=True)
def _dot(a: np.ndarray, b: np.ndarray, terms: int) -> float:
    total = 0.0
    for k in range(terms):
        total += a[k] * b[k]
    return total


@jit
def _solve(
    gaps: np.ndarray, decays: np.ndarray, y: np.ndarray, ridges: np.ndarray, p: np.ndarray
) -> np.ndarray:
    """(K + diag(ridges))⁻¹ y by K + diag(ridges) = LDLᵀ, where L_ij is p · (gains[j] carried from j to i)."""
    terms = len(p)
    gains, weights = np.empty((len(y), terms)), np.empty(len(y))
    explained, sums = np.zeros((terms, terms)), np.zeros(terms)
    for i in range(len(y)):
        _carry(sums, gaps[i], decays[i], terms)
        for k in range(terms):
            _carry(explained[k], gaps[i], decays[i], terms)
        for k in range(terms):
            _carry(explained[:, k], gaps[i], decays[i], terms)
        gain = gains[i]
        for k in range(terms):
            gain[k] = (k == 0) - _dot(explained[k], p, terms)
        pivot, surprise = ridges[i] + _dot(gain, p, terms), y[i] - _dot(sums, p, terms)
        if pivot <= 0:
            raise ValueError(LOST)
        for j in range(terms):
            for k in range(terms):
                explained[j, k] += gain[j] * gain[k] / pivot
        for k in range(terms):
            gain[k] /= pivot
            sums[k] += gain[k] * surprise
        weights[i] = surprise / pivot
    sums[:] = 0
    for i in range(len(y) - 1, -1, -1):
        weights[i] -= _dot(gains[i], sums, terms)
        for k in range(terms):
            sums[k] += p[k] * weights[i]
        _carry_transposed(sums, gaps[i], decays[i], terms)
    return weights


@jit
def _sums(gaps: np.ndarray, decays: np.ndarray, weights: np.ndarray, p: np.ndarray) -> np.ndarray:
    """Row i holds the sums over the first i points, seen from the last of them."""
    rows, sums = np.zeros((len(weights) + 1, len(p))), np.zeros(len(p))
    for i in range(len(weights)):
        _carry(sums, gaps[i], decays[i], len(p))
        sums[0] += weights[i]
        for k in range(len(p)):
            rows[i + 1, k] = sums[k]
    return rows


@jit
def _evaluate(sums: np.ndarray, gaps: np.ndarray, decays: np.ndarray, p: np.ndarray) -> np.ndarray:
    values = np.empty(len(gaps))
    for i in range(len(gaps)):
        _carry(sums[i], gaps[i], decays[i], len(p))
        values[i] = _dot(sums[i], p, len(p))
    return values
