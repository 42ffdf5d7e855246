"""Faults planted in the iteration must fail a check against the sharp exponent, and the sound one pass."""

import dataclasses

import numpy as np
import pytest

from ratecheck.inference import Rate
from ratecheck.learning import losses, steps
from ratecheck.learning.ogd import problems, simulate
from ratecheck.learning.ogd.labels import Labels
from ratecheck.testing import assert_rate
from ratecheck.theory.least_squares import sharp_exponent

THETA = 0.6
# The slopes swing until about 1e5: a shorter run often cannot tell tight from faster.
CHECKPOINTS = np.geomspace(100, 1e6, 33).round()
PROBLEM, SCHEDULE = problems.hard(losses.LeastSquares()), steps.Polynomial(0.25, THETA)


class Uphill(steps.Polynomial):
    """The update only sees η·φ', so this is a gradient with the wrong sign."""

    def __call__(self, t):
        return -super().__call__(t)


class Biased(Labels):
    """The least-squares gradient is a − y, so this adds 0.03 to it. The risk is still the true labels'."""

    def draw(self, truth, uniform):
        return super().draw(truth, uniform) - 0.03


def check(problem=PROBLEM, schedule=SCHEDULE, seed=0):
    rng = np.random.default_rng(seed)
    errors = [simulate(rng, CHECKPOINTS, problem, [schedule])["last"][0] for _ in range(32)]
    claim = Rate(sharp_exponent("last", 2, 0.5, THETA), envelope=lambda T: 1 / SCHEDULE.partial_sums(T))
    return assert_rate(CHECKPOINTS, np.array(errors), claim, exact=True)


@pytest.mark.parametrize("seed", range(3))
def test_the_sound_iteration_passes(seed):
    assert check(seed=seed).verdict == "tight"


@pytest.mark.parametrize(
    "fault",
    [
        {"schedule": Uphill(0.25, THETA)},
        {"schedule": steps.Polynomial(0.25, THETA + 0.15)},
        {"schedule": steps.Polynomial(0.25, THETA - 0.15)},
        {"problem": dataclasses.replace(PROBLEM, labels=Biased(**vars(PROBLEM.labels)))},
    ],
    ids=["sign error", "step exponent too large", "step exponent too small", "biased gradient"],
)
def test_a_planted_bug_is_caught(fault):
    with pytest.raises(AssertionError, match=r"verdict +(violated|faster|inconclusive)"):
        check(**fault)
