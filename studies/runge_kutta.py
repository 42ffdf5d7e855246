"""The classical Runge–Kutta method has order 4. A copy with one wrong character does not.

Both solve y' = y cos(t) from y(0) = 1 to t = 2, where y = exp(sin t). The faulty copy still gives
five right digits, so a test against a tolerance passes it; the check of its order does not.
Exit status 1 is the right outcome here.
"""

import numpy as np

import ratecheck as rc

END = 2.0


def f(t, y):
    return y * np.cos(t)


def step(t, y, h, planted_bug):
    k1 = f(t, y)
    k2 = f(t + h / 2, y + h / 2 * k1)
    k3 = f(t + h / 2, y + h / 2 * (k1 if planted_bug else k2))
    k4 = f(t + h, y + h * k3)
    return y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def error_at_end(h, planted_bug):
    y = 1.0
    for n in range(round(END / h)):
        y = step(n * h, y, h, planted_bug)
    return abs(y - np.exp(np.sin(END)))


def runge_kutta(rng, step_sizes, planted_bug):
    return [error_at_end(h, planted_bug) for h in step_sizes]


study = rc.Study(
    runge_kutta,
    grid={"planted_bug": [False, True]},
    checkpoints=2.0 ** -np.arange(2, 9),
    claims="h^4",
    replicates=1,  # nothing is random
)

if __name__ == "__main__":
    result = study.run()
    print(result)
    raise SystemExit(result.exit_status)
