import numpy as np
import pytest


@pytest.fixture
def t():
    return np.unique(np.round(np.geomspace(10, 10**5, 25)))


@pytest.fixture
def paths(t):
    """paths(curve, ...) -> replicates with that mean, under lognormal noise that persists along each path."""

    def make(curve, replicates=128, spread=0.4, seed=0):
        z = np.random.default_rng(seed).standard_normal((replicates, len(t)))
        for j in range(1, len(t)):
            z[:, j] = 0.8 * z[:, j - 1] + 0.6 * z[:, j]
        return curve * np.exp(spread * z - spread**2 / 2)

    return make
