"""Kernel ridge regression on a user's own data."""

import functools
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.learning import kernels
from ratecheck.learning.arguments import as_finite, check_number
from ratecheck.learning.krr import matern, panels
from ratecheck.learning.krr.chain import fit_brownian
from ratecheck.learning.krr.general import MAX_DENSE, Predictor, blocks, fit_general, merge_repeats
from ratecheck.learning.krr.ridge import refinements, solve_ridge

MAX_PENALTY = 1e100  # keeps t·penalty finite
MAX_PANEL_FREQUENCIES = 1024  # the features at the panels' nodes then take 0.3 GB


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
        x, y = self.kernel.points(x), as_finite("y", y)
        if y.shape not in ((len(x),), (len(x), 1)):
            raise ValueError(f"y must hold one label for each of the {len(x)} samples, not shape {y.shape}")
        if len(x) == 0:
            raise ValueError("x holds no samples")
        self._predictor = _fit(self.kernel, x, np.ascontiguousarray(y.ravel()), float(self.penalty))
        self._dimension = x.shape[1]
        return self

    def predict(self, x: ArrayLike) -> np.ndarray:
        if self._predictor is None:
            raise ValueError("call fit before predict")
        x = self.kernel.points(x)
        if x.shape[1] != self._dimension:
            raise ValueError(f"x has {x.shape[1]} dimensions, but the fit had {self._dimension}")
        return self._predictor(x) if len(x) else np.zeros(0)


def _fit(kernel: kernels.Kernel, x: np.ndarray, y: np.ndarray, penalty: float) -> Predictor:
    """Pick the method. Types must match exactly, since a subclass may be a different kernel."""
    (count, dimension), ridge = x.shape, len(x) * penalty
    if type(kernel) is kernels.Brownian:
        return fit_brownian(x.ravel(), y, ridge)
    if type(kernel) is kernels.Linear and dimension <= min(count, MAX_DENSE):
        return functools.partial(_in_features, kernel, _linear_weights(x, y, ridge))
    if (
        type(kernel) is kernels.Fourier
        and kernel.frequencies <= MAX_PANEL_FREQUENCIES
        and count > panels.TERMS * panels.panels_needed(kernel, x) / 4
    ):
        return functools.partial(_in_features, kernel, panels.fourier_weights(kernel, x.ravel(), y, ridge))
    if type(kernel) is kernels.Gaussian and dimension == 1:
        needed = panels.panels_needed(kernel, x)
        if needed <= min(count, panels.MAX_PANELS):
            with np.errstate(all="ignore"):
                fitted = panels.GaussianFit(kernel.width, x.ravel(), y, ridge, int(needed))
            if fitted.settled:
                return fitted
    data = merge_repeats(x, y)
    if type(kernel) is kernels.Matern and dimension == 1 and 0 < len(kernel.polynomial) <= matern.MAX_TERMS:
        return matern.MaternFit(kernel, data.x.ravel(), data.y, ridge / data.counts, refinements(penalty))
    return fit_general(kernel, data, ridge)


def _linear_weights(x: np.ndarray, y: np.ndarray, ridge: float) -> np.ndarray:
    gram = x.T @ x
    weights = solve_ridge(gram.copy(), y @ x, ridge)
    for _ in range(refinements(ridge / (gram.trace() or ridge))):
        weights += solve_ridge(gram.copy(), (y - x @ weights) @ x - ridge * weights, ridge)
    return weights


def _in_features(kernel: kernels.Fourier | kernels.Linear, weights: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.concatenate([kernel.features(x[block]) @ weights for block in blocks(len(x), len(weights))])
