"""Half-integer Matérn kernels on a line, in linear time: Cholesky's factorisation, run on the few sums that
carry the kernel from one point to the next."""

import numpy as np

from ratecheck.learning import kernels
from ratecheck.learning.compiled import jit
from ratecheck.learning.krr.ridge import LOST
from ratecheck.learning.matern_sums import MaternSum, carry, dot


def fit_matern(
    kernel: kernels.Matern, x: np.ndarray, y: np.ndarray, ridges: np.ndarray, refinements: int
) -> MaternSum:
    """`x` is sorted."""
    fitted = MaternSum(kernel, x)
    weights, misfit = np.zeros(len(x)), y
    for left in range(refinements, -1, -1):
        weights += _solve(fitted.gaps, fitted.decays, misfit, ridges, fitted.polynomial)
        fitted.weigh(weights)
        if left:
            misfit = y - fitted(x) - ridges * weights
    return fitted


@jit(forceinline=True)
def _carry_transposed(sums: np.ndarray, gap: float, decay: float, terms: int) -> None:
    for start in range(terms - 1, 0, -1):
        for k in range(start, terms):
            sums[k - 1] += gap * sums[k]
    for k in range(terms):
        sums[k] *= decay


@jit
def _solve(
    gaps: np.ndarray, decays: np.ndarray, y: np.ndarray, ridges: np.ndarray, p: np.ndarray
) -> np.ndarray:
    """(K + diag(ridges))⁻¹ y by K + diag(ridges) = LDLᵀ, where L_ij is p · (gains[j] carried from j to i)."""
    terms = len(p)
    gains, weights = np.empty((len(y), terms)), np.empty(len(y))
    explained, sums = np.zeros((terms, terms)), np.zeros(terms)
    for i in range(len(y)):
        carry(sums, gaps[i], decays[i], terms)
        for k in range(terms):
            carry(explained[k], gaps[i], decays[i], terms)
        for k in range(terms):
            carry(explained[:, k], gaps[i], decays[i], terms)
        gain = gains[i]
        for k in range(terms):
            gain[k] = (k == 0) - dot(explained[k], p, terms)
        pivot, surprise = ridges[i] + dot(gain, p, terms), y[i] - dot(sums, p, terms)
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
        weights[i] -= dot(gains[i], sums, terms)
        for k in range(terms):
            sums[k] += p[k] * weights[i]
        _carry_transposed(sums, gaps[i], decays[i], terms)
    return weights
