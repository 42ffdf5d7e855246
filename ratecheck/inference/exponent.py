"""Chooses the method for the asymptotic exponent, and weighs a power law against a curve that levels off."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ratecheck.inference import floor as floors
from ratecheck.inference.estimate import Estimate, Mixture, resolution_at
from ratecheck.inference.noise import Bins, Noise, model_noise
from ratecheck.inference.statistic import Curve
from ratecheck.inference.table import table_range
from ratecheck.inference.transients import AMPLITUDES, Models, fit_transients, transient_priors

TABLE_POINTS = 10  # up to here one curve is too short to show its own noise, and is read as a table
FLOOR_PRIOR = 0.02
# The transients that accompany a floor nobody asked about, as (decay, knee, amplitude) indices: none, a mild
# early one and a strong early one. A floor that was asked for gets them all.
FLOOR_COMPANIONS = ((0, 0, 0), (2, 1, 4), (3, 2, 6))
NEGLIGIBLE = 1e-5  # a model's share of the weight


@dataclass(frozen=True)
class Exponents:
    """One estimate for each offset. If the curve levels off they describe its fall towards `floor`."""

    estimates: tuple[Estimate, ...]
    floor: float | None = None
    levels_off: bool = False
    sampling_error: float = 0.0  # the part of the uncertainty that replicates remove directly


def is_table(curve: Curve, sampling: str | None) -> bool:
    return not curve.has_errors and len(curve) <= TABLE_POINTS and sampling in (None, "deterministic")


def estimate_exponents(
    curve: Curve, u: np.ndarray, offsets: np.ndarray, sampling: str | None, fit_floor: bool
) -> Exponents:
    """The exponent of log(curve) − offset against `u`, for each row of `offsets`. The first row is zero."""
    logs = np.log(curve.value / curve.value[-1]) - offsets
    if is_table(curve, sampling) and not fit_floor:
        return Exponents(tuple(table_range(u, y) for y in logs))

    bins = Bins.over(u)
    noise = model_noise(curve, u, bins, sampling)
    slopes = noise.difference @ bins.average(logs).T
    late = len(slopes) // 2
    typical = float(np.average(slopes[late:, 0], weights=np.diff(noise.u)[late:]))
    priors = transient_priors(typical)
    models = fit_transients(slopes, noise, priors)

    level = _fit_floors(slopes, noise, priors, fit_floor)
    evidence = special.logsumexp(level.models.log_weight[:, 0]) - special.logsumexp(models.log_weight[:, 0])
    floor, levels_off = None, False
    if np.isfinite(evidence) and (fit_floor or evidence + special.logit(FLOOR_PRIOR) > 0):
        share = float(special.softmax(level.models.log_weight[:, 0]) @ level.floor)
        floor, levels_off = share * float(np.exp(bins.average(np.log(curve.value))[-1])), not fit_floor
        models = level.models
        typical = float(special.softmax(models.log_weight[:, 0]) @ models.exponent[:, 0])

    resolution = resolution_at(typical)
    mixtures = tuple(_mix(models, series, noise, resolution) for series in range(len(offsets)))
    best = models.weights[models.log_weight[:, 0].argmax()]
    return Exponents(mixtures, floor, levels_off, float(np.sqrt(max(best @ noise.measured @ best, 0))))


def _fit_floors(slopes: np.ndarray, noise: Noise, priors: np.ndarray, asked: bool) -> floors.FloorModels:
    from ratecheck.inference.transients import DECAYS, KNEES

    chosen = np.zeros((len(DECAYS), len(KNEES), len(AMPLITUDES)))
    if asked:
        chosen[:, :5, 3:7] = priors.reshape(chosen.shape)[:, :5, 3:7]
        chosen[0, 0, 0] = priors[:, 0].sum()
    else:
        chosen[tuple(np.transpose(FLOOR_COMPANIONS))] = (0.6, 0.25, 0.15)
    joint = np.outer(noise.priors, chosen / chosen.sum()).ravel()
    picks = np.flatnonzero(joint)
    return floors.fit_floors(
        slopes, noise, picks, joint[picks], floors.ASKED_KNEES if asked else floors.UNASKED_KNEES
    )


def _mix(models: Models, series: int, noise: Noise, resolution: float) -> Mixture:
    shares = special.softmax(models.log_weight[:, series])
    keep = shares > NEGLIGIBLE
    weights = models.weights[keep]
    # Sandwich: the working covariance chose the weights, but the measured one gives their variance.
    variance = np.maximum(models.variance[keep] + np.vecdot(weights @ noise.misfit, weights), 0)
    scales = np.sqrt(variance + resolution**2)
    return Mixture(
        shares[keep] / shares[keep].sum(), models.exponent[keep, series], scales, noise.dof, resolution
    )
