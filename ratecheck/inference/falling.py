"""Whether a curve is still clearly falling at its end."""

from dataclasses import replace

import numpy as np

from ratecheck.inference.analysis import Analysis
from ratecheck.inference.display import number
from ratecheck.inference.slope import Slope

DECADE = np.log(10) * (1 + 1e-9)
LEAST_FALL = -0.004  # 1% a decade; the smallest exponents worth claiming are about 0.01
# A slope that shrinks to this share of itself in one decade is dying like x^−0.25 or faster, so the fall
# that remains is bounded. The slope of 1/log x, which does vanish, keeps more than this from x = 1,000 on.
DYING_SLOPE = 0.55


def why_not_falling(analysis: Analysis, tail: float) -> str | None:
    """None if the last decade clearly falls; otherwise the doubt, as a clause."""
    if analysis.screen.geometric is not None:
        return None
    u = analysis.u[analysis.screen.used]
    start = min(int(np.searchsorted(u, u[-1] - DECADE)), len(u) - 2)
    start = max(start, min(len(u) // 2, int(np.searchsorted(u, (u[0] + u[-1]) / 2))))
    last = _slope(analysis, slice(start, None))
    shown = number(analysis.direction * last.slope)
    if last.bounds(tail)[1] > LEAST_FALL:
        return f"the curve does not clearly fall at its end, where its slope is {shown}"
    if not analysis.usable.has_errors:
        # One curve has no measured noise. It falls if every late step does, or else if its exponent says so.
        steady = np.all(np.diff(analysis.usable.value[max(min(start, len(u) - 6), 0) :]) < 0)
        if not steady and analysis.readings[0].estimate.bounds(tail)[1] >= 0:
            return "the curve's fall at its end is within its own scatter"
    first = min(int(np.searchsorted(u, 2 * u[start] - u[-1] - 1e-9)), start - 1)
    if first >= 0:
        earlier = _slope(analysis, slice(first, start + 1))
        dying = last.slope - DYING_SLOPE * earlier.slope > np.hypot(last.error, DYING_SLOPE * earlier.error)
        settled = analysis.stall is None and analysis.readings[0].estimate.bounds(tail)[1] < LEAST_FALL
        if dying and not settled:
            before = number(analysis.direction * earlier.slope)
            return f"the curve is levelling off, with its slope shrinking from {before} to {shown}"
    return None


def _slope(analysis: Analysis, points: slice) -> Slope:
    slope = analysis.slope_over(analysis.usable[points])
    assert slope is not None  # two or more points, none of them failed
    return replace(slope, slope=analysis.direction * slope.slope)
