"""The problems and steps of the sharp-rates study, which its report needs too."""

from dataclasses import dataclass
from typing import Any

from ratecheck.learning import losses, steps
from ratecheck.learning.ogd import Problem, problems
from ratecheck.learning.ogd.spaces import MAX_FREQUENCIES

LOSS = losses.LeastSquares()
MIN_FREQUENCIES = 16  # fewer would save no time


@dataclass(frozen=True)
class SharpDesign:
    frequencies: int  # at decay 2
    noise: float

    def problem(self, decay: float, source: float) -> Problem:
        """Every decay stops at an eigenvalue of about the same size, and so resolves about the same horizon."""
        count = min(max(round(self.frequencies ** (2 / decay)), MIN_FREQUENCIES), MAX_FREQUENCIES)
        return problems.fourier(LOSS, decay=decay, source=source, frequencies=count, noise=self.noise)

    def schedule(self, theta: float) -> steps.Polynomial:
        return steps.Polynomial(1 / LOSS.A, theta)  # a Fourier kernel has κ = 1

    def terms(self, decay: float, source: float, theta: float) -> dict[str, Any]:
        """A cell in the terms that the theorems use."""
        return {"problem": self.problem(decay, source), "schedule": self.schedule(theta)}
