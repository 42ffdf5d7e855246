"""Sequences whose inputs are independent once the densities are known."""

import functools
import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ratecheck.learning.arguments import check_count, check_number
from ratecheck.learning.densities.density import UNIT, Box, Density, Domain, Grid, Tables, as_box, tabulate
from ratecheck.learning.densities.sequence import (
    LAST_BLOCK,
    MAX_STEPS,
    Block,
    DensitySequence,
    Estimate,
    Hypotheses,
    check_density,
    spans,
)

ROUND_OFF = 1e-9
SEARCH_COST = 4  # one binary search costs as much as tabulating this many cells


@dataclass(frozen=True)
class OneDensity(DensitySequence):
    """A sequence made from a single density."""

    density: Density

    def __post_init__(self) -> None:
        check_density(self.density)

    @property
    def box(self) -> Box:
        return as_box(self.density.domain)

    @property
    def hypotheses(self) -> Hypotheses:
        return Hypotheses(self.density.floor)


def steady(cells: np.ndarray, masses: np.ndarray) -> Block:
    """A block whose inputs all have the same density."""
    return Block(cells, lambda count: count * masses)


@dataclass(frozen=True)
class Fixed(OneDensity):
    """The stationary case."""

    def blocks(self, grid: Grid, rng: np.random.Generator, estimate: Estimate | None) -> Iterator[Block]:
        tables = tabulate((self.density,), grid)
        for before in spans():
            yield steady(tables.cells(rng.random(len(before))), tables.masses[0])


@dataclass(frozen=True)
class Drift(OneDensity):
    """The density slides along the first dimension and wraps round; by time t it has made √(t/lap) laps."""

    lap: float = 1000.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("lap", self.lap, 1)

    def blocks(self, grid: Grid, rng: np.random.Generator, estimate: Estimate | None) -> Iterator[Block]:
        tables, row = tabulate((self.density,), grid), grid.size // grid.side
        rows = tables.masses[0].reshape(grid.side, row)
        spectrum, support = np.fft.rfft(rows, axis=0), np.fft.rfft(rows > 0, axis=0)

        def masses(shifts: np.ndarray, count: int) -> np.ndarray:
            visits = np.fft.rfft(np.bincount(shifts[:count], minlength=grid.side))[:, None]
            total, reached = (np.fft.irfft(visits * each, grid.side, axis=0) for each in (spectrum, support))
            return np.where(reached > 0.5, np.abs(total), 0).ravel()  # round-off must not pass for mass

        for before in spans():
            laps = np.sqrt((before + 1) / self.lap)
            shifts = ((laps - np.floor(laps)) * grid.side).astype(np.intp)
            cells = tables.cells(rng.random(len(before))) + shifts * row
            cells -= grid.size * (cells >= grid.size)
            yield Block(cells, functools.partial(masses, shifts))


