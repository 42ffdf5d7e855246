"""A rough estimate of the data that would settle an inconclusive check."""

from dataclasses import dataclass

import numpy as np

from ratecheck.inference.analysis import Analysis
from ratecheck.inference.estimate import Estimate, Range

# The interval narrows more slowly than 1/√replicates, because less noise also uncovers more transients.
REPLICATE_POWER = 2.5
DRIFT_RATE = 1 / 3  # the transient that widens the interval is taken to fade like x^−DRIFT_RATE
SAFETY = 1.6  # the estimate itself will move
MOST_SHRINKAGE = 12.0  # beyond this any figure is a guess
SAMPLING_SHARE = 0.1  # of the half-width; below it more replicates barely help


@dataclass(frozen=True)
class Advice:
    text: str
    replicates: int | None
    horizon: float


def what_would_settle(analysis: Analysis, estimate: Estimate, claimed: float, tolerance: float) -> Advice:
    """How far the interval must shrink around the present estimate to support or to contradict the claim."""
    centre, (low, high) = estimate.exponent, estimate.bounds(0.025)
    ways = (
        (high - centre, claimed + tolerance - centre),
        (1.2 * (centre - low), centre - claimed - estimate.resolution),
    )
    shrinkage = min((half / room for half, room in ways if room > 0), default=MOST_SHRINKAGE)
    shrinkage = float(np.clip(SAFETY * shrinkage, SAFETY, MOST_SHRINKAGE))

    u = analysis.u[analysis.screen.used]
    if isinstance(estimate, Range):
        further = max(np.log(shrinkage), u[-1] - u[-2])  # the next order of error fades like 1/x
    else:
        further = min(np.log(shrinkage) / DRIFT_RATE, (u[-1] - u[0]) * (shrinkage - 1))
    horizon = float(f"{np.exp(analysis.direction * min(u[-1] + max(further, np.log(2)), 700)):.1g}")
    reach = f"data {'up' if analysis.direction > 0 else 'down'} to x ≈ {horizon:g}"

    replicates, count = None, analysis.replicates
    sampling_error = analysis.exponents.sampling_error if analysis.exponents else 0.0
    if count > 1 and 2 * sampling_error > SAMPLING_SHARE * (high - low) / 2:
        replicates = 2 ** int(np.ceil(np.log2(count * shrinkage**REPLICATE_POWER)))
        text = f"About {replicates:,} replicates, or {reach}, would probably settle it."
    elif count > 1:
        text = f"The slope is still drifting, so more replicates will not help; a horizon with {reach} may."
    else:
        text = (
            f"A horizon with {reach} would probably settle it, as would replicates if the errors are random."
        )
    return Advice(text, replicates, horizon)
