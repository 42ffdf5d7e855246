"""Families that took no part in tuning. Tuning on one of them means moving it to training.py."""

import numpy as np

from benchmarks.calibration import zoo
from benchmarks.calibration.cases import Case, checkpoints, noise, shaped, somewhere


def broken_power(rng, t, a):
    return np.minimum(1, t / somewhere(rng, t, 0.2, 0.5)) ** rng.uniform(-0.8, 0.8)


def hump(rng, t, a):
    return (1 + (somewhere(rng, t, 0.1, 0.35) / t) ** 1.5) ** (-(a + rng.uniform(0.3, 1)) / 1.5)


def three_powers(rng, t, a):
    s = t / t[0]
    return (
        1 + rng.uniform(-0.6, 2) * s ** -rng.uniform(0.4, 0.8) + rng.uniform(0, 20) * s ** -rng.uniform(1, 2)
    )


def damped_ringing(rng, t, a):  # momentum
    s = np.log(t / t[0])
    return np.exp(rng.uniform(0.3, 1.5) * np.exp(-rng.uniform(0.4, 1) * s) * np.cos(rng.uniform(1, 4) * s))


def staircase(rng, t, a):  # the estimate is refreshed only when t doubles
    return 2 ** (a * ((np.log2(t) + rng.random()) % 1))


def histogram(rng, n):
    """Integrated squared error of a histogram of the density 2x with t^(1/3) bins, sampled afresh at each t."""
    t, width = checkpoints(rng), rng.uniform(0.7, 2)
    errors = np.empty((n, len(t)))
    for j, size in enumerate(t.astype(int)):
        bins = max(round(width * size ** (1 / 3)), 1)
        mass = np.diff(np.linspace(0, 1, bins + 1) ** 2)
        errors[:, j] = bins * ((rng.multinomial(size, mass, n) / size - mass) ** 2).sum(axis=1) + 1 / (
            3 * bins**2
        )
    return Case(t, errors, -2 / 3, options={"sampling": "independent"})


def polya_urn(rng, n):
    """Distance of the share of red balls from its limit."""
    t, start = checkpoints(rng), rng.uniform(1, 30)
    limit = rng.beta(start, start, (n, 1))
    red = np.cumsum(rng.binomial(np.diff(t, prepend=0).astype(int), limit), axis=1)
    return Case(t, np.abs((start + red) / (2 * start + t) - limit), -0.5)


def expert_regret(rng, n):
    """How far the best of several coin-tossing experts is ahead of their average: a growing claim."""
    t, experts = checkpoints(rng), int(rng.integers(2, 12))
    gains = np.cumsum(rng.binomial(np.diff(t, prepend=0).astype(int), 0.5, (experts, n, len(t))), axis=-1)
    return Case(t, gains.max(axis=0) - gains.mean(axis=0), 0.5)


def nearest_neighbour(rng, n):
    """A quantile of the distance from a point to the nearest of t uniform points in a ball."""
    t, dimension = checkpoints(rng), int(rng.integers(1, 4))
    volume = -np.expm1(
        -np.minimum.accumulate(rng.exponential(size=(n, len(t))) / np.diff(t, prepend=0), axis=1)
    )
    return Case(
        t,
        volume ** (1 / dimension),
        -1 / dimension,
        options={"statistic": str(rng.choice(["median", "q0.9"]))},
    )