@dataclass(frozen=True)
class _Schedule(DensitySequence):
    """Each p_i is one of `densities`."""

    densities: Sequence[Density]

    def __post_init__(self) -> None:
        if not isinstance(self.densities, Iterable):
            raise ValueError(f"densities must be a list of densities, not {self.densities!r}")
        object.__setattr__(self, "densities", tuple(self.densities))
        for density in self.densities:
            check_density(density)
        if len({density.domain for density in self.densities}) != 1:
            raise ValueError("densities must hold at least one density, and all on the same domain")

    @property
    def box(self) -> Box:
        return as_box(self.densities[0].domain)

    @property
    def hypotheses(self) -> Hypotheses:
        return Hypotheses(min(density.floor for density in self.densities))

    @abstractmethod
    def labels(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Which density each input has, for each of `spans()`."""

    def blocks(self, grid: Grid, rng: np.random.Generator, estimate: Estimate | None) -> Iterator[Block]:
        tables, (schedule, inputs) = tabulate(tuple(self.densities), grid), rng.spawn(2)

        def masses(labels: np.ndarray, count: int) -> np.ndarray:
            return np.bincount(labels[:count], minlength=len(self.densities)) @ tables.masses

        for labels in self.labels(schedule):
            yield Block(tables.cells(inputs.random(len(labels)), labels), functools.partial(masses, labels))

    def _wrapped(self, turns: np.ndarray) -> np.ndarray:
        return turns - turns // len(self.densities) * len(self.densities)  # NumPy's % is ten times slower


@dataclass(frozen=True)
class Cycling(_Schedule):
    """Each density in turn for `length` inputs, for ever."""

    length: int = 1000

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("length", self.length, 1, MAX_STEPS)

    def labels(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        return (self._wrapped(before // self.length) for before in spans())


@dataclass(frozen=True)
class Phases(Cycling):
    """Each density in turn for `length` inputs; the last one stays."""

    def labels(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        return (np.minimum(before // self.length, len(self.densities) - 1) for before in spans())


@dataclass(frozen=True)
class Doubling(_Schedule):
    """Each density in turn for 1, 2, 4, … inputs. Half the past is the latest block, so p̄_t never settles."""

    def labels(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        return (self._wrapped(np.frexp(before + 1.0)[1].astype(np.intp) - 1) for before in spans())


@dataclass(frozen=True)
class Switching(_Schedule):
    """At each step, with probability 1/`stay`, the density is drawn afresh from `densities`."""

    stay: float = 100.0
    random = True

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("stay", self.stay, 1)

    def labels(self, rng: np.random.Generator) -> Iterator[np.ndarray]:
        current = rng.integers(len(self.densities))
        for before in spans():
            switches = np.flatnonzero(rng.random(len(before)) < 1 / self.stay)
            chosen = np.append(current, rng.integers(len(self.densities), size=len(switches)))
            current = chosen[-1]
            yield np.repeat(chosen, np.diff(switches, prepend=0, append=len(before)))


@dataclass(frozen=True)
class Custom(DensitySequence):
    """Your own: p_t is proportional to `function(x, t)`, which is called anew every `hold` inputs.

    `floor` declares that it never falls below that multiple of the uniform density. Every call is held to it.
    """

    function: Callable[[np.ndarray, int], ArrayLike]
    domain: Domain = UNIT
    hold: int = 1
    floor: float = 0.0

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise ValueError(f"function must be callable as function(x, t), not {self.function!r}")
        object.__setattr__(self, "domain", as_box(self.domain))
        check_count("hold", self.hold, 1, MAX_STEPS)
        check_number("floor", self.floor, 0, 1)
        self._masses(Grid.over(self.domain), 1)

    @property
    def box(self) -> Box:
        return as_box(self.domain)

    @property
    def hypotheses(self) -> Hypotheses:
        return Hypotheses(self.floor)

    def blocks(self, grid: Grid, rng: np.random.Generator, estimate: Estimate | None) -> Iterator[Block]:
        for t in itertools.count(1, self.hold):
            yield from held(self._masses(grid, t), self.hold, rng)

    def _masses(self, grid: Grid, t: int) -> np.ndarray:
        masses = grid.masses(self.function(grid.x, t), f"the density at t = {t}")
        if (least := masses.min() * len(masses)) < self.floor * (1 - ROUND_OFF):
            raise ValueError(
                f"the density at t = {t} falls to {least:.3g} of uniform, below floor={self.floor:g}"
            )
        return masses


def held(masses: np.ndarray, count: int, rng: np.random.Generator) -> Iterator[Block]:
    """`count` independent inputs from a density that will not be used again."""
    if count * SEARCH_COST < len(masses):
        cumulative = np.cumsum(masses)
        yield steady(cumulative.searchsorted(rng.random(count) * cumulative[-1], side="right"), masses)
        return
    tables = Tables(masses[None])
    for start in range(0, count, LAST_BLOCK):
        yield steady(tables.cells(rng.random(min(LAST_BLOCK, count - start))), masses)
