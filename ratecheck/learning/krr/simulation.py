"""One run of kernel ridge regression on a density sequence, measured against the truth at checkpoints."""

import copy
import functools
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.learning.arguments import as_checkpoints, as_finite, check_number
from ratecheck.learning.compiled import jit
from ratecheck.learning.densities import DensitySequence
from ratecheck.learning.krr.problems import Problem
from ratecheck.learning.krr.spaces import Functions

MAX_LANE_VALUES = 2**26  # sites × lanes; a run holds eight such arrays, which is 4 GB
REMEMBERED_VALUES = 2**17  # data-free limits up to this size are kept for the next replicate


@dataclass(frozen=True, eq=False)
class Run:
    """Errors are [lane, checkpoint]. μ̂ is the estimate, and μ̄ its data-free limit under p̄_t."""

    rkhs: np.ndarray  # ‖μ̂ − μ‖_H
    sup: np.ndarray  # max |μ̂ − μ| over the sites
    l2: np.ndarray  # its root mean square over the sites
    bias: np.ndarray  # ‖μ̄ − μ‖_H
    variance: np.ndarray  # ‖μ̂ − μ̄‖_H
    bias_sup: np.ndarray  # max |μ̄ − μ| over the sites
    source_norm: np.ndarray  # ‖L_t^(−r) μ‖_t
    penalties: np.ndarray  # γ_t
    estimate: np.ndarray  # [lane, site], at the last checkpoint
    visits: np.ndarray  # [lane, site], up to the last checkpoint


def simulate(
    rng: np.random.Generator,
    checkpoints: ArrayLike,
    problems: Problem | Sequence[Problem],
    densities: DensitySequence,
    *,
    penalty: ArrayLike,
    decay: ArrayLike,
    noise: float,
) -> Run:
    """Observe y = μ(x) + N(0, noise²) at inputs rounded to the sites, and fit with γ_t = penalty·t^−decay.

    `problems`, `penalty` and `decay` are each one value or one per lane. The problems share a space, and the
    lanes share their random numbers. Time is linear in t, and memory does not grow with it.
    """
    times = as_checkpoints(checkpoints)
    check_number("noise", noise, 0)
    if not isinstance(densities, DensitySequence):
        raise ValueError(f"densities must be a density sequence such as Fixed(uniform()), not {densities!r}")
    lanes = _as_lanes(problems, penalty, decay, times[-1])
    streams = rng.spawn(2)
    if densities.hypotheses.exogenous:
        return _run(streams, times, lanes, densities, noise)
    # An agent follows its own lane's estimate, so lanes cannot share inputs.
    runs = [_run(copy.deepcopy(streams), times, (lane,), densities, noise) for lane in lanes]
    return Run(*(np.concatenate([getattr(run, field.name) for run in runs]) for field in fields(Run)))


Lanes = tuple[tuple[Problem, float, float], ...]  # problem, penalty, decay


def _as_lanes(
    problems: Problem | Sequence[Problem], penalty: ArrayLike, decay: ArrayLike, last: int
) -> Lanes:
    columns = np.array(problems, dtype=object), as_finite("penalty", penalty), as_finite("decay", decay)
    try:
        lanes = tuple(zip(*(each.ravel().tolist() for each in np.broadcast_arrays(*columns)), strict=True))
    except ValueError:
        raise ValueError("problems, penalty and decay must each be one value, or one per lane") from None
    if not lanes or not all(isinstance(problem, Problem) for problem, _, _ in lanes):
        raise ValueError(f"problems must be one or more problems such as hard(0.75), not {problems!r}")
    for problem, scale, power in lanes:
        check_number("penalty", scale, 0, above=True)
        check_number("decay", power, 0)
        if scale * float(last) ** -power == 0:
            raise ValueError(f"decay {power:g} takes the penalty to zero before t = {last:,}")
        if problem.space != lanes[0][0].space:
            raise ValueError("problems must share one kernel and one grid")
    sites = lanes[0][0].space.grid.size
    if sites * len(lanes) > MAX_LANE_VALUES:
        raise ValueError(f"{len(lanes):,} lanes of {sites:,} cells need too much memory; use fewer of either")
    return lanes


