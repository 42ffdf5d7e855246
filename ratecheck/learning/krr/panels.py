"""Smooth kernels on a line, at a few nanoseconds a sample.

On a short enough panel every function of the space is a polynomial to the last bit, so the data enter
only through each panel's sums of T_k(u) and y·T_k(u), with T_k Chebyshev's polynomials and u ∈ [−1, 1].
"""

import functools
import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev
from scipy import linalg

from ratecheck.learning import kernels, lanes
from ratecheck.learning.compiled import jit, lane_inline, lane_loop
from ratecheck.learning.krr.ridge import refinements, solve_ridge
from ratecheck.learning.lanes import WIDTH

TERMS = 24
PANEL_WIDTHS = 2.0  # a Gaussian kernel's 24th coefficient over a panel this many widths long is 2e-16
PANELS_PER_FREQUENCY = 0.8  # the same for a Fourier kernel's fastest wave
REACH = 4  # panels further apart than this are joined by less than exp(−64)
MAX_PANELS = 2**13  # a gigabyte for the banded equations
FEW_PANELS = 8  # cost under a millisecond, and predict faster than any sum over the samples
GRAM_ENTRIES_PER_PANEL = 5000  # a dense fit with this many takes as long as one panel does
SQUEEZE_FROM = 256  # panels, which then cost as much as sorting a million samples
SETTLED = 1e-5  # a last refinement larger than this, relatively, shows that rounding errors have taken over
QUEUE = 64  # samples of one panel gathered before they are summed eight at a time

_PLAIN = 2 * TERMS - 1
_NODES = chebyshev.chebpts1(TERMS)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, TERMS - 1))
_ORDERS = np.arange(TERMS)
# The kernel between the nodes of two panels, [offset, node, node]: the first panel is `offset` further right.
_OFFSETS = np.arange(-REACH, REACH + 1)
_GAUSSIAN = np.exp(-np.square(PANEL_WIDTHS * (_OFFSETS[:, None, None] + (_NODES[:, None] - _NODES) / 2)))


def fourier_panels(kernel: kernels.Fourier) -> int:
    return math.ceil(PANELS_PER_FREQUENCY * kernel.frequencies)


def fit_gaussian(
    width: float, x: np.ndarray, y: np.ndarray, ridge: float
) -> Callable[[np.ndarray], np.ndarray] | None:
    """None where panels would be too many, slower than the Gram matrix, or inaccurate."""
    length, squeeze = PANEL_WIDTHS * width, None
    with np.errstate(all="ignore"):
        panels = np.ptp(x) // length + 1
        if not panels <= SQUEEZE_FROM:
            squeeze = _Squeeze(x, REACH * length)
            x = squeeze(x)
            panels = np.ptp(x) // length + 1
        if not panels <= min(max(FEW_PANELS, len(x) ** 2 / GRAM_ENTRIES_PER_PANEL), MAX_PANELS):
            return None
        fitted = GaussianFit(width, x, y, ridge, int(panels))
    if not fitted.settled:
        return None
    return fitted if squeeze is None else functools.partial(squeeze.then, fitted)


class _Squeeze:
    """Shortens every gap in the data that the kernel cannot span, so that outliers cost only a few panels."""

    def __init__(self, x: np.ndarray, reach: float) -> None:
        x = np.sort(x)
        gaps = np.flatnonzero(np.diff(x) > 2 * reach)
        self.firsts, lasts = x[np.r_[0, gaps + 1]], x[np.r_[gaps, -1]]
        self.borders = lasts[:-1] / 2 + self.firsts[1:] / 2
        self.reach, self.limits = reach, lasts - self.firsts + reach
        self.starts = np.r_[0, np.cumsum(self.limits[:-1] + reach)]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        piece = self.borders.searchsorted(x)
        return self.starts[piece] + np.clip(x - self.firsts[piece], -self.reach, self.limits[piece])

    def then(self, fitted: "GaussianFit", x: np.ndarray) -> np.ndarray:
        return fitted(self(x.ravel()))


def normal_equations(
    x: np.ndarray, y: np.ndarray, start: float, length: float, panels: int
) -> tuple[np.ndarray, np.ndarray]:
    """Σ ℓℓᵀ as [panel, node, node] and Σ yℓ as [panel, node], where ℓ(x) interpolates from a panel's nodes."""
    sums, queues = lanes.zeros(panels, _PLAIN + TERMS, WIDTH), lanes.zeros(panels, 3, QUEUE)
    queues[:, 2] = 1
    _accumulate(x, y, start, 1 / length, sums, queues, np.zeros(panels, dtype=np.intp))
    plain, weighted = np.split(sums.sum(axis=2), [_PLAIN], axis=1)
    products = (plain[:, _ORDERS[:, None] + _ORDERS] + plain[:, abs(_ORDERS[:, None] - _ORDERS)]) / 2
    return _TO_COEFFICIENTS.T @ products @ _TO_COEFFICIENTS, weighted @ _TO_COEFFICIENTS


