"""Decides which checkpoints can carry an exponent. It never sees the claimed exponent."""

from dataclasses import dataclass, field

import numpy as np

from ratecheck.inference import shapes
from ratecheck.inference.statistic import Curve, quantile_level

LEAST_POINTS = 3  # two give a slope, and nothing to judge it by
CLEAR_OF_ZERO = 3.0  # standard errors; the log of a value nearer to zero is mostly noise


@dataclass
class Screen:
    """The outcome for a curve in order of approach to the limit. `reasons` is "" for the points in use."""

    reasons: np.ndarray
    obstacle: str | None = None  # why there is no exponent
    stall: str | None = None  # how the curve stops falling above round-off
    notes: list[str] = field(default_factory=list)
    geometric: float | None = None  # the last local slope, if the curve falls faster than any power

    @property
    def used(self) -> np.ndarray:
        return self.reasons == ""

    def leave_out(self, points: np.ndarray, reason: str) -> None:
        self.reasons[points & self.used] = reason

    def keep_first(self, count: int, reason: str) -> None:
        self.reasons[np.flatnonzero(self.used)[count:]] = reason


def screen(
    curve: Curve,
    u: np.ndarray,
    *,
    statistic: str,
    window: tuple[float, float] | None,
    has_logs: bool,
    floor: float | str | None,
) -> Screen:
    """`curve` is already less any known floor, and `u` is the oriented log of its x."""
    result = Screen(np.full(len(curve), "", object))
    if window:
        result.leave_out((curve.x < window[0]) | (curve.x > window[1]), "outside the window")
    failed = (curve.failed > 0) & result.used
    if failed.any():
        first = int(failed.argmax())
        result.leave_out(failed, "NaN or infinite")
        who = f"{curve.failed[first]:,} of {curve.count[first]:,} replicates" if curve.count.max() > 1 else ""
        result.obstacle = (
            f"the error is NaN or infinite at x = {curve.x[first]:g}{who and ' in ' + who}. A failed or "
            "diverged run is part of the result, so it is not dropped: find its cause"
        )
    elif curve.failed.any():
        result.notes.append("There are NaN or infinite errors outside the window.")
    result.leave_out(curve.x == 0, "x = 0 has no logarithm")
    if has_logs:
        result.leave_out(u <= 0, "the log factor needs x past 1")
    result.leave_out(curve.count == 0, "no value")
    if np.median(curve.count) > 1:
        result.leave_out(curve.count == 1, "only one replicate")
    if result.obstacle is None:
        _screen_signs(result, curve, statistic, isinstance(floor, float) and floor != 0)
    if result.obstacle is None and result.used.sum() >= LEAST_POINTS:
        _screen_shape(result, curve, u, floor == "fit")
    if result.obstacle is None and result.used.sum() < LEAST_POINTS:
        result.obstacle = (
            f"only {result.used.sum()} of the {len(curve):,} checkpoints can be used, and an exponent needs "
            f"{LEAST_POINTS}"
        )
    if result.obstacle is None and curve.count.max() > 1:
        result.obstacle = _too_few_replicates(curve[result.used], statistic)
    return result


def _screen_signs(result: Screen, curve: Curve, statistic: str, has_floor: bool) -> None:
    candidates = result.used
    if has_floor:
        margin = CLEAR_OF_ZERO * curve.error + 1e-13 * np.abs(curve.value[candidates]).max(initial=0)
        below = candidates & (curve.value < -2 * margin)
        reached = np.maximum.accumulate(candidates & (curve.value <= margin))
        result.leave_out(reached, "at the floor")
        if below.any():
            result.obstacle = f"the curve is below the given floor at x = {curve.x[below.argmax()]:g}"
        return
    result.leave_out(curve.value == 0, "exactly zero")
    # Cancellation leaves tiny errors of either sign; they are as good as zero.
    tiny = shapes.round_off_level(np.abs(curve.value[candidates]).max(initial=0))
    if (curve.value[candidates] > tiny).any():
        result.leave_out((curve.value < 0) & (curve.value > -tiny), "round-off")
    unclear = result.used & curve.signed & (curve.value <= CLEAR_OF_ZERO * curve.error)
    if unclear.any():
        early = np.maximum.accumulate(unclear[::-1])[::-1]
        remaining = result.used & ~early
        result.leave_out(early, "not clearly positive")
        if remaining.sum() < max(LEAST_POINTS, candidates.sum() / 2):
            result.obstacle = (
                f"the errors have signs, and their {statistic} is not clearly positive. Take absolute values, "
                "or use the statistic 'rms'"
            )
    elif candidates.any() and not curve.value[candidates].any():
        result.obstacle = (
            f"the {statistic} of the errors is exactly zero at every checkpoint, so there is no rate to measure. "
            "Use a problem that the method does not solve exactly"
        )


def _screen_shape(result: Screen, curve: Curve, u: np.ndarray, fit_floor: bool) -> None:
    used = result.used
    if end := shapes.find_end(curve[used], u[used]):
        if end.is_round_off:
            result.keep_first(end.kept, "round-off")
            result.notes.append(f"The error reaches round-off, near {end.level:.1g}.")
        elif end.rises or not fit_floor:
            result.stall = f"{'rises again from' if end.rises else 'levels off near'} {end.level:.3g}"
            result.keep_first(end.kept, "the curve has stopped falling")
    used = result.used
    result.geometric = shapes.geometric_slope(curve[used], u[used])


def _too_few_replicates(curve: Curve, statistic: str) -> str | None:
    late = curve[len(curve) // 2 :]
    count, carriers = float(np.median(late.count)), float(np.median(late.carriers))
    level = quantile_level(statistic)
    if level is not None and count * min(level, 1 - level) < 1 - 1e-9:
        return (
            f"{count:,.0f} replicates cannot show the {statistic} quantile, which needs at least "
            f"{np.ceil(1 / min(level, 1 - level) - 1e-9):,.0f}"
        )
    if carriers < min(0.17 * count, 8):
        return (
            f"the tails are heavy: about {carriers:.0f} of the {count:,.0f} replicates carry the {statistic}, "
            "so rarer and larger errors are probably missing from the sample. Use many more replicates, or "
            "the statistic 'median'"
        )
    return None
