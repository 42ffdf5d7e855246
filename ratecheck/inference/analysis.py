"""The steps from the caller's arrays to estimates: read, summarise, screen, estimate."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ratecheck.inference import options
from ratecheck.inference.estimate import Estimate
from ratecheck.inference.exponent import Exponents, estimate_exponents
from ratecheck.inference.rate import Rate
from ratecheck.inference.sample import Sample, read_sample
from ratecheck.inference.screen import Screen, screen
from ratecheck.inference.slope import Slope, window_slope
from ratecheck.inference.statistic import Curve, quantile_level, summarise


@dataclass(frozen=True)
class Reading:
    """The exponent once the claim's log factors, its envelope's bend, both or neither are divided out."""

    logs: bool
    envelope: bool
    estimate: Estimate


@dataclass(frozen=True)
class Analysis:
    """Arrays run towards the limit, and exponents are in u = ±log x, where larger always means slower."""

    sample: Sample
    statistic: str
    limit: str
    form: Rate  # only its log factors and the bend of its envelope are used
    floor: float | str | None
    slope_window: options.Window | None
    curve: Curve
    u: np.ndarray
    screen: Screen

    @property
    def direction(self) -> int:
        return options.direction(self.limit)

    @cached_property
    def usable(self) -> Curve:
        return self.curve[self.screen.used]

    @cached_property
    def slope(self) -> Slope | None:
        curve = self.usable
        if self.slope_window:
            curve = curve[(self.slope_window[0] <= curve.x) & (curve.x <= self.slope_window[1])]
        return self.slope_over(curve)

    def slope_over(self, curve: Curve) -> Slope | None:
        if len(curve) < 2 or "NaN or infinite" in self.screen.reasons:
            return None
        slope = window_slope(curve, self.sample.sampling == "independent")
        return replace(slope, error=0.0) if self.screen.obstacle and self.screen.used.sum() > 2 else slope

    @cached_property
    def _forms(self) -> list[tuple[bool, bool]]:
        envelopes = (False, True) if self.form.envelope else (False,)
        return [
            (logs, bent)
            for logs in ((False, True) if self.form.log_power else (False,))
            for bent in envelopes
        ]

    @cached_property
    def exponents(self) -> Exponents | None:
        if self.screen.obstacle or self.screen.geometric is not None:
            return None
        x = self.usable.x
        log_factor, bend = self.form.log_factor(x), self.log_envelope - self.form.exponent * np.log(x)
        offsets = np.array([logs * log_factor + bent * bend for logs, bent in self._forms])
        u = self.u[self.screen.used]
        return estimate_exponents(self.usable, u, offsets, self.sample.sampling, self.floor == "fit")

    @cached_property
    def log_envelope(self) -> np.ndarray:
        """At the points in use. The envelope is called with x in increasing order."""
        return self.form.log_envelope(self.usable.x[:: self.direction])[:: self.direction]

    @cached_property
    def readings(self) -> list[Reading]:
        """The plain reading comes first. Empty when there is no exponent."""
        estimates = self.exponents.estimates if self.exponents else ()
        return [Reading(*form, estimate) for form, estimate in zip(self._forms, estimates, strict=False)]

    @property
    def stall(self) -> str | None:
        """How the curve stops falling above round-off, if it does."""
        if self.screen.stall is None and self.exponents and self.exponents.levels_off:
            return f"levels off near {self.exponents.floor:.3g}"
        return self.screen.stall


def analyse(
    x: Any,
    errors: Any,
    form: Rate,
    *,
    statistic: str = "mean",
    limit: str | None = None,
    window: Any = None,
    slope_window: Any = None,
    floor: Any = None,
    standard_errors: Any = None,
    sampling: str | None = None,
) -> Analysis:
    quantile_level(statistic)
    floor = options.read_floor(floor)
    sample = read_sample(x, errors, sampling, standard_errors)
    limit = options.read_limit(limit, sample.x, form)
    window = options.read_window("window", window, sample.x)
    slope_window = options.read_window("slope_window", slope_window, sample.x)

    sign = options.direction(limit)
    curve = summarise(sample, statistic)[::sign]
    if isinstance(floor, float):
        curve = replace(curve, value=curve.value - floor)
    with np.errstate(divide="ignore"):
        u = sign * np.log(curve.x)
    outcome = screen(curve, u, statistic=statistic, window=window, has_logs=form.log_power != 0, floor=floor)
    return Analysis(sample, statistic, limit, form, floor, slope_window, curve, u, outcome)
