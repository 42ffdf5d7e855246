"""From saved questions and curves to verdicts. A live run and a stored one take the same path."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ratecheck.inference import Rate, RateCheck, RateFit, check_bound, check_convergence, check_rate, fit_rate
from ratecheck.runner.grid import key
from ratecheck.runner.questions import Question
from ratecheck.runner.result import Failure, Outcome, Series
from ratecheck.text import counted, without_latex

_REHEARSAL_REPLICATES = 8


def judge(
    questions: Sequence[Question], series: Sequence[Series], failures: Sequence[Failure]
) -> list[Outcome]:
    curves = {(key(s.parameters), s.metric): s for s in series}
    failed: dict[str, list[Failure]] = {}
    for failure in failures:
        failed.setdefault(key(failure.parameters), []).append(failure)
    answers: dict[str, RateCheck | RateFit | ValueError] = {}
    outcomes = []
    for question in questions:
        cell = key(question.parameters)
        curve = curves[cell, question.metric or ""]
        same = key(vars(replace(question, claim=None, unmet=[])))  # two theorems often claim one rate
        if same not in answers:
            try:
                answers[same] = _answer(question, curve.x, curve.errors)
            except ValueError as error:  # one cell's unusable numbers must not cost the others' verdicts
                answers[same] = error
        outcomes.append(_outcome(question, curve, answers[same], failed.get(cell, [])))
    return outcomes


def rehearse(question: Question, x: np.ndarray) -> None:
    """Judge made-up errors, so that a bad option is refused before hours of simulation."""
    replicates = 1 if question.options.get("sampling") == "deterministic" else _REHEARSAL_REPLICATES
    floor = question.options.get("floor")
    errors = np.random.default_rng(0).uniform(1, 2, (replicates, len(x)))
    _answer(question, x, errors * (2 * floor if isinstance(floor, int | float) and floor > 0 else 1))


def _answer(question: Question, x: np.ndarray, errors: np.ndarray) -> RateCheck | RateFit:
    options: dict[str, Any] = {**question.options, "statistic": question.statistic}
    if (decades := options.pop("slope_decades", None)) is not None:
        span = 10.0**decades * (1 + 1e-9)
        towards_zero = options.get("limit") == "zero" or ("limit" not in options and x.max() <= 1)
        options["slope_window"] = (x.min(), x.min() * span) if towards_zero else (x.max() / span, x.max())
    if question.kind == "bound":
        used = {name: options[name] for name in ("statistic", "slope_window", "round_off") if name in options}
        side: Any = question.side
        return check_bound(x, errors, np.array(question.bound), side=side, looks=question.looks, **used)
    options.pop("round_off", None)
    if question.rate is not None:
        return check_rate(x, errors, _rate(question.rate, x), looks=question.looks, **options)
    options.pop("tolerance", None)
    if question.kind == "convergence":
        return check_convergence(x, errors, looks=question.looks, **options)
    return fit_rate(x, errors, **{**options, "statistic": question.statistic.replace("every", "mean")})


def _rate(fields: dict[str, Any], x: np.ndarray) -> Rate:
    if fields["envelope"] is None:
        return Rate(**fields)
    order = np.argsort(x)
    log_x, log_values = np.log(x[order]), np.log(fields["envelope"])[order]
    return Rate(**{**fields, "envelope": lambda at: np.exp(np.interp(np.log(at), log_x, log_values))})


def _outcome(
    question: Question, curve: Series, answer: RateCheck | RateFit | ValueError, failures: list[Failure]
) -> Outcome:
    check = answer if isinstance(answer, RateCheck) else None
    fit = answer if isinstance(answer, RateFit) else None if check is None else check.fit
    verdict, reason = (None, None) if check is None else (check.verdict, check.reason)
    if isinstance(answer, ValueError):
        verdict, reason = "inconclusive" if question.claim else None, f"The values cannot be judged: {answer}"
    if failures and (check is None or check.holds or any(failure.traceback for failure in failures)):
        count = len({replicate for failure in failures for replicate in failure.replicates})
        verdict = "inconclusive" if question.claim else None
        reason = f"{counted(count, 'replicate')} of {len(curve.errors):,} failed: {failures[0].message}"
    if question.unmet:
        verdict, reason = "not_applicable", "Needs " + "; ".join(map(without_latex, question.unmet)) + "."
    return Outcome(question, curve, verdict, reason, check, fit)
