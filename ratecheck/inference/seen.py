"""Slopes that the curve plainly shows at its end. The exponent's interval includes them, whatever the models say."""

import numpy as np

from ratecheck.inference.noise import Noise

DOUBT = 2.5  # standard errors
SWING_STEPS = 4  # local slopes that move the same way for this long are a swing, not scatter
CLEAR_SWING = 6.0  # standard errors of the last local slope


def seen_slopes(slopes: np.ndarray, noise: Noise, resolution: float) -> tuple[float, float]:
    """(the interval must reach down to this, and up to this). Noise makes both ask for less."""
    if len(slopes) < 4:
        return np.inf, -np.inf
    error = np.sqrt(max(noise.measured[-1, -1], 0))
    roughness = np.abs(np.diff(slopes[-5:], 2)).max() / 2
    doubt = DOUBT * np.hypot(error, roughness) - resolution
    low, high = float(slopes[-1] + doubt), float(slopes[-1] - doubt)
    middle = _middle_of_swing(slopes, error)
    return (low, high) if middle is None else (min(low, middle), max(high, middle))


def _middle_of_swing(slopes: np.ndarray, error: float) -> float | None:
    """Slopes that have turned twice, or once lately, and are swinging still may have overshot their limit."""
    smooth = np.convolve(slopes, [0.25, 0.5, 0.25], "valid")
    rising = np.diff(smooth) > 0
    turns = np.flatnonzero(rising[1:] != rising[:-1]) + 1
    if len(turns) == 1 and turns[0] > len(rising) / 2:
        turns = np.r_[0, turns]
    if len(turns) < 2 or min(len(rising) - turns[-1], turns[-1] - turns[-2]) < SWING_STEPS:
        return None
    last, before = smooth[-1] - smooth[turns[-1]], smooth[turns[-1]] - smooth[turns[-2]]
    if not CLEAR_SWING * error < abs(before) or abs(last) < DOUBT * error:
        return None
    return float(smooth[turns[-1] :].mean())
