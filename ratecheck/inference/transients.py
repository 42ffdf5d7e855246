"""The asymptotic exponent of a curve, averaged over the ways in which it may still be settling.

    local slope = exponent + fading transient + noise

The transient is a smooth random function of u = log x under the envelope amplitude / (1 + e^(decay·(u − knee))).
Each (noise, decay, knee, amplitude) makes this one GLS fit of a constant. Bayes' rule weighs the fits.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from ratecheck.inference.gls import fit_means
from ratecheck.inference.noise import Noise

AMPLITUDES = np.array([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10])  # in units of slope; 0 is the pure power law
DECAYS = np.array([0.25, 0.5, 1, 2, 4])  # past its knee the transient dies like x^−decay
KNEES = np.array([0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9])  # as fractions of the window, on the log axis
SMOOTHNESS = 6.0  # the transient's correlation length in u is SMOOTHNESS / decay
RANK = 8  # Gaussian bumps that carry the transient
FADED = 8.0  # this many e-foldings past the knee nothing is left to model

PURE_PRIOR = 0.3
KNEE_PENALTY = 4.0
AMPLITUDE_PENALTY = 0.5

_DECAY, _KNEE = np.array(list(product(DECAYS, KNEES))).T[:, :, None]


@dataclass(frozen=True)
class Models:
    """One row for each model of the curve; `exponent` and `log_weight` have a column for each series."""

    exponent: np.ndarray
    variance: np.ndarray
    weights: np.ndarray  # of the local slopes in the exponent
    log_weight: np.ndarray  # log prior + log likelihood


def transient_bases(u: np.ndarray) -> np.ndarray:
    """[shape, local slope, bump]: a transient of amplitude 1 is a basis times standard normal numbers."""
    age = _DECAY * ((u[1:] + u[:-1]) / 2 - u[0] - _KNEE * (u[-1] - u[0]))
    young = np.minimum(age, np.maximum(FADED, age[:, :1]))
    first, last = young[:, :1], young[:, -1:]
    width = np.maximum(SMOOTHNESS, (last - first) / (RANK / 2))
    centres = first - width + (last - first + 2 * width) * np.linspace(0, 1, RANK)
    bumps = np.exp(-(((young[:, :, None] - centres[:, None]) / width[:, None]) ** 2))
    return bumps * (special.expit(-age) / np.linalg.norm(bumps, axis=-1))[:, :, None]


def transient_priors(slope: float) -> np.ndarray:
    """[shape, amplitude], summing to 1."""
    sizes = np.where(AMPLITUDES[1:] < 0.05, 0.1, 1) * np.maximum(AMPLITUDES[1:], 0.1) ** -AMPLITUDE_PENALTY
    prior = np.exp(-KNEE_PENALTY * _KNEE) * sizes
    return np.column_stack(
        [np.full(len(prior), PURE_PRIOR / len(prior)), (1 - PURE_PRIOR) * prior / prior.sum()]
    )


def fit_transients(slopes: np.ndarray, noise: Noise, priors: np.ndarray) -> Models:
    """`slopes` is [local slope, series]: the same curve with different known factors divided out."""
    fits = fit_means(slopes, noise.covariances, transient_bases(noise.u), AMPLITUDES)
    log_weight = fits.log_likelihood + np.log(noise.priors[:, None, None] * priors)[..., None]
    points, series = slopes.shape
    return Models(
        fits.mean.reshape(-1, series),
        fits.variance.ravel(),
        fits.weights.reshape(-1, points),
        log_weight.reshape(-1, series),
    )
