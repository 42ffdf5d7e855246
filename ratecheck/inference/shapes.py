"""Recognises curves that are plainly not power laws at their end: plateaus, V shapes and geometric decay."""

from dataclasses import dataclass

import numpy as np

from ratecheck.inference.noise import Bins
from ratecheck.inference.statistic import Curve

ROUND_OFF = 1e-12  # a few thousand roundings of numbers near 1
RELATIVE_ROUND_OFF = 1e-14  # of the largest error, for problems whose numbers are far above 1
# A difference quotient divides round-off by h^k, so its V bottoms out higher: near 1e-8 for k = 1 or 2.
AMPLIFIED_ROUND_OFF = 1e-6
STEEPEST_AMPLIFICATION = 4.5
# A point is kept if it is this far above the plateau: the first that leaves enough points, with that count.
CLEARANCES = ((100.0, 5), (30.0, 4), (10.0, 3), (4.0, 3))
CLEAR_CHANGE = np.log(3.0)  # a fall or rise that no ordinary scatter explains
TABLE_POINTS = 10  # up to here one curve is too short to show its own noise, and is read as a table

# Local slopes that steepen like x^growth mean exp(−x^growth): from stretched exponentials to Gaussians.
GEOMETRIC_GROWTH = (0.4, 2.5)
GEOMETRIC_FALL = np.log(1e3)  # over the last three doublings of x
GEOMETRIC_SLOPE = -3.0


@dataclass(frozen=True)
class End:
    """The curve stops falling near `level`; its first `kept` points are clear of that."""

    kept: int
    level: float
    rises: bool
    is_round_off: bool


def round_off_level(largest: float) -> float:
    return max(ROUND_OFF, RELATIVE_ROUND_OFF * largest)


def find_end(curve: Curve, u: np.ndarray) -> End | None:
    bins = Bins.over(u)
    logs = np.log(curve.value)
    y, at, error = bins.average(logs), bins.average(u), bins.average(curve.relative_error)
    top = int(y[: int(y.argmin()) + 1].argmax())
    if len(y) - top < 3:
        return None
    # The elbow is the point farthest below the chord from the top of the curve to its end.
    chord = (y[-1] - y[top]) / (at[-1] - at[top])
    elbow = top + 1 + int((y - chord * at)[top + 1 : -1].argmin())
    if y[top] - y[elbow] < CLEAR_CHANGE + 3 * np.hypot(error[top], error[elbow]):
        return None
    before, after = (y[elbow] - y[top]) / (at[elbow] - at[top]), (y[-1] - y[elbow]) / (at[-1] - at[elbow])
    log_level = float(np.median(y[elbow + 1 : elbow + 4]))
    bottom = elbow + int(y[elbow:].argmin())
    rises = _rises(y[bottom:], error[bottom:], curve.has_errors)
    if rises:
        log_level = float(np.median(y[bottom - 1 : bottom + 2]))
    level = float(np.exp(log_level))

    # One or two points into a plateau at machine precision the bend is still slight.
    bend = 0.85 if len(y) - elbow <= 3 and 1e-17 < level < 1e-14 else 0.5
    tiny = round_off_level(curve.value.max())
    if rises and y[-1] > np.log(tiny):
        amplified = log_level - np.ceil(after - 0.25) * max(at[bottom], 0) < np.log(tiny)
        is_round_off = bool(amplified and level < AMPLIFIED_ROUND_OFF and after < STEEPEST_AMPLIFICATION)
    else:
        is_round_off = bool(after > bend * before and max(level, np.exp(y[-1])) < tiny)
    if not (is_round_off or rises or _table_levels_off(curve, y, at, before)):
        return None

    start = bins.starts[top]
    for clearance, enough in CLEARANCES if is_round_off else CLEARANCES[2:]:
        kept = start + int(np.argmax(logs[start:] < log_level + np.log(clearance)))
        if kept >= enough:
            break
    return End(int(kept), level, rises, is_round_off)


def _rises(y: np.ndarray, error: np.ndarray, has_errors: bool) -> bool:
    """Whether the curve ends clearly above its lowest point y[0], and is not on its way down again."""
    if len(y) < 2:
        return False
    rise = y[-1] - y[0]
    if has_errors:
        return bool(rise > CLEAR_CHANGE + 4 * np.hypot(error[0], error[-1]))
    return bool(rise > CLEAR_CHANGE and y[-1] - y[len(y) // 2 - (len(y) == 2)] > 0)


def _table_levels_off(curve: Curve, y: np.ndarray, u: np.ndarray, before: float) -> bool:
    """The last order is a small part of the earlier ones, and is either nil or still collapsing."""
    if curve.has_errors or len(y) > TABLE_POINTS:
        return False
    previous, last = np.diff(y[-3:]) / np.diff(u[-3:])
    return bool(last > 0.05 * before or (last > 0.3 * before and last > 0.7 * previous))


def geometric_slope(curve: Curve, u: np.ndarray) -> float | None:
    """The slow end of the last local slope, if the slopes steepen without letting up; otherwise None."""
    if len(u) < 4:
        return None
    step, picks = min(np.log(2), (u[-1] - u[0]) / 4) * 0.999, [len(u) - 1]
    for remaining in (2, 1, 0):
        picks.insert(0, max(int(np.searchsorted(u, u[picks[0]] - step, side="right")) - 1, remaining))
    y, at, error = np.log(curve.value[picks]), u[picks], curve.relative_error[picks]
    slopes, noise = np.diff(y) / np.diff(at), np.hypot(error[1:], error[:-1]) / np.diff(at)
    if slopes.max() >= 0 or slopes[-1] > GEOMETRIC_SLOPE or y[0] - y[-1] < GEOMETRIC_FALL:
        return None
    growth = np.diff(np.log(-slopes)) / np.diff((at[1:] + at[:-1]) / 2)
    steady = GEOMETRIC_GROWTH[0] < growth.min() and growth.max() < min(GEOMETRIC_GROWTH[1], 2 * growth.min())
    if not steady or np.any(-np.diff(slopes) < 2 * np.hypot(noise[1:], noise[:-1])):
        return None
    return float(slopes[-1] + 3 * noise[-1])
