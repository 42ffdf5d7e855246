"""Sequences whose inputs depend on the past."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ratecheck.learning.arguments import check_number
from ratecheck.learning.densities.density import UNIT, Box, Domain, Grid, as_box, tabulate
from ratecheck.learning.densities.independent import OneDensity, held, steady
from ratecheck.learning.densities.sequence import Block, DensitySequence, Estimate, Hypotheses, spans

BELOW_ONE = 1 - 2.0**-53
FIRST_LOOK = (
    16  # inputs that an agent gathers before it first looks at the estimate, and at least between looks
)


@dataclass(frozen=True)
class Walk(OneDensity):
    """A Markov walk on a line. Every input has `density`, and correlations fall as exp(−lag / mixing_time).

    The walk is a reflected Gaussian one through the density's quantiles.
    """

    mixing_time: float = 100.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("mixing_time", self.mixing_time, 0, above=True)
        if len(self.box) != 1:
            raise ValueError(f"a walk's density must be on a line, not in {len(self.box)} dimensions")

    @property
    def hypotheses(self) -> Hypotheses:
        return replace(super().hypotheses, correlation_sum=-1 / math.expm1(-1 / self.mixing_time))

    def blocks(self, grid: Grid, rng: np.random.Generator, estimate: Estimate | None) -> Iterator[Block]:
        # Reflection folds a circle of length 1 onto the quantiles. Its slowest mode, cos(2πs), shrinks by
        # exp(−2π²·step²) a step.
        tables, step = tabulate((self.density,), grid), 1 / (math.pi * math.sqrt(2 * self.mixing_time))
        position = rng.random()
        for before in spans():
            path = position + np.cumsum(rng.normal(0, step, len(before)))
            path -= np.rint(path)
            position = path[-1]
            yield steady(tables.cells(np.abs(path) * (2 * BELOW_ONE)), tables.masses[0])


@dataclass(frozen=True)
class Frozen(OneDensity):
    """A control: one draw is repeated for 1, 2, 4, … inputs, so the covariances are not summable.

    With `squaring`, the blocks end at 2, 4, 16, 256, … instead, and the estimate does not converge at all.
    """

    squaring: bool = False

    @property
    def hypotheses(self) -> Hypotheses:
        return replace(super().hypotheses, correlation_sum=math.inf)

    def blocks(self, grid: Grid, rng: np.random.Generator, estimate: Estimate | None) -> Iterator[Block]:
        tables = tabulate((self.density,), grid)
        ends = 2.0**2.0 ** np.arange(7) if self.squaring else 2.0 ** np.arange(1, 64) - 1
        draws = tables.cells(rng.random(len(ends)))
        for before in spans():
            yield steady(draws[ends.searchsorted(before, side="right")], tables.masses[0])


@dataclass(frozen=True)
class Agent(DensitySequence):
    """Explores uniformly with probability `exploration`, and otherwise goes where the estimate is high.

    It exploits with density ∝ exp(greed · estimate / the estimate's range), and looks at the estimate again
    whenever its data have grown by a share `patience`. Its inputs thus depend on earlier noise.
    """

    domain: Domain = UNIT
    exploration: float = 0.3
    greed: float = 8.0
    patience: float = 0.2
    random = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "domain", as_box(self.domain))
        check_number("exploration", self.exploration, 0, 1)
        check_number("greed", self.greed, 0)
        check_number("patience", self.patience, 0)

    @property
    def box(self) -> Box:
        return as_box(self.domain)

    @property
    def hypotheses(self) -> Hypotheses:
        return Hypotheses(self.exploration, exogenous=False)

    def blocks(self, grid: Grid, rng: np.random.Generator, estimate: Estimate | None) -> Iterator[Block]:
        if estimate is None:
            raise ValueError(
                "an agent reacts to an estimate, so it runs only in ratecheck.learning.krr.simulate"
            )
        masses, t = np.full(grid.size, 1 / grid.size), 0
        while True:
            count = max(FIRST_LOOK, int(self.patience * t))
            yield from held(masses, count, rng)
            t, values = t + count, estimate()
            appeal = np.exp(self.greed * (values - values.max()) / (np.ptp(values) or 1))
            masses = self.exploration / grid.size + (1 - self.exploration) * appeal / appeal.sum()
