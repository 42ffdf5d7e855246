"""Kernel ridge regression on a user's own data."""

import functools
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.learning import kernels
from ratecheck.learning.arguments import as_finite, check_number, column_names
from ratecheck.learning.krr import matern, panels
from ratecheck.learning.krr.chain import fit_brownian
from ratecheck.learning.krr.general import Predictor, fit_general, merge_repeats
from ratecheck.learning.krr.linear import linear_weights
from ratecheck.learning.krr.ridge import LOST, ROUGHLY, blocks, refinements
from ratecheck.learning.matern_sums import has_running_sums

MAX_PENALTY = 1e100  # keeps t·penalty finite
MAX_PANEL_FREQUENCIES = 1024  # the features at the panels' nodes then take 0.3 GB
SAFE_PENALTY = 1e-11  # relative to K(x, x); rounding errors stay below ROUGHLY above it
PROBES = 128


class KernelRidge:
    """The minimiser of (1/t) Σ (y_i − f(x_i))² + γ‖f‖² over the kernel's Hilbert space.

    `kernel` is K, or any function k(X, A) that returns a Gram matrix. `penalty` is γ, so scikit-learn's
    `alpha` is t·penalty.
    """

    def __init__(self, kernel: kernels.Kernel | kernels.KernelFunction, penalty: float) -> None:
        check_number("penalty", penalty, 0, MAX_PENALTY, above=True)
        self.kernel, self.penalty = kernels.as_kernel(kernel), penalty
        self._predictor: Predictor | None = None

    def __repr__(self) -> str:
        return f"KernelRidge({self.kernel}, penalty={self.penalty:g})"

    def fit(self, x: ArrayLike, y: ArrayLike) -> Self:
        check_number("penalty", self.penalty, 0, MAX_PENALTY, above=True)
        kernel, penalty, columns = kernels.as_kernel(self.kernel), float(self.penalty), column_names(x)
        x, y = kernel.points(x), as_finite("y", y)
        if y.shape not in ((len(x),), (len(x), 1)):
            raise ValueError(f"y must hold one label for each of the {len(x)} samples, not shape {y.shape}")
        if len(x) == 0:
            raise ValueError("x holds no samples")
        fitted = _fit(kernel, x, y.ravel(), penalty)
        if type(kernel) not in (kernels.Brownian, kernels.Linear):  # their methods never form a Gram matrix
            _check_rounding(kernel, x, y.ravel(), penalty, fitted)
        self._predictor, self._points = fitted, kernel.points
        self._dimension, self._columns = x.shape[1], columns
        return self

    def predict(self, x: ArrayLike) -> np.ndarray:
        if self._predictor is None:
            raise ValueError("call fit before predict")
        columns, x = column_names(x), self._points(x)
        if columns and self._columns and columns != self._columns:
            raise ValueError(f"x has the columns {columns}, but the fit had {self._columns}")
        if len(x) == 0:
            return np.zeros(0)
        if x.shape[1] != self._dimension:
            raise ValueError(f"x must be [sample, {self._dimension}] as in the fit, not {list(x.shape)}")
        return self._predictor(x)


def _fit(kernel: kernels.Kernel, x: np.ndarray, y: np.ndarray, penalty: float) -> Predictor:
    """Pick the method. Types must match exactly, since a subclass may be a different kernel."""
    (count, dimension), ridge = x.shape, len(x) * penalty
    if type(kernel) is kernels.Brownian:
        return fit_brownian(x.ravel(), y, ridge)
    if type(kernel) is kernels.Linear:
        return functools.partial(_in_features, kernel, linear_weights(x, y, ridge))
    if (
        type(kernel) is kernels.Fourier
        and kernel.frequencies <= MAX_PANEL_FREQUENCIES
        and count > panels.TERMS * panels.fourier_panels(kernel) / 4
    ):
        return functools.partial(_in_features, kernel, panels.fourier_weights(kernel, x.ravel(), y, ridge))
    if (
        type(kernel) is kernels.Gaussian
        and dimension == 1
        and (fitted := panels.fit_gaussian(kernel.width, x.ravel(), y, ridge))
    ):
        return fitted
    data = merge_repeats(x, y)
    if has_running_sums(kernel, dimension):
        return matern.fit_matern(kernel, data.x.ravel(), data.y, ridge / data.counts, refinements(penalty))
    return fit_general(kernel, data, ridge)


def _check_rounding(
    kernel: kernels.Kernel, x: np.ndarray, y: np.ndarray, penalty: float, fitted: Predictor
) -> None:
    """Refuse a fit that changes when the penalty moves by one rounding error of the kernel's values."""
    probes = x[:: -(-len(x) // PROBES)]
    diagonal = np.abs(kernel.diagonal(probes))
    if penalty >= SAFE_PENALTY * diagonal.max():
        return
    probes = np.vstack([probes, probes[1:] / 2 + probes[:-1] / 2])
    nudged = _fit(kernel, x, y, penalty + np.finfo(float).eps * np.median(diagonal))(probes)
    if not np.abs(fitted(probes) - nudged).max() <= ROUGHLY * max(np.abs(y).max(), np.abs(nudged).max()):
        raise ValueError(f"{LOST}, which reach {diagonal.max():.3g}; raise it from {penalty:g}")


def _in_features(kernel: kernels.Fourier | kernels.Linear, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.concatenate([kernel.features(x[block]) @ weights for block in blocks(len(x), len(weights))])
