"""Strong orders: ½ for Euler–Maruyama and 1 for Milstein.

The equation is geometric Brownian motion, dX = μX dt + σX dW on [0, 1], whose solution is known for each
path. One replicate draws one Brownian path and runs both schemes on it at every step size.
"""

import numpy as np

import ratecheck as rc

DRIFT = 0.5


def euler_milstein(rng, step_sizes, volatility):
    finest = step_sizes.min()
    increments = rng.normal(0, np.sqrt(finest), round(1 / finest))
    exact = np.exp(DRIFT - volatility**2 / 2 + volatility * increments.sum())
    errors = {"euler": [], "milstein": []}
    for h in step_sizes:
        dw = increments.reshape(round(1 / h), -1).sum(axis=1)
        euler = 1 + DRIFT * h + volatility * dw
        milstein = euler + volatility**2 / 2 * (dw**2 - h)
        errors["euler"].append(abs(euler.prod() - exact))
        errors["milstein"].append(abs(milstein.prod() - exact))
    return errors


study = rc.Study(
    euler_milstein,
    grid={"volatility": [0.5, 0.8]},
    checkpoints=2.0 ** -np.arange(3, 13),
    claims={"euler": "h^(1/2)", "milstein": "h"},
    replicates=2000,
)

if __name__ == "__main__":
    result = study.run()
    print(result)
    raise SystemExit(result.exit_status)
