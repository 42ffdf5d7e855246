"""Results as labelled rows, for a terminal or a notebook."""

import html
import math
import textwrap
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ratecheck.inference.fit import RateFit
    from ratecheck.inference.result import RateCheck

Rows = list[tuple[str, str]]
WIDTH = 100
LISTED_POINTS = 4


def number(value: float) -> str:
    return f"{value + 0.0:.3g}"


def interval_text(centre: float, interval: tuple[float, float] | None) -> str:
    """`-0.50 [-0.62, -0.41]`, with as many decimals as the interval's width deserves."""
    if interval is None:
        return f"{round(centre, 6) + 0.0:.4g}"
    decimals = min(max(1 - math.floor(math.log10(max(interval[1] - interval[0], 1e-9))), 2), 4)
    middle, low, high = (f"{round(value, decimals) + 0.0:.{decimals}f}" for value in (centre, *interval))
    return f"{middle} [{low}, {high}]"


def statistic_name(statistic: str) -> str:
    if statistic.startswith("q"):
        return f"{float(statistic[1:]):g} quantile"
    return {"rms": "root mean square", "geomean": "geometric mean", "every": "worst replicate"}.get(
        statistic, statistic
    )


def fit_rows(fit: "RateFit", variable: str = "x") -> Rows:
    rows = []
    if fit.exponent is not None:
        logs = f", with log({variable})^{fit.log_power:g} divided out" if fit.log_power else ""
        rows.append(
            ("exponent", f"{interval_text(fit.exponent, fit.exponent_interval)} ({fit.interval_kind}){logs}")
        )
    if fit.slope is not None and fit.window:
        span = f"{variable} = {fit.window[0]:g} to {fit.window[1]:g}"
        rows.append(("slope", f"{interval_text(fit.slope, fit.slope_interval)} over {span}"))
    if len(slopes := fit.local_slopes.slope):
        rows.append(("local slopes", " ".join(number(round(slope, 6)) for slope in slopes)))
    if fit.replicates > 1:
        kind = "paths" if fit.sampling == "paths" else "independent samples"
        source = f"{statistic_name(fit.statistic)} of {fit.replicates:,} {kind}"
    elif fit._analysis.curve.has_errors:
        source = "one curve with standard errors"
    else:
        source = "one deterministic curve" if fit.sampling == "deterministic" else "one noisy curve"
    limit = "infinity" if fit.limit == "infinity" else "0"
    rows.append(
        ("data", f"{source}, {fit.used.sum():,} of {len(fit.x):,} checkpoints, {variable} -> {limit}")
    )
    groups: dict[str, list[float]] = {}
    for x, reason in fit.left_out.items():
        groups.setdefault(reason, []).append(x)
    rows += [
        ("left out", f"{variable} = {points_text(points)}: {reason}") for reason, points in groups.items()
    ]
    return rows + [("note", note) for note in fit.notes]


def points_text(points: list[float]) -> str:
    if len(points) <= LISTED_POINTS:
        return ", ".join(f"{x:g}" for x in points)
    return f"{points[0]:g}, {points[1]:g}, ..., {points[-1]:g} ({len(points):,} points)"


def check_rows(check: "RateCheck") -> Rows:
    if check.inequality:
        claim = f"an explicit {check.inequality.side} bound"
    else:
        claim = f"O({check.rate})" if check.rate else "the error tends to 0"
    rows = [("verdict", check.verdict), ("claim", claim), ("reason", check.reason)]
    return rows + (fit_rows(check.fit, check.rate.variable if check.rate else "x") if check.fit else [])


def as_text(rows: Rows) -> str:
    indent = max(len(label) for label, _ in rows) + 2
    return "\n".join(
        textwrap.fill(
            text,
            WIDTH,
            initial_indent=label.ljust(indent),
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
        )
        for label, text in rows
    )


def as_html(rows: Rows) -> str:
    style = 'style="text-align: left; vertical-align: top"'
    cells = (f"<tr><th {style}>{label}</th><td {style}>{html.escape(text)}</td></tr>" for label, text in rows)
    # The two classes keep a notebook's MathJax away from the text.
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(cells)}</table>'