def unequal_runs(rng, n):
    t, a = checkpoints(rng), rng.uniform(0.4, 1.5)
    errors = (t + rng.uniform(0, 30)) ** -a * noise(rng, t, n)
    lengths = np.minimum(rng.integers(len(t) // 2, 3 * len(t) // 2, n), len(t))
    lengths[0] = len(t)
    return Case(t, [run[:length] for run, length in zip(errors, lengths, strict=True)], -a)


def student_errors(rng, n):
    """Signed errors with heavy tails, at a few sizes, under the root mean square."""
    t, a = 2.0 ** np.arange(4, rng.integers(11, 17)), rng.uniform(0.4, 1.5)
    errors = t**-a * (1 + rng.uniform(0, 20) / t) * rng.standard_t(rng.uniform(4.5, 10), (n, len(t)))
    return Case(t, errors, -a, options={"statistic": "rms", "sampling": "independent"})


def linear_checkpoints(rng, n):
    """A log with a line every few steps."""
    t, a = rng.choice([1, 10]) * np.arange(1.0, rng.integers(300, 1000)), rng.uniform(0.4, 1.5)
    return Case(t, (t + rng.uniform(0, 2) * t[0]) ** -a * noise(rng, t, n), -a)


CURVES = {
    shape.__name__: shaped(shape) for shape in (broken_power, hump, three_powers, damped_ringing, staircase)
} | {
    family.__name__: family
    for family in (
        histogram,
        polya_urn,
        expert_regret,
        nearest_neighbour,
        unequal_runs,
        student_errors,
        linear_checkpoints,
    )
}


def uneven_sizes(rng):
    """Four to seven sizes, each 1.3 to 3 times the last."""
    return 2 * np.round(np.cumprod(np.r_[rng.uniform(3, 6), rng.uniform(1.3, 3, rng.integers(3, 7))]))


def three_sizes(rng):
    return rng.choice([10, 16, 32]) * rng.choice([2.0, 3.0, 4.0]) ** np.arange(3)


def simpson(rng, h, p):
    k, sums = rng.uniform(1, 6), []
    for size in np.round(1 / h).astype(int):
        f = np.exp(k * np.linspace(0, 1, 2 * size + 1))
        sums.append((f[:-1:2] + 4 * f[1::2] + f[2::2]).sum() / (6 * size))
    return np.abs(np.array(sums) * k / np.expm1(k) - 1), 4, 0


def difference_quotient(rng, h, p):
    at = rng.uniform(0.3, 1.2)
    quotient = (np.sin(at + h) - np.sin(at)) / h if p % 2 else (np.sin(at + h) - np.sin(at - h)) / (2 * h)
    return np.abs(quotient - np.cos(at)), 2 - p % 2, 0


def logistic_ode(rng, h, p):
    """Euler's or Heun's method for y' = r · y · (1 - y) on [0, 1]."""
    r, start, ends = rng.uniform(1, 4), rng.uniform(0.05, 0.4), []
    for size in np.round(1 / h).astype(int):
        y = start
        for _ in range(size):
            guess = y + r * y * (1 - y) / size
            y = guess if p % 2 else (y + guess + r * guess * (1 - guess) / size) / 2
        ends.append(y)
    return np.abs(np.array(ends) - 1 / (1 + (1 / start - 1) * np.exp(-r))), 2 - p % 2, 0


def interpolation(rng, h, p):
    """The largest error of a piecewise linear interpolant of Runge's function."""
    k, errors = rng.uniform(2, 25), []
    for size in np.round(1 / h).astype(int):
        fine = np.linspace(-1, 1, 16 * size + 1)
        f = 1 / (1 + k * fine**2)
        errors.append(np.abs(np.interp(fine, fine[::8], f[::8]) - f).max())
    return np.array(errors), 2, 0


def series_tail(rng, h, p):
    from scipy.special import zeta

    power = rng.uniform(1.5, 4)
    return zeta(power, 1 / h + 1), power - 1, 0


def three_digits(rng, h, p):  # as printed in a paper
    errors = rng.uniform(1, 10) * h**p * (1 + rng.uniform(-2, 4) * h)
    return np.array([float(f"{error:.2e}") for error in errors]), p, 0


TABLES = {
    f"{shape.__name__}, {label}": zoo.table(shape, sizes)
    for shape in (simpson, difference_quotient, logistic_ode, interpolation, series_tail, three_digits)
    for label, sizes in (("uneven", uneven_sizes), ("3 points", three_sizes))
}
