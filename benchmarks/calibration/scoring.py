"""Scores ratecheck, and a line from `polyfit`, on cases whose exponents are known."""

import numpy as np
import pandas as pd

from ratecheck.inference import Rate, check_rate, fit_rate

POLYFIT_TOLERANCE = 0.1  # what a person might pick by eye
SHIFTS = (0.1, 0.3)  # of the claims that are too fast

MEASURES = {
    "covers": "interval covers the exponent",
    "accused": "true claim called violated",
    "holds": "true claim holds",
    "caught 0.1": "claim too fast by 0.1 called violated",
    "caught 0.3": "claim too fast by 0.3 called violated",
    "passed 0.1": "claim too fast by 0.1 holds",
    "passed 0.3": "claim too fast by 0.3 holds",
    "width": "median width",
    "refused": "no interval offered",
}


def score(case):
    """Coverage and width count only where an interval is offered; the verdicts count everywhere."""
    options = {"limit": "infinity", **case.options}
    fit = fit_rate(case.x, case.errors, log_power=case.log_power, **options)
    check = check_rate(case.x, case.errors, _claim(case, 0), **options)
    # With an envelope, the interval that a study reports is the check's own.
    interval = (check.fit if case.envelope else fit).exponent_interval
    verdicts = [check] + [check_rate(case.x, case.errors, _claim(case, shift), **options) for shift in SHIFTS]
    return _row(case, interval, [c.verdict == "violated" for c in verdicts], [c.holds for c in verdicts])


def _claim(case, shift):
    envelope = case.envelope and (lambda x: case.envelope(x) * x**-shift)
    return Rate(case.exponent - shift, case.log_power, envelope)


def score_polyfit(case):
    """The line through every positive point, with the claim's log factor and envelope divided out."""
    fit = fit_rate(case.x, case.errors, limit="infinity", **case.options)
    x, curve = fit.x[fit.curve > 0], fit.curve[fit.curve > 0]
    claim = _claim(case, 0)
    excess = np.polyfit(np.log(x), np.log(curve) - claim.log_envelope(x) - claim.log_factor(x), 1)[0]
    violated = [excess + shift > POLYFIT_TOLERANCE for shift in (0, *SHIFTS)]
    interval = case.exponent + excess + POLYFIT_TOLERANCE * np.array([-1, 1])
    return _row(case, interval, violated, np.logical_not(violated))


def _row(case, interval, violated, holds):
    row = {"accused": violated[0], "holds": holds[0], "refused": interval is None}
    if interval is not None:
        row |= {"covers": interval[0] <= case.exponent <= interval[1], "width": interval[1] - interval[0]}
    for index, shift in enumerate(SHIFTS, start=1):
        row |= {f"caught {shift}": violated[index], f"passed {shift}": holds[index]}
    return row


def summary(rows):
    """One value for each measure."""
    table = pd.DataFrame(rows, columns=list(MEASURES)).astype(float)
    return table.mean().mask(table.columns == "width", table["width"].median())
