"""The ways in which a curve may still be settling, with their priors, and a GLS fit for each.

    local slope = exponent + fading transient + noise,    as functions of u = log x

A transient is a smooth random function under a fading envelope. That makes it part of the covariance, so
each (noise, shape, amplitude) is one GLS fit of a constant. The priors were fitted to the calibration zoo.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import special

from ratecheck.inference.gls import fit_means
from ratecheck.inference.noise import Noise

# Most envelopes hold level up to a knee and then die like x^−decay: 1 / (1 + e^(decay · (u − knee))).
DECAYS = {0.25: 0.14, 0.5: 0.14, 1.0: 0.33, 2.0: 0.11, 4.0: 0.08}  # value: prior
KNEES = (0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9)  # as fractions of the window
KNEE_PENALTY = 4.0  # the prior falls like e^(−4 · knee): people run long enough to see their rate
# The others die like 1 / (1 + u / delay), as an unclaimed log factor or a slowly converging sum does.
DELAYS = {0.7: 0.13, 1.5: 0.05, 4.0: 0.02}
# The transient's correlation length in e-foldings of its envelope: it may wander, or nearly keep its form.
SMOOTHNESSES = {3.0: 0.25, 12.0: 0.75}

# A transient may also ring, as when an algorithm learns one eigenvector after another. At the top of a swing
# such a curve looks settled.
RINGING_DECAYS = (0.12, 0.35)
RINGING_FREQUENCIES = ((0.3, 0.6, 0.9), (0.6, 1.0, 1.4), (0.8, 1.5, 2.2))  # radians per unit of u
RINGING_PRIOR = 0.035
RINGING_AMPLITUDE = 0.15

AMPLITUDES = np.array([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10])  # in units of slope; 0 is the pure power law
PURE_PRIOR = 0.32
AMPLITUDE_SPREAD = 0.8  # of the log amplitude, around a median that is larger for brief transients
ANY_AMPLITUDE = 0.02  # the share of the prior that is spread evenly, so that data can overrule the rest
SLOW_AMPLITUDE = 0.09  # the median for the envelopes that die like 1 / u

# An error is often a sum of two powers, and the faster one hides the slower without visibly bending the
# curve. That transient has a known sign and size, so it gets models of its own.
GAPS = (0.25, 0.35, 0.45)  # between the two exponents
CROSSINGS = (0.0, 0.2, 0.4, 0.6)  # where the two terms are equal, as fractions of the window
TWO_POWERS_PRIOR = 0.06

RANK = 6  # Gaussian bumps that carry a transient
FADED = 8.0  # after this many e-foldings nothing is left to model
EXTRAPOLATION_ERROR = 0.3  # no model is exact: what it says is left of the transient is trusted to 30%

_DECAY, _KNEE = np.array(list(product(DECAYS, KNEES))).T[:, :, None]
_DELAY = np.array(list(DELAYS))[:, None]
_GAP, _CROSSING = np.array(list(product(GAPS, CROSSINGS))).T[:, :, None]


@dataclass(frozen=True)
class Models:
    """One row for each model of the curve. All but `weights` have a column for each series."""

    exponent: np.ndarray
    end_slope: np.ndarray  # the exponent plus what is left of the transient at the horizon
    variance: np.ndarray
    log_weight: np.ndarray  # log prior + log likelihood
    weights: np.ndarray  # of the local slopes in the exponent

    def join(self, other: "Models", share: float) -> "Models":
        """Both sets, with `share` of the prior given to `other`."""
        return Models(
            np.vstack([self.exponent, other.exponent]),
            np.vstack([self.end_slope, other.end_slope]),
            np.vstack([self.variance, other.variance]),
            np.vstack([self.log_weight + np.log1p(-share), other.log_weight + np.log(share)]),
            np.vstack([self.weights, other.weights]),
        )


def transient_bases(u: np.ndarray) -> np.ndarray:
    """[shape, local slope, bump]: a transient of amplitude 1 is a basis times standard normal numbers."""
    elapsed = (u[1:] + u[:-1]) / 2 - u[0]
    past_knee, slow_age = _DECAY * (elapsed - _KNEE * (u[-1] - u[0])), np.log1p(elapsed / _DELAY)
    envelope = np.vstack([special.expit(-past_knee), np.exp(-slow_age)])
    age = np.vstack([np.minimum(past_knee, np.maximum(FADED, past_knee[:, :1])), 3 * slow_age])
    first, span = age[:, :1], age[:, -1:] - age[:, :1]
    width = np.maximum(np.array(list(SMOOTHNESSES))[:, None, None], span / (RANK / 2))
    centres = first - width + (span + 2 * width) * np.linspace(0, 1, RANK)  # [smoothness, envelope, bump]
    bumps = np.exp(-(((age[:, :, None] - centres[:, :, None]) / width[..., None]) ** 2))
    bumps *= (envelope / np.sqrt(np.vecdot(bumps, bumps)))[..., None]
    phases = elapsed[:, None] * np.array(RINGING_FREQUENCIES)[:, None]
    waves = np.concatenate([np.cos(phases), np.sin(phases)], axis=-1) / np.sqrt(RANK / 2)
    waves = np.exp(-np.outer(RINGING_DECAYS, elapsed))[:, None, :, None] * waves
    return np.vstack([part.reshape(-1, len(elapsed), RANK) for part in (bumps, waves)])


def _priors() -> np.ndarray:
    """[shape, amplitude], summing to 1."""
    knees = special.softmax(-KNEE_PENALTY * np.array(KNEES))
    envelopes = np.r_[np.outer(list(DECAYS.values()), knees).ravel(), list(DELAYS.values())]
    medians = np.vstack([_DECAY**2.2 * np.exp(-1.5 * _KNEE), np.full(_DELAY.shape, SLOW_AMPLITUDE)])
    rings = len(RINGING_DECAYS) * len(RINGING_FREQUENCIES)
    shapes = np.outer(list(SMOOTHNESSES.values()), envelopes).ravel()
    shapes = np.r_[(1 - RINGING_PRIOR) * shapes, np.full(rings, RINGING_PRIOR / rings)]
    medians = np.vstack([*[medians] * len(SMOOTHNESSES), np.full((rings, 1), RINGING_AMPLITUDE)])
    sizes = special.softmax(-0.5 * (np.log(AMPLITUDES[1:] / medians) / AMPLITUDE_SPREAD) ** 2, axis=1)
    sizes = (1 - ANY_AMPLITUDE) * sizes + ANY_AMPLITUDE / sizes.shape[1]
    sizes = np.column_stack([np.full(len(sizes), PURE_PRIOR), (1 - PURE_PRIOR) * sizes])
    return shapes[:, None] * sizes


PRIORS = _priors()


def shape_index(decay: float, knee: float) -> int:
    """Where the wandering transient with this envelope stands among the shapes."""
    return list(product(DECAYS, KNEES)).index((decay, knee))


def fit_transients(slopes: np.ndarray, noise: Noise, bases: np.ndarray) -> Models:
    """`slopes` is [local slope, series]: the same curve with different known factors divided out."""
    points, series = slopes.shape
    fits = fit_means(slopes, noise.covariances, bases, AMPLITUDES)
    random = Models(
        fits.mean.reshape(-1, series),
        (fits.mean + fits.remainder).reshape(-1, series),
        (fits.variance[..., None] + (EXTRAPOLATION_ERROR * fits.remainder) ** 2).reshape(-1, series),
        (fits.log_likelihood + np.log(noise.priors[:, None, None] * PRIORS)[..., None]).reshape(-1, series),
        fits.weights.reshape(-1, points),
    )
    return random.join(_fit_two_powers(slopes, noise, bases), TWO_POWERS_PRIOR)


def _fit_two_powers(slopes: np.ndarray, noise: Noise, bases: np.ndarray) -> Models:
    """Subtract each known transient; a small random one fills the spaces in the grid."""
    u, (points, series) = noise.u, slopes.shape
    known = noise.difference @ np.logaddexp(0, -_GAP * (u - u[0] - _CROSSING * (u[-1] - u[0]))).T
    rest = (slopes[:, None] - known[:, :, None]).reshape(points, -1)
    fits = fit_means(rest, noise.covariances, bases[[shape_index(0.25, 0.3)]], np.array([0.05]))
    log_weight = fits.log_likelihood + np.log(noise.priors / len(_GAP))[:, None, None, None]
    variance = fits.variance.reshape(-1, 1) + (EXTRAPOLATION_ERROR * known[-1]) ** 2
    return Models(
        fits.mean.reshape(-1, series),
        (fits.mean + fits.remainder + np.repeat(known[-1], series)).reshape(-1, series),
        np.repeat(variance.reshape(-1, 1), series, axis=1),
        log_weight.reshape(-1, series),
        np.repeat(fits.weights.reshape(-1, points), len(_GAP), axis=0),
    )
