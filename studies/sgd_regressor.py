"""scikit-learn's SGDRegressor on a well-conditioned least-squares problem.

With steps η/t^θ and θ < 1, the squared error of the last iterate is O(T^(-θ)). Averaging the iterates
brings it to O(1/T).
"""

import numpy as np
from sklearn.linear_model import SGDRegressor

import ratecheck as rc

WEIGHTS = np.full(32, 0.1)


def sgd_regressor(rng, horizons, theta, average):
    model = SGDRegressor(
        penalty=None, fit_intercept=False, eta0=0.05, power_t=theta, average=average, shuffle=False
    )
    errors = []
    for batch in np.diff(horizons, prepend=0):
        x = rng.uniform(-2, 2, (batch, len(WEIGHTS)))
        model.partial_fit(x, x @ WEIGHTS + rng.normal(size=batch))
        errors.append(np.sum((model.coef_ - WEIGHTS) ** 2))
    return errors


def bound(theta, average):
    return rc.Rate(-1 if average else -theta, variable="T")


study = rc.Study(
    sgd_regressor,
    grid={"theta": [0.5], "average": [False, True]},
    checkpoints=2 ** np.arange(6, 16),
    claims=bound,
    replicates=256,
)

if __name__ == "__main__":
    result = study.run(budget=30)  # adds replicates only while a verdict is inconclusive
    print(result)
    raise SystemExit(result.exit_status)
