"""The six losses φ(y, a) of "Convergence of Unregularized Online Learning Algorithms"."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.learning import lanes
from ratecheck.learning.arguments import check_number
from ratecheck.learning.compiled import lane_inline, lane_loop
from ratecheck.learning.lanes import Lanes

# Compiled code tells losses apart by number: passing it a function would defeat the disk cache.
SQUARE, HUBER, POWER, LOGISTIC, HINGE = range(5)

LOG2_E = 1 / math.log(2)
TINY = float(np.finfo(float).tiny)


class Loss(ABC):
    """A convex loss whose derivative in a is Hölder: |φ'(y, a) − φ'(y, b)| ≤ L |a − b|^holder."""

    name: ClassVar[str]
    code: ClassVar[int]
    classifies: ClassVar[bool] = False  # whether labels are −1 and 1

    @property
    def holder(self) -> float:
        """The Hölder exponent α."""
        return 1.0

    @property
    @abstractmethod
    def L(self) -> float:
        """The smallest Hölder constant."""

    @property
    def A(self) -> float:
        """With B, the constants of (4.27): φ'² ≤ Aφ + B. The theorems ask for steps of at most 1/(Aκ²)."""
        alpha = self.holder
        return 2 * (1 + alpha) * alpha ** ((1 - alpha) / (1 + alpha)) * self.L ** (2 / (1 + alpha))

    @property
    def B(self) -> float:
        alpha = self.holder
        return (1 - alpha**2) * alpha ** (-2 * alpha / (1 + alpha)) * self.L ** (2 / (1 + alpha))

    def __call__(self, y: ArrayLike, a: ArrayLike) -> np.ndarray:
        """φ(y, a)."""
        return self._value(np.asarray(y, dtype=float), np.asarray(a, dtype=float))

    @abstractmethod
    def _value(self, y: np.ndarray, a: np.ndarray) -> np.ndarray: ...

    def derivative(self, y: ArrayLike, a: ArrayLike) -> np.ndarray:
        """φ'(y, a), from the code that the iteration runs."""
        pair = np.broadcast(y, a)
        padded = np.zeros((2, pair.size + lanes.WIDTH))
        padded[0, : pair.size].reshape(pair.shape)[...] = y
        padded[1, : pair.size].reshape(pair.shape)[...] = a
        _overwrite_with_derivatives(self.code, self.holder, padded[0], padded[1], pair.size)
        return padded[1, : pair.size].reshape(pair.shape)


@dataclass(frozen=True)
class LeastSquares(Loss):
    """½(y − a)²."""

    name, code, L = "least_squares", SQUARE, 1.0

    def _value(self, y: np.ndarray, a: np.ndarray) -> np.ndarray:
        return (y - a) ** 2 / 2


@dataclass(frozen=True)
class Huber(Loss):
    """½(y − a)² where |y − a| ≤ 1, and |y − a| − ½ elsewhere."""

    name, code, L = "huber", HUBER, 1.0

    def _value(self, y: np.ndarray, a: np.ndarray) -> np.ndarray:
        inner = np.minimum(np.abs(y - a), 1)
        return inner * (np.abs(y - a) - inner / 2)


@dataclass(frozen=True)
class Logistic(Loss):
    """log(1 + exp(−ya))."""

    name, code, L, classifies = "logistic", LOGISTIC, 0.25, True

    def _value(self, y: np.ndarray, a: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, -y * a)


@dataclass(frozen=True)
class _Power(Loss):
    p: float

    def __post_init__(self) -> None:
        check_number("p", self.p, 1, 2, above=True)

    @property
    def holder(self) -> float:
        return float(self.p - 1)


@dataclass(frozen=True)
class PowerAbsolute(_Power):
    """|y − a|^p for p in (1, 2]."""

    name, code = "power_absolute", POWER

    @property
    def L(self) -> float:
        return self.p * 2.0 ** (2 - self.p)

    def _value(self, y: np.ndarray, a: np.ndarray) -> np.ndarray:
        return np.abs(y - a) ** self.p


@dataclass(frozen=True)
class PowerHinge(_Power):
    """max(0, 1 − ya)^p for p in (1, 2]."""

    name, code, classifies = "power_hinge", HINGE, True

    @property
    def L(self) -> float:
        return float(self.p)

    def _value(self, y: np.ndarray, a: np.ndarray) -> np.ndarray:
        return np.maximum(0, 1 - y * a) ** self.p


@dataclass(frozen=True)
class SquaredHinge(Loss):
    """max(0, 1 − ya)²."""

    name, code, L, classifies = "squared_hinge", HINGE, 2.0, True

    def _value(self, y: np.ndarray, a: np.ndarray) -> np.ndarray:
        return np.maximum(0, 1 - y * a) ** 2


_SMOOTH = {kind.name: kind for kind in (LeastSquares, Huber, Logistic, SquaredHinge)}
_POWERS = {kind.name: kind for kind in (PowerAbsolute, PowerHinge)}
NAMES = (*_SMOOTH, *_POWERS)
POWER_NAMES = tuple(_POWERS)  # the losses whose Hölder exponent can be chosen


def named(name: str, holder: float = 1.0) -> Loss:
    """The loss that an option names, with Hölder exponent `holder`."""
    check_number("holder", holder, 0, 1, above=True)
    if name in _POWERS:
        return _POWERS[name](1 + holder)
    if name not in _SMOOTH:
        raise ValueError(f"loss must be one of {', '.join(NAMES)}, not {name!r}")
    if holder != 1:
        raise ValueError(f"holder must be 1 for the {name} loss, not {holder:g}")
    return _SMOOTH[name]()


@lane_inline
def power(base: Lanes, exponent: float) -> Lanes:
    """base^exponent for a positive exponent, and 0 where the base is not positive."""
    if exponent == 1:
        result = base
    elif exponent == 0.5:
        result = lanes.square_root(base)
    else:  # 0 · base passes on a NaN or an infinity, which the logarithm would hide
        result = lanes.exp2(exponent * lanes.log2(base)) + 0.0 * base
    return lanes.if_less(base, TINY, 0.0, result)


@lane_inline
def derivative(code: int, holder: float, y: Lanes, a: Lanes) -> Lanes:
    if code == SQUARE:
        return a - y
    if code == HUBER:
        return lanes.smaller(1.0, lanes.larger(-1.0, a - y))
    if code == LOGISTIC:
        return y / (-1.0 - lanes.exp2(LOG2_E * y * a))
    if code == POWER:
        return power(lanes.magnitude(a - y), holder) * lanes.with_sign(1 + holder, a - y)
    return power(1.0 - y * a, holder) * (-(1 + holder) * y)


@lane_loop
def _overwrite_with_derivatives(code: int, holder: float, y: np.ndarray, a: np.ndarray, size: int) -> None:
    for start in range(0, size, lanes.WIDTH):
        lanes.store(a, start, derivative(code, holder, lanes.load(y, start), lanes.load(a, start)))
