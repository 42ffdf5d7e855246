"""Curves from the built-in studies' engines, whose exponents follow from the sharp rates of their problems."""

import numpy as np

from benchmarks.calibration.cases import Case, step_sums
from ratecheck.learning import densities, krr, losses, ogd, steps

CHECKPOINTS = np.unique(np.round(np.geomspace(10, 10**6, 31))).astype(int)  # as in the studies
LANES = 6  # cases that share one stream of data


def _ogd(rng, n, problem, metric, first, thetas, power, x=CHECKPOINTS):
    """The error falls like (sum of steps)^-power, for step sizes first · t^-theta."""
    schedules = [steps.Polynomial(first, theta) for theta in thetas]
    problem.check_horizon(int(x[-1]), schedules)
    runs = np.array([ogd.simulate(r, x, problem, schedules, [metric])[metric] for r in rng.spawn(n)])
    return [
        Case(x, runs[:, lane], power * (theta - 1), envelope=lambda x, t=theta: step_sums(x, t) ** -power)
        for lane, theta in enumerate(thetas)
    ]


def _ogd_hard(metric):
    def family(rng, n):
        problem = ogd.problems.named(
            "hard", losses.named("power_absolute", rng.choice([0.25, 0.5, 0.75, 1.0]))
        )
        return _ogd(rng, n, problem, metric, problem.largest_step, rng.uniform(0.58, 0.88, LANES), 1)

    return family


def ogd_fourier(rng, n):
    """Least squares with eigenvalues j^-2 and source exponent r: the power is 2r while the bias dominates."""
    source, loss = rng.uniform(0.5, 0.65), losses.LeastSquares()
    problem = ogd.problems.fourier(loss, decay=2.0, source=source, frequencies=128, noise=0.25)
    return _ogd(
        rng, n, problem, "last", 1 / loss.A, rng.uniform(0.66, 0.85, LANES), 2 * source, CHECKPOINTS[:25]
    )


def _krr(metric, sequence):
    def family(rng, n):
        """With penalty t^-decay the bias falls like t^(-decay · (r - 1/2)) in the RKHS and t^(-decay · r) in L²."""
        source = rng.uniform(0.65, 1.0, LANES)
        decay = rng.uniform(0.3, 1.0, LANES) / (2 * source + 1)
        problems = [krr.problems.hard(r) for r in source]
        settings = {"penalty": 0.05, "decay": decay, "noise": 0.01}
        runs = [krr.simulate(r, CHECKPOINTS, problems, sequence, **settings) for r in rng.spawn(n)]
        errors = np.array([getattr(run, metric) for run in runs])
        exponents = -decay * (source - 0.5 * (metric == "rkhs"))
        return [Case(CHECKPOINTS, errors[:, lane], exponents[lane]) for lane in range(LANES)]

    return family


_BUMPS = [densities.truncated_gaussian(centre, 0.3) for centre in (0.2, 0.5, 0.8)]

# Each is family(rng, replicates) -> a list of LANES cases.
CURVES = {
    "OGD, last iterate": _ogd_hard("last"),
    "OGD, weighted average": _ogd_hard("weighted"),
    "OGD, Fourier kernel": ogd_fourier,
    "KRR, fixed density": _krr("rkhs", densities.Fixed(densities.uniform())),
    "KRR, cycling densities": _krr("rkhs", densities.Cycling(_BUMPS)),
    "KRR, doubling blocks": _krr("rkhs", densities.Doubling(_BUMPS)),
}