def fourier_weights(kernel: kernels.Fourier, x: np.ndarray, y: np.ndarray, ridge: float) -> np.ndarray:
    """The estimate's weights on the kernel's features."""
    panels = fourier_panels(kernel)
    grams, right = normal_equations(x - np.floor(x), y, 0.0, 1 / panels, panels)
    features = kernel.features((np.arange(panels)[:, None] + (_NODES + 1) / 2).ravel() / panels)
    weighted = (grams @ features.reshape(panels, TERMS, -1)).reshape(features.shape)
    return solve_ridge(features.T @ weighted, right.ravel() @ features, ridge)


class GaussianFit:
    """The estimate is Σ c·K(node, ·), where (Σ ℓℓᵀ·K + ridge) c = Σ yℓ. That holds beyond the data too."""

    def __init__(self, width: float, x: np.ndarray, y: np.ndarray, ridge: float, panels: int) -> None:
        self.start, self.length = float(x.min()), PANEL_WIDTHS * width
        grams, right = normal_equations(x, y, self.start, self.length, panels)
        reach = min(REACH, panels - 1)
        half = (reach + 1) * TERMS - 1
        band = np.zeros((panels, TERMS, 3 * half + 1))  # LAPACK's layout, transposed
        rows, columns = np.indices((TERMS, TERMS))
        for offset in range(-reach, reach + 1):
            first, last = max(0, offset), min(panels, panels + offset)
            blocks = grams[first:last] @ _GAUSSIAN[REACH + offset]
            band[first - offset : last - offset, columns, 2 * half + offset * TERMS + rows - columns] = blocks
        band[:, :, 2 * half] += ridge
        packed = band.reshape(panels * TERMS, -1).T
        factors, pivots, _ = linalg.lapack.dgbtrf(packed, half, half, overwrite_ab=True)

        def solve(right: np.ndarray) -> np.ndarray:
            return linalg.lapack.dgbtrs(factors, half, half, right.ravel(), pivots)[0].reshape(right.shape)

        weights = solve(right)
        self.coefficients, change = _series(weights), np.zeros_like(weights)
        for _ in range(refinements(ridge / len(x))):
            misfit = normal_equations(x, y - self(x), self.start, self.length, panels)[1]
            change = solve(misfit - ridge * weights)
            weights += change
            self.coefficients = _series(weights)
        self.settled = np.abs(_series(change)).max() <= SETTLED * np.abs(self.coefficients).max() < np.inf

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return _evaluate(x.ravel(), self.start, 1 / self.length, self.coefficients)


def _series(weights: np.ndarray) -> np.ndarray:
    """Chebyshev coefficients of Σ weights·K(node, ·) on each panel, and on `REACH` more at either end."""
    values = np.zeros((len(weights) + 2 * REACH, TERMS))
    for first, block in enumerate(_GAUSSIAN):
        values[first : first + len(weights)] += weights @ block.T
    return values @ _TO_COEFFICIENTS.T


@lane_loop
def _accumulate(
    x: np.ndarray,
    y: np.ndarray,
    start: float,
    scale: float,
    sums: np.ndarray,
    queues: np.ndarray,
    waiting: np.ndarray,
) -> None:
    for i in range(len(x)):
        position = (x[i] - start) * scale
        panel = min(np.uintp(position), np.uintp(len(sums) - 1))
        place = np.uintp(waiting[panel])
        queues[panel, 0, place], queues[panel, 1, place] = 2 * (position - panel) - 1, y[i]
        waiting[panel] += 1
        if waiting[panel] == QUEUE:
            _add_queue(queues[panel], sums[panel])
            waiting[panel] = 0
    for last in range(len(sums)):
        for unused in range(waiting[last], QUEUE):
            queues[last, 1, unused] = queues[last, 2, unused] = 0
        _add_queue(queues[last], sums[last])


@lane_inline
def _add_queue(queue: np.ndarray, sums: np.ndarray) -> None:
    """`queue` has rows u, y and 1. The recurrence is linear, so starting it from y gives y·T_k(u)."""
    for row, first, terms in (2, 0, _PLAIN), (1, _PLAIN, TERMS):
        for i in range(0, QUEUE, 2 * WIDTH):  # two recurrences at once, since each step waits for the last
            u, v = lanes.load(queue, i), lanes.load(queue, i + WIDTH)
            a, b = lanes.load(queue, row * QUEUE + i), lanes.load(queue, row * QUEUE + i + WIDTH)
            next_a, next_b, u, v = a * u, b * v, u + u, v + v
            for place in range(first * WIDTH, (first + terms) * WIDTH, WIDTH):
                lanes.store(sums, place, lanes.load(sums, place) + (a + b))
                a, next_a, b, next_b = next_a, u * next_a - a, next_b, v * next_b - b


@jit(fastmath={"contract"})
def _evaluate(x: np.ndarray, start: float, scale: float, coefficients: np.ndarray) -> np.ndarray:
    values = np.zeros(len(x))
    for i in range(len(x)):
        position = (x[i] - start) * scale
        floor = np.floor(position)
        if -REACH <= floor < len(coefficients) - REACH:
            u, series, b1, b2 = 2 * (position - floor) - 1, coefficients[int(floor) + REACH], 0.0, 0.0
            for k in range(TERMS - 1, 0, -1):
                b1, b2 = 2 * u * b1 + (series[k] - b2), b1
            values[i] = u * b1 + (series[0] - b2)
    return values
