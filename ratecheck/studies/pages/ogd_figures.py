"""Figures that the OGD studies share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ratecheck.inference.slope import regress
from ratecheck.learning.steps import LogCorrected
from ratecheck.report import draw_curve, draw_guide, legend, new_axes
from ratecheck.runner import Outcome

_LEGEND_COLUMNS = 4


def by_loss(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    """The outcomes that have a curve, under a title for each loss and Hölder exponent."""
    groups: dict[str, list[Outcome]] = {}
    for outcome in outcomes:
        if outcome.fit is not None:
            groups.setdefault(loss_label(outcome), []).append(outcome)
    return groups


def loss_label(outcome: Outcome) -> str:
    loss, holder = outcome.parameters["loss"], outcome.parameters["holder"]
    return f"α = {holder:g}" + ("" if loss == "power_absolute" else f", {loss.replace('_', ' ')}")


def steps_label(outcome: Outcome) -> str:
    beta = outcome.parameters.get("beta")
    return f"θ = {outcome.parameters['theta']:.3g}" + (f", β = {beta:g}" if beta else "")


def envelope(outcome: Outcome) -> np.ndarray | None:
    """The claim at the checkpoints, without its constant and log factors."""
    rate = None if outcome.check is None else outcome.check.rate
    return None if rate is None else np.exp(rate.log_envelope(outcome.series.x.astype(float)))


def curves_figure(
    outcomes: Sequence[Outcome],
    title: str,
    ylabel: str = "mean excess risk",
    label: Callable[[Outcome], str] = steps_label,
    guide: Callable[[Outcome], np.ndarray | None] = envelope,
) -> Axes:
    """Curves with their bands, each beside a dashed guide that meets it at the horizon."""
    axes = new_axes("steps T", ylabel, title, log="xy")
    measured = [(outcome, outcome.fit) for outcome in outcomes if outcome.fit is not None]
    colours = [draw_curve(axes, fit, label(outcome)) for outcome, fit in measured]
    axes.set_ylim(axes.get_ylim())  # a steep guide must not squash the curves
    for (outcome, fit), colour in zip(measured, colours, strict=True):
        if (shape := guide(outcome)) is not None:
            draw_guide(axes, fit.x, shape, fit.curve[-1], color=colour)
    if measured:
        legend(axes, loc="lower left")
    return axes


def local_slopes_figure(outcomes: Sequence[Outcome], title: str) -> Axes:
    axes = new_axes("steps T", "local log-log slope", title, log="x")
    for outcome in outcomes:
        assert outcome.fit is not None
        local = outcome.fit.local_slopes
        middle = np.sqrt(local.start * local.end)
        (line,) = axes.plot(middle, local.slope, linewidth=1.3, label=steps_label(outcome))
        band = local.slope - local.half_width, local.slope + local.half_width
        axes.fill_between(middle, *band, color=line.get_color(), alpha=0.2, linewidth=0)
    low, high = axes.get_ylim()
    axes.set_ylim(low - 0.25 * (high - low), high)  # room for the legend
    legend(axes, loc="lower center", ncols=_LEGEND_COLUMNS, columnspacing=0.8, handlelength=1.2)
    return axes


def draw_measured(axes: Axes, outcomes: Sequence[Outcome], field: str, label: str, **style: Any) -> None:
    """Each outcome's `slope` or `exponent` against θ, with its interval."""
    rows = [(o.parameters["theta"], o.record()) for o in outcomes]
    points = [
        (theta, row[field], *row[f"{field}_interval"]) for theta, row in rows if row[f"{field}_interval"]
    ]
    if points:
        theta, value, low, high = np.array(points).T
        bars = np.abs([value - low, high - value])
        axes.errorbar(
            theta, value, bars, label=label, **{"fmt": "o", "markersize": 4, "linewidth": 1, **style}
        )


def draw_step_sum_slopes(axes: Axes, outcomes: Sequence[Outcome]) -> None:
    slopes = np.array([step_sum_slope(outcome) for outcome in outcomes], dtype=float)
    thetas = [outcome.parameters["theta"] for outcome in outcomes]
    axes.plot(thetas, slopes, "--", color="#555555", linewidth=1, label="slope of 1/Ση")


def step_sum_slope(outcome: Outcome) -> float | None:
    """The slope of 1/Ση over the window of the outcome's own slope. It does not depend on η₁."""
    if outcome.fit is None or outcome.fit.window is None:
        return None
    x, (first, last) = outcome.series.x, outcome.fit.window
    x = x[(first <= x) & (x <= last)]
    schedule = LogCorrected(1.0, outcome.parameters["theta"], outcome.parameters.get("beta", 0.0))
    return regress(x, -np.log(schedule.partial_sums(x)))[0]


def gap_to_step_sum(outcomes: Iterable[Outcome]) -> float | None:
    """How far the measured slopes are from that of 1/Ση, at the most."""
    pairs = [(o.record()["slope"], step_sum_slope(o)) for o in outcomes]
    return max(
        (abs(slope - ideal) for slope, ideal in pairs if slope is not None and ideal is not None),
        default=None,
    )
