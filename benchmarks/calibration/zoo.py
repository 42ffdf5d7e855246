"""The zoo: families that the priors and thresholds were tuned on. Each is family(rng, replicates) -> Case."""

import numpy as np

from benchmarks.calibration.cases import Case, checkpoints, noise, shaped, somewhere, step_sums


def correction_up(rng, t, a):
    return 1 + rng.uniform(1, 10) * (t / t[0]) ** -rng.uniform(0.5, 1)


def correction_down(rng, t, a):
    return 1 - rng.uniform(0.3, 0.9) * (t / t[0]) ** -rng.uniform(0.3, 1)


def shifted(rng, t, a):
    return (1 + somewhere(rng, t, 0, 0.5) / t) ** -a


def two_powers(rng, t, a):
    return 1 + (t / somewhere(rng, t, 0, 0.6)) ** -rng.uniform(0.2, 0.5)


def plateau(rng, t, a):
    return np.minimum(1, t / somewhere(rng, t, 0.15, 0.5)) ** a


def late_plateau(rng, t, a):
    return (1 + (somewhere(rng, t, 0.6, 0.85) / t) ** 2) ** (-a / 2)


def burn_in(rng, t, a):
    t0 = somewhere(rng, t, 0.05, 0.35)
    return 1 + 10 ** rng.uniform(0.5, 2.5) * (t / t0) ** a * np.exp(-t / t0)


def log_periodic(rng, t, a):  # restarts or the doubling trick
    return np.exp(
        rng.uniform(0.05, 0.25) * np.sin(2 * np.pi * (np.log2(t) / rng.uniform(1, 2) + rng.random()))
    )


def noise_floor(rng, t, a):
    return 1 + (t / somewhere(rng, t, 0.65, 0.9)) ** a


def log_factor(rng, n):
    t = checkpoints(rng)
    a, k = rng.uniform(0.4, 1.5), int(rng.integers(1, 3))
    return Case(t, t**-a * (np.log(t) + rng.uniform(-0.5, 2)) ** k * noise(rng, t, n), -a, k)


def inverse_step_sum(rng, n):
    t = checkpoints(rng)
    theta = rng.uniform(0.5, 0.85)
    return Case(t, noise(rng, t, n) / step_sums(t, theta), theta - 1)


def round_off(rng, n):
    t = checkpoints(rng)
    a, t0 = rng.uniform(2, 4), somewhere(rng, t, 0.6, 0.9)
    return Case(t, 2e-16 * ((t / t0) ** -a * noise(rng, t, n) + rng.uniform(0.5, 1.5, (n, len(t)))), -a)


def running_mean(rng, n):
    t = checkpoints(rng)
    sums = np.cumsum(rng.standard_normal((n, len(t))) * np.sqrt(np.diff(t, prepend=0)), axis=1)
    return Case(t, (sums / t) ** 2, -1.0)


def running_minimum(rng, n):  # random search: the smallest of t uniform draws
    t = checkpoints(rng)
    best = rng.exponential(size=(n, len(t))) / np.diff(t, prepend=0)
    return Case(t, -np.expm1(-np.minimum.accumulate(best, axis=1)), -1.0)


def sgd(rng, n):
    """x <- x - eta · (x + N(0, 1)), stepped exactly from one checkpoint to the next."""
    t = checkpoints(rng)
    theta, first, x = rng.uniform(0.5, 0.8), rng.uniform(0.4, 0.9), np.full(n, rng.uniform(0, 3))
    steps = first * np.arange(1, t[-1] + 1) ** -theta
    errors = np.empty((n, len(t)))
    for j, eta in enumerate(np.split(steps, t[:-1].astype(int))):
        logs = np.cumsum(np.log1p(-eta))
        variance = np.sum(eta**2 * np.exp(2 * (logs[-1] - logs)))
        x = np.exp(logs[-1]) * x + np.sqrt(variance) * rng.standard_normal(n)
        errors[:, j] = x * x
    return Case(t, errors, -theta)


CURVES = {
    "pure": shaped(lambda rng, t, a: 1.0),
    "running_mean": running_mean,
    "running_minimum": running_minimum,
    "sgd": sgd,
    "correction_up": shaped(correction_up),
    "correction_down": shaped(correction_down),
    "shifted": shaped(shifted),
    "two_powers": shaped(two_powers),
    "inverse_step_sum": inverse_step_sum,
    "plateau": shaped(plateau),
    "late_plateau": shaped(late_plateau),
    "burn_in": shaped(burn_in),
    "log_factor": log_factor,
    "log_periodic": shaped(log_periodic),
    "noise_floor": shaped(noise_floor),
    "round_off": round_off,
}


def taylor_method(rng, h, p):  # of order p, for y' = lam · y on [0, 1]
    lam, p = rng.choice([-1, 1]) * rng.uniform(0.5, 2), min(p, 3)
    step = np.polyval([1 / 6, 1 / 2, 1, 1][3 - p :], lam * h)
    return np.abs(step ** np.round(1 / h) - np.exp(lam)), p, 0


def trapezoid(rng, h, p):  # x^alpha on [0, 1] has order min(2, 1 + alpha)
    alpha = rng.choice([0.25, 0.5, 1.5, 2.5])
    sums = [np.trapezoid(np.linspace(0, 1, round(1 / d) + 1) ** alpha, dx=d) for d in h]
    return np.abs(np.array(sums) - 1 / (1 + alpha)), min(2, 1 + alpha), 0


def two_terms(rng, h, p):
    return h**p * np.abs(1 + rng.uniform(-1, 2) * h / h[0] + rng.uniform(-1, 2) * (h / h[0]) ** 2), p, 0


def table_round_off(rng, h, p):
    return 2e-16 * ((h / h[-1] / rng.uniform(1, 3)) ** (p + 1) + rng.uniform(0.5, 1.5, len(h))), p + 1, 0


# Each gives (errors, order, log power) for step sizes h and a nominal order p.
TABLE_SHAPES = {
    "exact": lambda rng, h, p: (h**p, p, 0),
    "next_order": lambda rng, h, p: (h**p * (1 + rng.uniform(-0.8, 3) * h / h[0]), p, 0),
    "even_orders": lambda rng, h, p: (h**p * (1 + rng.uniform(-0.8, 3) * (h / h[0]) ** 2), p, 0),
    "half_order": lambda rng, h, p: (h**p * (1 + rng.uniform(-0.7, 2) * (h / h[0]) ** 0.5), p, 0),
    "two_terms": two_terms,
    "sign_change": lambda rng, h, p: (h**p * np.abs(1 - rng.uniform(1.1, 3) * h / h[0]), p, 0),
    "jitter": lambda rng, h, p: (h**p * np.exp(rng.uniform(0.005, 0.05) * rng.standard_normal(len(h))), p, 0),
    "log_factor": lambda rng, h, p: (h**p * (rng.uniform(0, 2) - np.log(h)), p, 1),
    "round_off": table_round_off,
    "ode": taylor_method,
    "trapezoid": trapezoid,
}


def halvings(rng):
    return rng.choice([4, 8, 10]) * 2.0 ** np.arange(rng.integers(4, 9))


def table(shape, sizes=halvings):
    def family(rng, n):
        t = sizes(rng)
        errors, order, log_power = shape(rng, 1 / t, int(rng.integers(1, 5)))
        return Case(t, errors, -float(order), log_power)

    return family


TABLES = {name: table(shape) for name, shape in TABLE_SHAPES.items()}
