"""Runs any simulate function over a grid: seeds, workers, saved work and verdicts."""

from ratecheck.runner.questions import Question
from ratecheck.runner.result import Failure, Outcome, Series, StudyResult
from ratecheck.runner.store import load, write_report
from ratecheck.runner.study import Study

__all__ = ["Failure", "Outcome", "Question", "Series", "Study", "StudyResult", "load", "write_report"]
