"""Curves that level off: error = floor · (1 + (x / x_floor)^exponent), besides any early transient."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ratecheck.inference.gls import whiteners
from ratecheck.inference.noise import Noise
from ratecheck.inference.transients import AMPLITUDES, Models, transient_bases

# Where the power law meets the floor, as fractions of the window on the log axis. A floor that nobody asked
# about counts only if it is reached in the second half; an earlier one is simply an exponent of 0.
UNASKED_KNEES = np.linspace(0.5, 1, 14)
ASKED_KNEES = np.linspace(-0.2, 1.6, 46)
SLOWEST_FALL = -0.05  # a curve that never fell has no floor
ITERATIONS = 6


@dataclass(frozen=True)
class FloorModels:
    models: Models
    floor: np.ndarray  # as a share of the curve's last value


def fit_floors(
    slopes: np.ndarray, noise: Noise, transients: np.ndarray, priors: np.ndarray, knees: np.ndarray
) -> FloorModels:
    """Gauss–Newton GLS in (exponent, knee), started in each cell of `knees`, for some of the transients.

    `transients` index the flattened [noise, shape, amplitude] models, and `priors` are theirs. Only the first
    series, the curve itself, is fitted. The others differ from it by a known slope, which shifts the exponent.
    """
    u, z, difference = noise.u, slopes[:, 0], noise.difference
    bases = transient_bases(u)
    which, shape, size = np.unravel_index(transients, (len(noise.priors), len(bases), len(AMPLITUDES)))
    scaled = bases[shape] * AMPLITUDES[size, None, None]
    white, log_det = whiteners(noise.covariances[which] + scaled @ scaled.mT)
    project, target = (white @ difference).mT, (white @ z)[:, None]

    span = u[-1] - u[0]
    home, cell = u[0] + knees * span, span * (knees[1] - knees[0]) / 2
    knee = np.tile(home, (len(white), 1))  # [transient, knee]
    exponent = np.full(knee.shape, min(np.quantile(z, 0.25), 2 * SLOWEST_FALL))
    for _ in range(ITERATIONS):
        past = u - knee[..., None]
        power = exponent[..., None] * past
        rise = np.exp(np.minimum(power, 300))
        share = rise / (1 + rise)  # of the error that is not floor
        residual = target - (np.log1p(rise) + np.maximum(power - 300, 0)) @ project
        by_exponent, by_knee = (past * share) @ project, -exponent[..., None] * share @ project
        # Normal equations, with a normal prior that keeps the knee in its cell.
        ee, ek = np.vecdot(by_exponent, by_exponent) + 1e-4, np.vecdot(by_exponent, by_knee)
        kk = np.vecdot(by_knee, by_knee) + cell**-2
        pull_e, pull_k = (
            np.vecdot(by_exponent, residual),
            np.vecdot(by_knee, residual) - (knee - home) / cell**2,
        )
        determinant = np.maximum(ee * kk - ek**2, 1e-12 * ee * kk)
        step_e, step_k = (kk * pull_e - ek * pull_k) / determinant, (ee * pull_k - ek * pull_e) / determinant
        squares = np.vecdot(residual, residual) + ((knee - home) / cell) ** 2
        usable = exponent + step_e < SLOWEST_FALL
        exponent = np.clip(exponent + step_e, 3 * exponent, np.minimum(exponent / 3, SLOWEST_FALL))
        knee = np.clip(knee + step_k, home - 3 * cell, home + 3 * cell)

    log_likelihood = -0.5 * (log_det[:, None] + np.log(determinant * cell**2) + squares)
    log_weight = np.where(usable, log_likelihood + np.log(priors / len(knees))[:, None], -np.inf)
    weights = (kk[..., None] * by_exponent - ek[..., None] * by_knee) / determinant[..., None] @ white
    share = special.expit(exponent[..., None] * ((u[1:] + u[:-1]) / 2 - knee[..., None]))
    shifts = (weights * share) @ (slopes - slopes[:, :1])
    models = Models(
        (exponent[..., None] + shifts).reshape(-1, slopes.shape[1]),
        (kk / determinant).ravel(),
        weights.reshape(-1, len(z)),
        np.repeat(log_weight.reshape(-1, 1), slopes.shape[1], axis=1),
    )
    return FloorModels(models, special.expit(-exponent * (u[-1] - knee)).ravel())