def _run(
    streams: Sequence[np.random.Generator],
    times: np.ndarray,
    lanes: Lanes,
    densities: DensitySequence,
    noise: float,
) -> Run:
    space, truth = lanes[0][0].space, _truth(lanes)
    counts, noises, t = np.zeros(space.grid.size), np.zeros(space.grid.size), 0
    tails = np.array([problem.tail for problem, _, _ in lanes])
    kept = not densities.random and truth.values.size <= REMEMBERED_VALUES
    limit_at = _remembered_limit if kept else _limit

    def estimate() -> Functions:
        sums = _label_sums(counts / t, truth.values, noises * (noise / t))
        return space.solve(counts / t, sums, _penalties(lanes, t))

    rows = []
    for cells, average in densities.stretches(space.grid, streams[0], times, lambda: estimate().values[:, 0]):
        _observe(cells, streams[1].standard_normal(len(cells)), counts, noises)
        t += len(cells)
        if average is not None:
            fitted = estimate()
            limit, bias, bias_sup, source_norm = limit_at(lanes, t, average.tobytes())
            distance, sup = _distances(fitted.values, truth.values)
            rkhs = np.hypot(_distances(fitted.coordinates, truth.coordinates)[0], tails)
            variance = _distances(fitted.coordinates, limit)[0]
            l2 = distance / np.sqrt(len(counts))
            rows.append(
                (rkhs, sup, l2, np.hypot(bias, tails), variance, bias_sup, source_norm, _penalties(lanes, t))
            )
    columns = [*np.moveaxis(np.array(rows), 0, -1), fitted.values.T, np.tile(counts, (len(lanes), 1))]
    return Run(*columns)


def _penalties(lanes: Lanes, t: int) -> np.ndarray:
    return np.array([scale * t**-power for _, scale, power in lanes])


@functools.lru_cache(maxsize=2)
def _truth(lanes: Lanes) -> Functions:
    values = np.column_stack([problem.values for problem, _, _ in lanes])
    return Functions(values, np.column_stack([problem.coordinates for problem, _, _ in lanes]))


def _limit(lanes: Lanes, t: int, average: bytes) -> tuple[np.ndarray, ...]:
    """μ̄'s coordinates, its RKHS and sup distances from μ's projection, and the source norm."""
    masses, truth = np.frombuffer(average).copy(), _truth(lanes)
    limit = lanes[0][0].space.solve(masses, masses[:, None] * truth.values, _penalties(lanes, t))
    norms = {problem: problem.source_norm(masses) for problem in {problem for problem, _, _ in lanes}}
    bias, bias_sup = (
        _distances(limit.coordinates, truth.coordinates)[0],
        _distances(limit.values, truth.values)[1],
    )
    return limit.coordinates, bias, bias_sup, np.array([norms[problem] for problem, _, _ in lanes])


_remembered_limit = functools.lru_cache(maxsize=128)(_limit)


@jit
def _observe(cells: np.ndarray, draws: np.ndarray, counts: np.ndarray, noises: np.ndarray) -> None:
    for i in range(len(cells)):
        cell = np.uintp(cells[i])
        counts[cell] += 1
        noises[cell] += draws[i]


@jit(fastmath=False)
def _label_sums(masses: np.ndarray, values: np.ndarray, noises: np.ndarray) -> np.ndarray:
    sums = np.empty_like(values)
    for site in range(len(values)):
        for lane in range(values.shape[1]):
            sums[site, lane] = masses[site] * values[site, lane] + noises[site]
    return sums


@jit(fastmath=False)
def _distances(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The Euclidean and the largest distance between columns, each summed in order whatever its neighbours."""
    squares, largest = np.zeros(a.shape[1]), np.zeros(a.shape[1])
    for row in range(len(a)):
        for lane in range(a.shape[1]):
            square = (a[row, lane] - b[row, lane]) ** 2
            squares[lane] += square
            largest[lane] = square if square > largest[lane] else largest[lane]
    return np.sqrt(squares), np.sqrt(largest)
