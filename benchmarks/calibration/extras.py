"""Calibration beyond the main table: the window slope, repeated looks, hostile data and advice."""

from dataclasses import replace

import numpy as np

from benchmarks.calibration import zoo
from benchmarks.calibration.cases import checkpoints, gaussian_process, noise, stream
from ratecheck.inference import Rate, check_bound, check_rate, fit_slope

LOOKS = (16, 32, 64, 128, 256)


def window_slope_coverage(seed, trials, replicates, statistic):
    """On a power law under the zoo's noise, over two decades."""
    x, covered = np.geomspace(100, 10**4, 13), []
    for index in range(trials):
        errors = x**-0.5 * noise(stream(seed, "slope", index), x, replicates)
        if interval := fit_slope(x, errors, statistic=statistic).interval:
            covered.append(interval[0] <= -0.5 <= interval[1])
    return np.mean(covered)


def is_accused(case, replicates=None, looks=1):
    claim = Rate(case.exponent, case.log_power)
    return check_rate(case.x, case.errors[:replicates], claim, looks=looks).verdict == "violated"


def accused_at_any_look(seed, count):
    """A true claim from the zoo, judged each time that the replicates double."""
    accused = []
    for name, family in zoo.CURVES.items():
        for index in range(count):
            case = family(stream(seed, name, index), LOOKS[-1])
            accused.append(any(is_accused(case, n, len(LOOKS)) for n in LOOKS))
    return np.mean(accused)


def short_path_accused(seed, count, points):
    """One noisy path from the zoo at a few checkpoints, spread over its window, and so read as a table."""
    accused = []
    for name, family in zoo.CURVES.items():
        for index in range(count):
            case = family(stream(seed, name, index), 1)
            picks = np.linspace(0, len(case.x) - 1, points).round().astype(int)
            accused.append(is_accused(replace(case, x=case.x[picks], errors=case.errors[:, picks])))
    return np.mean(accused)


def wrong_under_rare_errors(seed, trials, replicates):
    """A share t^-1/2 of the runs has error 1 and the rest about 1/t. How often does the interval miss -1/2?"""
    wrong = []
    for index in range(trials):
        rng = stream(seed, "rare", index)
        t = checkpoints(rng)
        errors = np.where(rng.random((replicates, len(t))) < t**-0.5, 1.0, noise(rng, t, replicates) / t)
        interval = check_rate(t, errors, Rate(-0.5)).fit.exponent_interval
        wrong.append(interval is not None and not interval[0] <= -0.5 <= interval[1])
    return np.mean(wrong)


def exact_bound_accused(seed, trials, replicates, side):
    """Squared normal errors whose mean equals the bound at every checkpoint."""
    x, accused = np.geomspace(10, 10**5, 25), []
    for index in range(trials):
        values = gaussian_process(stream(seed, "bound", index), x, (replicates,), 2.0) ** 2
        accused.append(check_bound(x, values, np.ones(len(x)), side=side).verdict == "violated")
    return np.mean(accused)


def advice_settles(seed, count, most=4096):
    """Of the zoo's inconclusive checks at 32 replicates, the share that the advised replicates settle."""
    settled = []
    for name, family in zoo.CURVES.items():
        for index in range(count):
            case = family(stream(seed, name, index), 32)
            claim = Rate(case.exponent, case.log_power)
            needed = check_rate(case.x, case.errors, claim).replicates_needed
            if needed and needed <= most:
                again = family(stream(seed, name, index), needed)
                settled.append(check_rate(again.x, again.errors, claim).verdict != "inconclusive")
    return np.mean(settled) if settled else np.nan
