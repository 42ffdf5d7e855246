"""Each claim once, as data: its statement, its hypotheses and what it promises."""

from ratecheck.theory.claim import Claim, Hypothesis

__all__ = ["Claim", "Hypothesis"]
