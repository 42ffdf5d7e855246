"""Chooses the method for the asymptotic exponent, and averages the models of a curve by Bayes' rule."""

from dataclasses import dataclass

import numpy as np

from ratecheck.inference import floor as floors
from ratecheck.inference.estimate import Estimate, Mixture, resolution_at
from ratecheck.inference.noise import Bins, Noise, model_noise
from ratecheck.inference.shapes import TABLE_POINTS, round_off_level
from ratecheck.inference.statistic import Curve
from ratecheck.inference.table import table_range
from ratecheck.inference.transients import Models, fit_transients, transient_bases

FLOOR_PRIOR = 0.05
SURE_FLOOR = 0.9  # below this chance the interval spans both accounts, and no floor is announced
ASKED_FLOOR_PRIOR = 0.99  # short of 1, so that a curve with no floor to fit can say so
CLEAR_FALL = 6.0  # in units of the curve's scatter; without such a fall there is no floor to fit
SYSTEMATIC_DOF = 15
NEGLIGIBLE = 2e-5  # a model's share of the weight


@dataclass(frozen=True)
class Exponents:
    """One estimate for each offset. If the curve has a `floor`, they describe its fall towards that."""

    estimates: tuple[Estimate, ...]
    floor: float | None = None
    levels_off: bool = False  # it has a floor that nobody asked about, and that is not round-off
    sampling_error: float = 0.0  # the part of the uncertainty that replicates remove directly


def estimate_exponents(
    curve: Curve, u: np.ndarray, offsets: np.ndarray, sampling: str | None, fit_floor: bool
) -> Exponents:
    """The exponent of log(curve) − offset against `u`, for each row of `offsets`. The first row is zero."""
    logs = np.log(curve.value) - offsets
    is_table = not curve.has_errors and len(curve) <= TABLE_POINTS and sampling in (None, "deterministic")
    if is_table and not fit_floor:
        return Exponents(tuple(table_range(u, y) for y in logs))

    bins = Bins.over(u)
    noise = model_noise(curve, u, bins, sampling)
    logs = bins.average(logs)
    slopes = (np.diff(logs) / np.diff(noise.u)).T
    bases = transient_bases(noise.u)
    if fit_floor:
        scatter = (
            np.median(curve.relative_error)
            if curve.has_errors
            else np.median(np.abs(np.diff(logs[0], 2))) / 2
        )
        fit_floor = logs[0].max() - logs[0, -1] > CLEAR_FALL * scatter
    endless = fit_transients(slopes, noise, bases)
    level = floors.fit_floors(slopes, noise, bases, floors.ASKED if fit_floor else floors.UNASKED)
    models = endless.join(level.models, ASKED_FLOOR_PRIOR if fit_floor else FLOOR_PRIOR)

    # The floors are judged on the curve itself, and keep the same share of the weight in every series.
    shares = _normalised(models.log_weight[:, 0])
    floor_shares = shares[len(endless.weights) :]
    chance = float(floor_shares.sum())
    shares = np.vstack(
        [(1 - chance) * _normalised(endless.log_weight), np.tile(floor_shares[:, None], len(logs))]
    )
    floor = (
        float(floor_shares @ level.floor / chance * np.exp(logs[0, -1]))
        if chance > (0.5 if fit_floor else SURE_FLOOR)
        else None
    )
    if floor is not None:  # the other models then give the floor's own exponent, 0, which is not the question
        shares[: len(endless.weights)] = 0
    levels_off = floor is not None and not fit_floor and floor > round_off_level(curve.value.max())

    late = len(slopes) // 2
    typical = (logs[0, -1] - logs[0, late]) / (noise.u[-1] - noise.u[late]) if floor is None else -1.0
    resolution = resolution_at(float(typical))
    lasts = [_last_slope(series, noise) if floor is None else (np.inf, -np.inf) for series in slopes.T]
    mixtures = tuple(
        _mix(models, shares, series, noise, last, resolution) for series, last in enumerate(lasts)
    )
    best = models.weights[shares[:, 0].argmax()]
    return Exponents(mixtures, floor, levels_off, float(np.sqrt(max(best @ noise.measured @ best, 0))))


def _normalised(log_weights: np.ndarray) -> np.ndarray:
    weights = np.exp(np.maximum(log_weights - log_weights.max(axis=0), -200))
    return weights / weights.sum(axis=0)


def _mix(
    models: Models,
    shares: np.ndarray,
    series: int,
    noise: Noise,
    last: tuple[float, float],
    resolution: float,
) -> Mixture:
    keep = np.flatnonzero(shares[:, series] > NEGLIGIBLE)
    share, weights = shares[keep, series] / shares[keep, series].sum(), models.weights[keep]
    # Sandwich: the working covariance chose the weights, but the measured one gives their variance.
    variance = np.maximum(models.variance[keep, series] + np.vecdot(weights @ noise.misfit, weights), 0)
    variance += resolution**2
    # Satterthwaite: only the measured part of the variance is uncertain. It matters for a handful of replicates.
    dof = noise.dof
    if dof < SYSTEMATIC_DOF and noise.measured.any():
        measured = float(share @ (np.vecdot(weights @ noise.measured, weights) / variance))
        dof = float(np.clip(dof / max(measured, 0.01) ** 2, dof, SYSTEMATIC_DOF))
    smoothed = float(share @ models.end_slope[keep, series])
    seen = min(smoothed, last[0] - resolution), max(smoothed, last[1] + resolution)
    return Mixture(share, models.exponent[keep, series], np.sqrt(variance), dof, seen, resolution)


def _last_slope(slopes: np.ndarray, noise: Noise) -> tuple[float, float]:
    """(the last local slope is surely at most this, it is surely at least this), whatever the models say."""
    if len(slopes) < 4:
        return np.inf, -np.inf
    roughness = np.abs(np.diff(slopes[-5:], 2)).max()
    doubt = 2.5 * np.hypot(np.sqrt(max(noise.measured[-1, -1], 0)), roughness / 2)
    return float(slopes[-1] + doubt), float(slopes[-1] - doubt)
