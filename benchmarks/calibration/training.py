"""Further families that were tuned on: quiet curves with small exponents, and tables at other ratios."""

import numpy as np

from benchmarks.calibration import zoo
from benchmarks.calibration.cases import Case, checkpoints, gaussian_process, noise, somewhere, step_sums


def quiet(rng, t, n):
    """Noise of 1-30% that may fade with t, as where an error averages over many dimensions."""
    size = 10 ** rng.uniform(-2, -0.5) * (t / t[0]) ** -rng.uniform(0, 0.3)
    return np.exp(size * gaussian_process(rng, t, (n,), rng.uniform(0.5, 4)) - size**2 / 2)


def long_horizon(rng):
    return np.unique(np.round(np.geomspace(10, 10 ** rng.uniform(4, 6), rng.integers(20, 41))))


def spectral_filter(rng, n):
    """Gradient descent's bias under a power-law spectrum: flat until the first mode has been learnt."""
    t, theta, first = long_horizon(rng), rng.uniform(0.55, 0.85), 10 ** rng.uniform(-0.7, 0.2)
    modes = np.arange(1, 3000.0)[:, None] - rng.uniform(0, 0.5)
    power = rng.choice([1, 1, 1.5])
    bias = (modes ** -(2 * power + 1) * np.exp(-2 * first * step_sums(t, theta) / modes**2)).sum(axis=0)
    errors = (bias + 10 ** rng.uniform(-3, -1) * t**-theta) * quiet(rng, t, n)
    return Case(t, errors, -min(power * (1 - theta), theta), envelope=lambda x: step_sums(x, theta) ** -power)


def small_exponent(rng, n):
    """A slow bias beside a variance that fades faster, in a norm."""
    t, a = long_horizon(rng), 10 ** rng.uniform(-1.8, -0.7)
    variance = (t / somewhere(rng, t, -0.3, 0.4)) ** -rng.uniform(0.3, 0.9)
    bend = 1 + rng.uniform(-0.1, 0.1) * (t / t[0]) ** -rng.uniform(0.1, 0.5)
    return Case(t, t**-a * bend * np.sqrt(1 + variance * noise(rng, t, n)), -a)


def quiet_correction(rng, n):
    t, a = checkpoints(rng), rng.uniform(0.1, 1)
    shape = rng.choice([zoo.correction_up, zoo.correction_down, zoo.shifted, zoo.two_powers])
    return Case(t, t**-a * shape(rng, t, a) * quiet(rng, t, n), -a)


def bounded_sum(rng, n):
    """A convergent series, still rising towards its limit."""
    t = long_horizon(rng)
    return Case(t, step_sums(t, rng.uniform(1.1, 2)) * quiet(rng, t, n), 0.0)


CURVES = {
    family.__name__: family for family in (spectral_filter, small_exponent, quiet_correction, bounded_sum)
}


def other_ratios(rng):
    ratio = rng.choice([1.25, 1.5, 3, 4])
    return np.round(rng.choice([8, 16]) * ratio ** np.arange(rng.integers(3, 6 if ratio > 2 else 10)))


TABLES = {
    f"{name}, other ratios": zoo.table(zoo.TABLE_SHAPES[name], other_ratios)
    for name in ("next_order", "half_order", "two_terms", "sign_change", "jitter", "ode")
}
