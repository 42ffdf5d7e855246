"""Plain Monte Carlo against scrambled Sobol points, for a smooth integrand on the unit cube.

The root mean square error is O(N^(-1/2)) for independent points, and O(N^(-3/2) log(N)^((d-1)/2)) for
scrambled nets in d dimensions. The second has heavy tails: a few rare scrambles carry most of the mean
square. So this study checks the mean absolute error, which the same bounds cover and far fewer replicates
measure. For Sobol points it may well be faster than the bound.
"""

import numpy as np
from scipy.stats import qmc

import ratecheck as rc

DIMENSION = 3
INTEGRAL = (np.e - 1) ** DIMENSION


def sobol(rng, sizes, points):
    if points == "sobol":
        sample = qmc.Sobol(DIMENSION, scramble=True, seed=rng).random(sizes.max())
    else:
        sample = rng.random((sizes.max(), DIMENSION))
    sums = np.cumsum(np.exp(sample.sum(axis=1)) - INTEGRAL)
    return np.abs(sums[sizes - 1] / sizes)


def bound(points):
    return f"N^(-3/2) * log(N)^{(DIMENSION - 1) / 2:g}" if points == "sobol" else "N^(-1/2)"


study = rc.Study(
    sobol,
    grid={"points": ["independent", "sobol"]},
    checkpoints=2 ** np.arange(3, 14),
    claims=bound,
    replicates=1500,
)

if __name__ == "__main__":
    result = study.run()
    print(result)
    raise SystemExit(result.exit_status)
